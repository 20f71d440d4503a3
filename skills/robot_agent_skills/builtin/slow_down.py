from robot_agent_skills.api import slow


def slow_down(speed_m_s: float = 0.12) -> None:
    """Drive slowly and carefully for the rest of this job."""
    slow(speed_m_s)
