"""One loop over one record of episodes. `loop.py` reads top to bottom."""
