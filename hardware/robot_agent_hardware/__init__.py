"""Motor controllers and robot profiles."""
