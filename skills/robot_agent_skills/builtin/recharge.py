from robot_agent_skills.api import charge


def recharge() -> None:
    """Return to the dock and fill the battery.

    Phrases:
        (charge|recharge) (|up|battery)
    """
    charge()
