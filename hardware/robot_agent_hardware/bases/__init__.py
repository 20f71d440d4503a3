"""One module for each kind of base."""
