"""Tells, before there is a map, whether a skill will vacuum every room. If so, the robot may vacuum as it explores."""

from robot_agent.belief.experience import Experience
from robot_agent.body import Power
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.rehearsal.trace import rehearse
from robot_agent.situation import RoomState, Situation

ROOMS = 16


def power_everywhere(program: Program, today: Situation, sandbox: Sandbox, experience: Experience) -> Power | None:
    """The one power at which it begins by cleaning all of many rooms, whatever their size, floor and dirt."""
    if "clean" not in program.primitives:
        return None
    rooms = {
        f"room {k + 1}": RoomState(area=1.3**k, floor="carpet" if k % 2 else "hard", dirt=k % 3 / 2, days_since_clean=k)
        for k in range(ROOMS)
    }
    home = today.model_copy(update={"rooms": rooms, "here": "room 1"})
    first = [event for event in rehearse(program, home, sandbox, experience).events if event["do"] != "say"][:ROOMS]
    powers = {event["target"]: event["power"] for event in first if event["do"] == "clean"}
    return powers["room 1"] if powers == dict.fromkeys(rooms, powers.get("room 1")) else None
