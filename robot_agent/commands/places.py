"""The owner's names for rooms and things."""

import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from robot_agent.belief import saved
from robot_agent.belief.known import Known
from robot_agent.belief.things import Thing
from robot_agent.commands import learning, ontology, schedules
from robot_agent.commands.desk import Settings, open_desk
from robot_agent.errors import InputError
from robot_agent.geometry import Point
from robot_agent.names import check_name, key, resolve
from robot_agent.store.database import Database


def list_places(state: Path | None) -> dict[str, Any]:
    with closing(Database(state)) as database:
        known = _latest(database)
    situation, avoided = known.situation(datetime.now(), 100), list(_avoided(known))
    rooms = [
        {"name": name, "area_m2": room.area, **room.model_dump(exclude={"area", "closed"})}
        for name, room in situation.rooms.items()
    ]
    things = [
        {"name": name, "room": room, "chance": round(known.things[name].chance_at(time.time()), 2)}
        for name, room in situation.objects.items()
    ]
    message = f"Keeps away from: {', '.join(avoided)}." if avoided else ""
    return {"status": "done", "rooms": rooms, "things": things, "avoided": avoided, "message": message}


def name_room(state: Path | None, old: str, new: str) -> dict[str, Any]:
    new = check_name(new)
    with open_desk(Settings(state)) as desk, desk.library.database.writing() as db:
        known = _latest(desk.library.database)
        names = [room.name for room in known.rooms.all]
        if not (found := resolve(f"room {old}" if old.isdecimal() else old, names)):
            raise InputError(f"There is no room called {old!r}. The rooms are: {', '.join(names)}.")
        number = known.rooms.named(found).number
        _check_unused(new, [*(name for name in names if name != found), *known.things], f"room {number}")
        db.execute("INSERT OR REPLACE INTO room_names VALUES (?, ?, ?)", (known.map_id, number, new))
        learning.rename_room(desk, known.map_id or 0, found, new)
        schedules.rename_room(desk, found, new, known.situation(datetime.now(), 100))
        ontology.rename_room(desk.library.database, found, new)
        others = (saved.load(desk.library.database, other) for other in desk.library.database.map_ids()[1:])
        if not any(room.name == found for floor in others for room in floor.rooms.all):
            desk.library.rename_room(found, new)
    return {"status": "done", "message": f"{found} is now {new}."}


def place_thing(state: Path | None, name: str, point: Point | None) -> dict[str, Any]:
    """With no point, forget the thing."""
    name = check_name(name)
    with closing(Database(state)) as database, database.writing() as db:
        known = _latest(database)
        same = next((other for other in known.things if key(other) == key(name)), "")
        shown = [
            other for (other,) in db.execute("SELECT DISTINCT name FROM shown") if key(other) == key(name) and not point
        ]
        db.executemany("DELETE FROM shown WHERE name = ?", [(other,) for other in shown])
        if known.areas.pop(same, None):
            known.avoided.discard(same)
        if not (known.things.pop(same, None) or point or shown):
            raise InputError(f"There is no thing called {name!r}.")
        if point:
            _check_unused(name, [room.name for room in known.rooms.all])
            if not (np.abs(known.graph.poses[:, :2] - point) < 3).all(axis=1).any():
                raise InputError(f"({point[0]:g}, {point[1]:g}) is not on the map. Give metres, as in map.yaml.")
            known.things[name] = Thing(name, known.pin(point), time.time())
        saved.save(database, known, time.time())
    return {"status": "done", "message": f"{name} is {'placed' if point else 'forgotten'}."}


def allow(state: Path | None, name: str) -> dict[str, Any]:
    """Lift a keep-out."""
    with closing(Database(state)) as database, database.writing():
        known = _latest(database)
        avoided = _avoided(known)
        if not (found := resolve(name, avoided)):
            raise InputError(
                f"The robot doesn't keep away from {name!r}. It does from: {', '.join(avoided) or 'nothing'}."
            )
        known.allow(avoided[found])
        saved.save(database, known, time.time())
    return {"status": "done", "message": f"The robot may go to {found} again."}


def _avoided(known: Known) -> dict[str, str]:
    """By the names that the owner uses."""
    rooms = {room.key: room.name for room in known.rooms.all}
    return {rooms.get(entry, entry): entry for entry in sorted(known.avoided)}


def _check_unused(name: str, taken: list[str], own_number: str = "") -> None:
    numbered = key(name).removeprefix("room ").isdecimal() and key(name) != own_number
    if numbered or key(name) in map(key, taken):
        raise InputError(f"The name {name!r} is taken, or is kept for a numbered room. Choose another.")


def _latest(database: Database) -> Known:
    if not (ids := database.map_ids()):
        raise InputError('There is no map yet. Make one with: robot-agent run "map the house"')
    return saved.load(database, ids[0])
