from robot_agent_skills.api import Target, spot


def clean_spot(target: Target) -> None:
    """Vacuum the patch of floor around or under a thing, or in the middle of a room.

    Phrases:
        spot clean (|at|in|by|around|under|near) {target}
        (clean|vacuum) (by|around|under|near) {target}
    """
    spot(target)
