"""What the owner has laid down: house rules, limits and schedules."""
