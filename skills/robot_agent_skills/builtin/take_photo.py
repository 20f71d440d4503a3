from robot_agent_skills.api import Target, go, photo


def take_photo(target: Target = "") -> None:
    """Send a photo from here, or from a room or a thing.

    Phrases:
        (take|send|send me) a (photo|picture)
        (take|send|send me) a (photo|picture) (of|in) {target}
    """
    if not target or go(target):
        photo(target)
