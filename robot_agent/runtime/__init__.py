"""The loop that ticks a robot, its jobs, the stop latch and every thread beside them."""
