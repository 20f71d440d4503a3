from robot_agent_skills.api import dock


def go_home() -> None:
    """Return to the charging dock.

    Phrases:
        (dock|go home|return home)
        (go|go back|return) to (dock|base|charger)
    """
    dock()
