from robot_agent_skills.api import Power, RoomName, clean


def clean_rooms(names: list[RoomName], passes: int = 1, power: Power = "normal") -> None:
    """Vacuum the named rooms, in order.

    Phrases:
        (clean|vacuum|hoover|sweep|do) {names}
        (clean|vacuum|hoover|sweep|do) {names} {passes} times
    """
    for name in names:
        clean(name, passes, power)
