from robot_agent_skills.api import Target, keep_away


def stay_away(target: Target) -> None:
    """Stay away from a thing, or out of a room, from now on.

    Phrases:
        (stay|keep) (away from|off|clear of) {target*}
        (stay|keep) out of {target}
    """
    keep_away(target)
