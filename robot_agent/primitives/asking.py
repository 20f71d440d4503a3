"""Primitives that ask about the home."""

# mypy: disable-error-code="empty-body, misc"
from collections.abc import Generator
from typing import Any

from robot_agent.names import resolve
from robot_agent.primitives import Room, RoomName, RunningSkill, a_room, primitive
from robot_agent.situation import MOVING, Situation

MINUTES = {"minutes": (0, 24 * 60)}


def _record(name: str, situation: Situation) -> Room:
    state = situation.rooms[name]
    return Room(name, state.area, state.floor, state.dirt, state.days_since_clean)


@primitive(needs_map=True)
def rooms() -> list[Room]:
    """Every room, in a good order to clean them."""


@rooms.answers
def _rooms(skill: RunningSkill) -> list[Room]:
    now = skill.experience.arranged(skill.situation)
    return [_record(name, now) for name in now.rooms]


@primitive(
    needs_map=True, answer=lambda skill, name: _record(a_room(skill.present_name(name), now := skill.situation), now)
)
def room(name: RoomName) -> Room:
    """One room."""


@primitive(needs_map=True, ranges=MINUTES)
def within(minutes: float) -> list[Room]:
    """Give the job a time limit. Returns the rooms most worth cleaning in that time."""


@within.answers
def _within(skill: RunningSkill, minutes: float) -> Generator[Any, None, list[Room]]:
    now = skill.situation
    return [_record(name, now) for name in (yield from skill.limit_time(minutes))]


@primitive(needs_map=True)
def where(thing: str) -> RoomName | None:
    """The room that a thing, pet or "person" is in, or None."""


@where.answers
def _where(skill: RunningSkill, thing: str) -> Generator[Any, None, str | None]:
    skill.looks_up(thing := (yield from skill.identify(thing)))
    things = skill.situation.objects
    return things.get(resolve(thing, things) or "")


@primitive(needs_map=True)
def things_in(room: RoomName) -> list[str]:
    """The things, pets and people that are believed to be in a room."""


@things_in.answers
def _things_in(skill: RunningSkill, room: str) -> list[str]:
    name = a_room(skill.present_name(room), skill.situation)
    for living in MOVING:
        skill.looks_up(living)
    return [thing for thing, its_room in skill.situation.objects.items() if its_room == name]


@primitive(needs_map=True, answer=lambda skill: skill.situation.here)
def here() -> RoomName | None:
    """The room that the robot is in."""


@primitive(answer=lambda skill: round(skill.situation.battery, 1))
def battery() -> float:
    """Charge in percent, 0 to 100."""


@primitive(answer=lambda skill: skill.situation.clock.hour)
def hour() -> int:
    """Hour of the day, 0 to 23."""


@primitive(answer=lambda skill: skill.situation.clock.weekday())
def weekday() -> int:
    """0 is Monday, 6 is Sunday."""


@primitive(answer=lambda skill: skill.situation.clock.weekday() >= 5)
def weekend() -> bool:
    """True on Saturday and Sunday."""
