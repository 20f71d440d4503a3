from robot_agent_skills.api import clean, within


def clean_for(minutes: float) -> None:
    """Vacuum what is worth most in a limited time.

    Phrases:
        (you have|you've got|clean for|vacuum for) {minutes} (minutes|minute|min)
    """
    for each in within(minutes):
        clean(each)
