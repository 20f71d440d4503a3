"""What the robot believes about the home, a module per factor."""
