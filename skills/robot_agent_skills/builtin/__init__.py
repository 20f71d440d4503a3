"""One skill a file."""
