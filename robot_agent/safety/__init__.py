"""Hard constraints, then utility. Nothing reaches the wheels another way."""
