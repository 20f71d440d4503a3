import math

from robot_agent_skills.api import dock, go, look, photo, pose, rooms, say, turn


def patrol_home() -> None:
    """Look round every room, and report any person with a photo.

    Phrases:
        patrol (|house|home|flat|apartment)
        patrol (|house|home|flat|apartment) and (report|tell me if you see) (a person|anyone|anybody)
    """
    occupied = []
    for each in rooms():
        for seen in look() if go(each) else []:
            place = seen.room or each.name
            if seen.label == "person" and place not in occupied:
                occupied.append(place)
                say(f"There is a person in the {place}.")
                at = pose()
                turn((math.degrees(math.atan2(seen.y - at.y, seen.x - at.x)) - at.heading_deg + 180) % 360 - 180)
                photo(f"A person in the {place}")
    if not occupied:
        say("I saw nobody.")
    dock()
