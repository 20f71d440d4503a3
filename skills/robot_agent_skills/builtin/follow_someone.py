from robot_agent_skills.api import Target, follow


def follow_someone(who: Target = "person", minutes: float = 5) -> None:
    """Stay about a metre behind a person or a pet.

    Phrases:
        (follow me|come with me)
        follow me for {minutes} (minutes|minute|min)
        follow {who}
        follow {who} for {minutes} (minutes|minute|min)
    """
    follow(who, minutes)
