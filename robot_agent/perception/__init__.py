"""Sensor readings in, observations out."""
