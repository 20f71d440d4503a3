"""Checks a skill's calls to the API, and answers those that only ask about the home."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from robot_agent_skills import api

from robot_agent.belief.situation import Situation
from robot_agent.library.skill import SkillError
from robot_agent.names import resolve

MAX_PASSES = 10
MAX_WAIT_MIN = 24 * 60
MIN_SPEED_M_S = 0.05
MAX_TEXT_CHARS = 2000
QUESTIONS = {"rooms", "room", "where", "battery", "hour", "weekday", "weekend"}
TARGETED = {"clean", "edges", "spot", "go", "find", "keep_away"}
NEED_ROOMS = {"rooms", "room", "within", "where", *TARGETED}
ENDINGS = {"decline": "refused", "ask": "unclear"}


class UnknownRoomError(SkillError):
    def __init__(self, name: str, situation: Situation) -> None:
        super().__init__(f"There is no room called {name[:60]!r}. The rooms are: {', '.join(situation.rooms)}.")
        self.name = name


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]


@cache
def signatures() -> dict[str, inspect.Signature]:
    functions = inspect.getmembers(api, inspect.isfunction)
    return {name: inspect.signature(f) for name, f in functions if f.__module__ == api.__name__}


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def check_call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """The type checker can be fooled, so each call is checked again as it leaves the sandbox."""
    if not (signature := signatures().get(name)):
        raise SkillError(f"{name}() is not in the skill API.")
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise SkillError(f"{name}(): {error}.") from None
    bound.apply_defaults()
    arguments = {}
    for key, value in bound.arguments.items():
        value = getattr(value, "name", value) if key in ("room", "target") else value
        try:
            arguments[key] = _adapter(signature.parameters[key].annotation).validate_python(value, strict=True)
        except ValidationError:
            raise SkillError(f"{name}() can't take {repr(value)[:60]} as its {key}.") from None
        if key in ("room", "target") and not isinstance(value, str):
            raise SkillError(f"{name}() needs a name as its {key}.")
        if isinstance(value, str) and len(value) > MAX_TEXT_CHARS:
            raise SkillError(f"{name}() takes at most {MAX_TEXT_CHARS:,} characters.")
    if not 1 <= arguments.get("passes", 1) <= MAX_PASSES:
        raise SkillError(f"clean() takes 1 to {MAX_PASSES} passes.")
    if not arguments.get("speed_m_s", 1) >= MIN_SPEED_M_S:
        raise SkillError(f"slow() takes {MIN_SPEED_M_S} m/s or more.")
    if name == "find":
        arguments = {"target": arguments["thing"]}
    if not 0 <= arguments.get("minutes", 0) <= MAX_WAIT_MIN:
        raise SkillError(f"{name}() takes 0 to {MAX_WAIT_MIN} minutes.")
    return Call(name, arguments)


def room_named(name: str, situation: Situation) -> str:
    if found := resolve(name, situation.rooms):
        return found
    if thing := resolve(name, situation.objects):
        raise SkillError(f"The {thing} is a thing, not a room. Use spot() to vacuum there, or where() for its room.")
    raise UnknownRoomError(name, situation)


def target_of(call: Call, situation: Situation) -> str | None:
    """The room or thing that a step is about. A thing may be nowhere to be seen; a room may not."""
    if "room" in call.arguments:
        return room_named(call.arguments["room"], situation)
    known = [*situation.objects, *(() if call.name == "find" else situation.rooms)]
    return resolve(call.arguments["target"], [*known, *(situation.shown if call.name in ("find", "keep_away") else ())])


def record(name: str, situation: Situation) -> api.Room:
    state = situation.rooms[name]
    return api.Room(name, state.area, state.floor, state.dirt, state.days_since_clean)


def answer(call: Call, situation: Situation) -> object:
    match call.name:
        case "rooms":
            return [record(name, situation) for name in situation.rooms]
        case "room":
            return record(room_named(call.arguments["name"], situation), situation)
        case "where":
            return situation.objects.get(resolve(call.arguments["thing"], situation.objects) or "")
        case "battery":
            return round(situation.battery, 1)
        case "hour":
            return situation.clock.hour
        case "weekday":
            return situation.clock.weekday()
        case _:
            return situation.clock.weekday() >= 5


def event_of(call: Call, target: str | None) -> dict[str, Any]:
    """A step as it stands in a trace. Whoever does the step sets `ok`."""
    event = {"do": call.name, **call.arguments}
    if call.name in TARGETED:
        asked = event.pop("room") if "room" in event else event.pop("target")
        event |= {"target": target or asked, "ok": False}
    return event
