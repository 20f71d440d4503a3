"""Stores and loads what is known of a floor. docs/state.md has the format."""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from robot_agent.belief.factors import factor_types
from robot_agent.belief.factors.things import ThingFactor
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.views import View
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.store import maps, views
from robot_agent.store.database import Database

FORMAT = 1
_OWN = ("dock", "explored", "has_dock", "unvisited")


def save(database: Database, floor_map: FloorMap, now_s: float, unless_edited: bool = False) -> bool:
    """With `unless_edited`, nothing is written over a change that the map has not yet taken, and False is returned."""
    stored: dict[str, Any] = {key: getattr(floor_map, key) for key in _OWN} | {"masks": sorted(floor_map.masks)}
    for factor in factor_types():
        stored |= factor.save(floor_map)
    facts, arrays = {key: value for key, value in stored.items() if not isinstance(value, np.ndarray)}, io.BytesIO()
    with zipfile.ZipFile(arrays, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz:  # NumPy's level is much slower
        for key in stored.keys() - facts.keys():
            with npz.open(f"{key}.npy", "w") as file:
                np.save(file, stored[key], allow_pickle=False)
    with database.writing():
        if unless_edited and maps.facts(database, floor_map.map_id) not in ("", floor_map.stored_facts):
            return False
        text = json.dumps(facts)
        floor_map.map_id = maps.write(database, floor_map.map_id, FORMAT, now_s, text, arrays.getvalue())
        floor_map.origin, floor_map.stored_facts = None, text
        # A name that the owner changed during the run is newer than ours.
        named = maps.room_names(database, floor_map.map_id)
        for room in (room for room in floor_map.rooms.all if room.given_name and room.number not in named):
            maps.name_room(database, floor_map.map_id, room.number, room.name)
    return True


def take_owners_changes(database: Database, floor_map: FloorMap) -> None:
    """Another process may have named rooms, placed things and lifted keep-outs since this map was read or written."""
    if not (floor_map.stored_facts and (facts := maps.facts(database, floor_map.map_id))):
        return
    floor_map.former_names |= {room.name: room.number for room in floor_map.rooms.all}
    floor_map.rooms = floor_map.rooms.with_names(maps.room_names(database, floor_map.map_id))
    if facts == floor_map.stored_facts:
        return
    old, new = FloorMap(floor_map.dock), FloorMap(floor_map.dock)
    ThingFactor.load(old, json.loads(floor_map.stored_facts))
    ThingFactor.load(new, json.loads(facts))
    floor_map.stored_facts = facts
    floor_map.avoided = (floor_map.avoided | (new.avoided - old.avoided)) - (old.avoided - new.avoided)
    floor_map.dismissed += tuple(each for each in new.dismissed if each not in floor_map.dismissed)
    placed = [name for name, thing in new.things.items() if thing.kind == "placed" and thing != old.things.get(name)]
    changed = {*placed, *(old.things.keys() - new.things.keys())}
    if placed and floor_map.origin and floor_map.map_id:  # they are tied to keyframes of the map being replaced
        new = load(database, floor_map.map_id).without_map(floor_map.origin)
    floor_map.things = {k: v for k, v in floor_map.things.items() if k not in changed} | {
        k: new.things[k] for k in placed
    }
    floor_map.areas = {k: v for k, v in floor_map.areas.items() if k not in changed}
    floor_map.areas |= {name: new.areas[name] for name in placed if name in new.areas}


def load_views(database: Database, floor_map: FloorMap) -> None:
    """A damaged one is passed over, since the camera will see that place again."""
    for path in views.files(database.folder, floor_map.map_id or 0):
        with suppress(ValueError, EOFError, OSError, zipfile.BadZipFile):
            view = View.from_bytes(path.read_bytes())
            floor_map.views[view.key] = view


def masks_in_use(database: Database) -> set[str]:
    floors = (json.loads(maps.facts(database, number)) for number in maps.numbers(database))
    return {mask for facts in floors for mask in facts.get("masks", ())}


def load(database: Database, map_id: int) -> FloorMap:
    version, facts, arrays = maps.read(database, map_id)
    if version > FORMAT:
        raise InputError(f"Map {map_id} in {database.path} was saved by a newer robot_agent. Upgrade this one.")
    try:
        with np.load(io.BytesIO(arrays)) as content:
            stored = json.loads(facts) | dict(content)
        floor_map = FloorMap(Pose(*stored["dock"]), map_id, stored["explored"], stored["has_dock"], stored_facts=facts)
        for factor in factor_types():
            factor.load(floor_map, stored)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"Map {map_id} in {database.path} is damaged. Restore it, or use another --state.") from None
    names, rooms = maps.room_names(database, map_id), floor_map.rooms
    floor_map.rooms = replace(rooms, highest=max((rooms.highest, *names))).with_names(names)
    floor_map.masks, floor_map.unvisited = frozenset(stored.get("masks", ())), stored.get("unvisited", False)
    return floor_map
