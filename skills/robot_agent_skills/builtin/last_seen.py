from robot_agent_skills.api import Target, say, where


def last_seen(thing: Target) -> None:
    """Say from memory where a thing was seen, without going to look.

    Phrases:
        (where did you see|where did you last see|have you seen|where is|where's|where are) {thing*}
    """
    room = where(thing)
    say(f"I saw the {thing} in the {room}." if room else f"I haven't seen the {thing}.")
