"""The skill API and the built-in skills. The sandbox reads these files; nothing imports them."""
