from robot_agent_skills.api import Power, clean, rooms


def clean_home(power: Power = "normal") -> None:
    """Vacuum every room of the home.

    Phrases:
        (clean|vacuum|hoover|sweep|do) (|whole|entire) (house|home|flat|apartment|floor|place)
        (clean|vacuum|hoover|sweep|do) (everything|everywhere|all rooms|every room)
        (clean|vacuum|hoover|start cleaning)
    """
    for each in rooms():
        clean(each, power=power)
