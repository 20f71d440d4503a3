"""What an owner can ask for, shared by every way in."""
