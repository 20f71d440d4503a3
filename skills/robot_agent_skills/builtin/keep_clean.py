from robot_agent_skills.api import clean, within


def keep_clean(minutes: float) -> None:
    """Spend each day's minutes where they keep the floor cleanest. Running it puts it on the daily schedule.

    Repeats: daily

    Phrases:
        keep (house|home|flat|apartment|floor|floors|place) clean (on|in|with) {minutes} (minutes|min) (a|per|each) day
    """
    for each in within(minutes):
        clean(each)
