from robot_agent_skills.api import Target, find, say, where


def find_thing(thing: Target) -> None:
    """Search for a lost thing, drive to it and say where it is.

    Phrases:
        (find|look for|search for) {thing*}
    """
    if find(thing):
        say(f"I found the {thing} in the {where(thing)}.")
