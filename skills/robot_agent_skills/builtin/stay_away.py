from robot_agent_skills.api import Target, keep_away


def stay_away(target: Target) -> None:
    """Stay away from a thing, or out of a room, from now on.

    Phrases:
        (stay|keep) (away from|out of|off|clear of) {target}
    """
    keep_away(target)
