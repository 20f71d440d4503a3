from robot_agent_skills.api import rooms, say


def map_home() -> None:
    """Explore the home without vacuuming, and list its rooms.

    Phrases:
        (map|explore) (|house|home|flat|apartment|floor)
    """
    say("The rooms are: " + ", ".join([each.name for each in rooms()]))
