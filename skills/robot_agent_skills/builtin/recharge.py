from robot_agent_skills.api import charge


def recharge() -> None:
    """Recharge: return to the dock and top up the battery when its power is low.

    Phrases:
        (charge|recharge) (|up|battery)
    """
    charge()
