"""What an owner can ask for. Each operation is one function, from which the ways in are made."""
