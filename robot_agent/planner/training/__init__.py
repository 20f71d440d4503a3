"""Builds the on-board planner's adapter. Only `lora` needs torch."""
