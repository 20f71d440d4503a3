"""The PyBullet body and its worlds."""
