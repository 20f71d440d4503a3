"""Finds the room or thing that a step is about. A thing may be nowhere to be seen, and a room may not."""

from robot_agent.errors import SkillError
from robot_agent.names import MAX_NAME_CHARS, key, resolve
from robot_agent.situation import Situation
from robot_agent.steps import MapPoint


class UnknownRoomError(SkillError):
    """A skill named a room that the home doesn't have."""

    def __init__(self, name: str, situation: Situation) -> None:
        super().__init__(f"There is no room called {name[:60]!r}. The rooms are: {', '.join(situation.rooms)}.")
        self.name = name


def a_room(name: str, situation: Situation) -> str:
    if found := resolve(name, situation.rooms):
        return found
    if thing := resolve(name, situation.objects):
        raise SkillError(f"The {thing} is a thing, not a room. Use spot() to vacuum there, or where() for its room.")
    raise UnknownRoomError(name, situation)


def a_place(name: str, situation: Situation) -> str | None:
    """A room, or a thing whose place is known, or a point."""
    return name if isinstance(name, MapPoint) else resolve(name, [*situation.objects, *situation.rooms])


def a_thing(name: str, situation: Situation) -> str | None:
    """One that the robot would know by sight, wherever it is."""
    return resolve(name, [*situation.objects, *situation.shown])


def any_word(name: str, situation: Situation) -> str | None:
    """For a search, which may be for something that the robot has never met."""
    return a_thing(name, situation) or key(name)[:MAX_NAME_CHARS] or None


def anything(name: str, situation: Situation) -> str | None:
    return resolve(name, [*situation.objects, *situation.rooms, *situation.shown])
