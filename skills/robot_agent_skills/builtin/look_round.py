from robot_agent_skills.api import look, say


def look_round() -> None:
    """Turn once on the spot, and say what is to be seen.

    Phrases:
        look (round|around)
    """
    labels = sorted({seen.label for seen in look()})
    say(f"I see: {', '.join(labels)}." if labels else "I see nobody.")
