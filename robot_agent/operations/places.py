"""The owner's names for rooms and things."""

import time
from datetime import datetime
from typing import Annotated, Any

import numpy as np

from robot_agent.belief import saved
from robot_agent.belief.catalogue import dismiss, suggested_names
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import Thing
from robot_agent.errors import InputError
from robot_agent.names import check_name, check_unused, key, resolve
from robot_agent.operations import learning, rules, schedules
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Metres, Shown, about, operation
from robot_agent.operations.things import sighting_facts
from robot_agent.reports import Answer, done
from robot_agent.situation import Name
from robot_agent.store import maps, shown


class Places(Answer):
    """The rooms, the things with their rooms, and what is kept out."""

    rooms: list[dict[str, Any]]
    things: list[dict[str, Any]]
    avoided: list[str]


@operation("rooms", "rooms list", "things", "things list")
def list_places(context: Context) -> Places:
    """List the rooms and things of the map used last."""
    floor_map = context.stored_map()
    situation, avoided = floor_map.situation(datetime.now(), 100), list(floor_map.avoided_by_name())
    suggested = suggested_names(floor_map, situation.objects)
    rooms = [
        {"name": name, "area_m2": room.area, **room.model_dump(exclude={"area", "closed"})}
        | {"suggested_name": suggested.get(name, "")}
        for name, room in situation.rooms.items()
    ]
    things = [
        {"name": thing.name, "room": situation.objects[thing.name]}
        | sighting_facts(floor_map.locate(thing.place), thing.chance_at(time.time()), thing.seen_s)
        for thing in (floor_map.things[name] for name in situation.objects)
    ]
    message = f"Keeps away from: {', '.join(avoided)}." if avoided else ""
    return {"status": "done", "rooms": rooms, "things": things, "avoided": avoided, "message": message}


@operation("rooms name", route="POST /rooms/rename")
def name_room(
    context: Context,
    name: Annotated[Name, about("its number or present name"), Shown("room")],
    to: Annotated[Name, Shown("name")],
) -> Answer:
    """Give a room a name. Skills, rules, schedules and episodes follow."""
    new, database = check_name(to), context.database
    with database.writing():
        floor_map = context.stored_map()
        names = [room.name for room in floor_map.rooms.all]
        if not (old := resolve(f"room {name}" if name.isdecimal() else name, names)):
            raise InputError(f"There is no room called {name!r}. The rooms are: {', '.join(names)}.")
        room = floor_map.rooms.named(old)
        check_unused(
            new,
            [*(other for other in names if other != old), *(t.name for t in floor_map.things.values() if not t.label)],
            room.key,
        )
        maps.name_room(database, floor_map.map_id, room.number, new)
        learning.follow_renaming(context, floor_map.map_id or 0, old, new)
        schedules.follow_renaming(context, old, new, floor_map.situation(datetime.now(), 100))
        rules.follow_renaming(database, old, new)
        others = (saved.load(database, other) for other in maps.numbers(database)[1:])
        if not any(room.name == old for floor in others for room in floor.rooms.all):
            context.library.rename_room(old, new)
    if context.served:
        context.served.request(lambda robot: robot.take_changes())
    return done(f"{old} is now {new}.")


@operation("things add", route="POST /things", on_robot=True)
def place_thing(context: Context, name: str, x: Metres, y: Metres) -> Answer:
    """Name a point of the map."""
    name = check_name(name)

    def place(floor_map: FloorMap) -> None:
        check_unused(name, [room.name for room in floor_map.rooms.all])
        if not (np.abs(floor_map.graph.poses[:, :2] - (x, y)) < 3).all(axis=1).any():
            raise InputError(f"({x:g}, {y:g}) is not on the map. Give metres, as in map.yaml.")
        _take_out(floor_map, name)
        floor_map.things[name] = Thing(name, floor_map.pin((x, y)), time.time())

    context.edit_map(place)
    return done(f"{name} is placed.")


@operation("things remove", "things dismiss", route="POST /things/remove", on_robot=True)
def forget_thing(context: Context, name: str) -> Answer:
    """Forget a thing and its photos, or dismiss one that the camera has named."""
    name = check_name(name)
    photographed = [other for other in shown.kinds(context.database) if key(other) == key(name)]
    if not (context.edit_map(lambda floor_map: _take_out(floor_map, name)) or photographed):
        raise InputError(f"There is no thing called {name!r}.")
    for other in photographed:
        shown.keep_newest(context.database, other, 0)
    return done(f"{name} is forgotten.")


@operation("rooms allow", "things allow", route="POST /keep-outs/lift", on_robot=True)
def allow(context: Context, name: Name) -> Answer:
    """Lift a keep-out from a room, a thing or a drawn area."""

    def lift(floor_map: FloorMap) -> str:
        avoided = floor_map.avoided_by_name()
        if not (found := resolve(name, avoided)):
            others = ", ".join(avoided) or "nothing"
            raise InputError(f"The robot doesn't keep away from {name!r}. It does from: {others}.")
        floor_map.allow(avoided[found])
        return found

    return done(f"The robot may go to {context.edit_map(lift)} again.")


def _take_out(floor_map: FloorMap, name: str) -> bool:
    same = next((other for other in floor_map.things if key(other) == key(name)), "")
    if floor_map.areas.pop(same, None):
        floor_map.avoided.discard(same)
    if thing := floor_map.things.pop(same, None):
        dismiss(floor_map, thing)
    return thing is not None
