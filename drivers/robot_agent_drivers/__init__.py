"""Sensors and recorded logs."""
