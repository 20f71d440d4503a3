"""Trying a skill before it runs: the predicted home, what-ifs and previews."""
