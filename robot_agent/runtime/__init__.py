"""What keeps a robot running: its stop latch, and what it must pick up after a restart."""
