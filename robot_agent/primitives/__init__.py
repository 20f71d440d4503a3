"""What a skill can call. A package adds its own through the `robot_agent.primitives` entry points."""

from robot_agent.belief.forecast import Forecast
from robot_agent.primitives.declaration import Primitive, RunningSkill, primitive
from robot_agent.primitives.records import Position, Power, Room, RoomName, Seen, Target
from robot_agent.primitives.targets import a_place, a_room, a_thing
from robot_agent.safety.records import Wish
from robot_agent.steps import Result

__all__ = [
    "Forecast", "Position", "Power", "Primitive", "Result", "Room", "RoomName", "RunningSkill", "Seen",
    "Target", "Wish", "a_place", "a_room", "a_thing", "primitive",
]  # fmt: skip
