"""What the robot learns about its own wheels and LiDAR as it drives."""
