"""Devices at the level of bytes. They share no code with the drivers, so the two can't share a misreading."""
