from robot_agent_skills.api import Target, go


def go_to(target: Target) -> None:
    """Drive to a room or a thing, and stay there.

    Phrases:
        (go|drive|come) to {target}
    """
    go(target)
