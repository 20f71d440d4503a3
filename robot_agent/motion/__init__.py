"""Turns the steps of a skill into wishes for the wheels."""
