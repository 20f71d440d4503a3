"""Primitives that look for people, pets and things."""

# mypy: disable-error-code="empty-body, misc"
from collections.abc import Generator
from typing import Any

from robot_agent.belief.forecast import Forecast, Passing
from robot_agent.primitives import Result, Seen, primitive
from robot_agent.primitives.asking import MINUTES
from robot_agent.primitives.targets import any_word
from robot_agent.situation import MOVING

LOOK_MIN, PHOTO_MIN = 0.15, 0.02
PREDICTED_SCORE = 0.9


@primitive(words="look round", requires=("camera",), stays=None, needs_physics=True)
def look() -> list[Seen]:
    """Turn once on the spot. Returns the people, pets and things that the camera sees."""


@look.performs
def _look(robot: Any) -> Generator[Any, None, list[Seen]]:
    found, room_at = (yield from robot.look()), robot.pilot.belief.floor_map.room_at
    return [Seen(label, room_at((x, y)), round(x, 2), round(y, 2), round(score, 2)) for label, (x, y), score in found]


@look.predicts
def _predict_look(home: Forecast) -> Passing[list[Seen]]:
    yield from home.leave_dock()
    yield from home.spend(LOOK_MIN)
    for living in MOVING:
        home.looks_up(living)
    room = home.now.here
    things = [thing for thing, its_room in home.now.objects.items() if its_room == room]
    return [Seen(thing, room, *home.point_of(thing), PREDICTED_SCORE) for thing in things]


@primitive(
    words="send a photo",
    requires=("camera",),
    stays=None,
    needs_physics=True,
    perform=lambda robot, caption: robot.photo(caption),
)
def photo(caption: str = "") -> None:
    """Send the owner what the camera sees."""


@photo.predicts
def _predict_photo(home: Forecast, _caption: str) -> Passing[None]:
    yield from home.leave_dock(facing_out=True)
    yield from home.spend(PHOTO_MIN, moving=False)


@primitive(words="find {target}", target=any_word, stays=True, perform=lambda robot, thing: robot.find(thing))
def find(thing: str) -> bool:
    """Search the home for a thing, pet or "person", and drive to it. False if there is none."""


@find.predicts
def _find(home: Forecast, thing: str) -> Passing[Result]:
    home.looks_up(thing)
    if thing in home.now.objects or thing in home.now.rooms:
        return (yield from home.visit(thing))
    for room in list(home.now.rooms) if home.experience.profile.has("camera") else ():
        if not (home.now.rooms[room].closed or room in home.kept_out):
            yield from home.travel(room)
            yield from home.spend(LOOK_MIN)
    return Result(False, "not found", "absent")


@primitive(
    words="follow {target} for {minutes:g} min",
    target=any_word,
    ranges=MINUTES,
    needs_map=False,
    stays=True,
    needs_physics=True,
    perform=lambda robot, who, minutes: robot.follow(who, minutes),
)
def follow(who: str = "person", minutes: float = 5) -> bool:
    """Stay about 1 m behind a "person", "cat" or "dog". False if it found nobody, or lost them."""


@follow.predicts
def _follow(home: Forecast, who: str, minutes: float) -> Passing[Result]:
    if (result := (yield from _find(home, who))).ok:
        yield from home.spend(minutes)
    return result
