from robot_agent_skills.api import Target, go, look, pose, say


def check_on(target: Target) -> None:
    """Go to a room or a thing, say what is to be seen there, and come back.

    Phrases:
        (check on|look in|look round|look around|have a look in|have a look at) {target}
    """
    start = pose()
    if go(target):
        labels = sorted({seen.label for seen in look()})
        say(f"At the {target} I saw: {', '.join(labels)}." if labels else f"At the {target} I saw nobody.")
        back = pose()
        if abs(back.x - start.x) + abs(back.y - start.y) > 0.3:
            go(start)
