"""Stores and loads what is known of a floor. docs/state.md has the format."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.known import Known
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.slam.graph import Keyframe, Place, PoseGraph
from robot_agent.belief.things import Hazards, Thing
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame
from robot_agent.perception.scan import Cloud
from robot_agent.store.database import Database

FORMAT = 1


def save(database: Database, known: Known, now_s: float, unless_edited: bool = False) -> None:
    """With `unless_edited`, nothing is written over a change that `known` has not yet taken."""
    graph, clouds = known.graph, [keyframe.cloud for keyframe in known.graph.keyframes]
    facts = {
        "dock": known.dock,
        "explored": known.explored,
        "avoided": sorted(known.avoided),
        "has_dock": known.has_dock,
        "map_frame": asdict(known.occupancy.frame),
        "rooms_frame": asdict(known.rooms.frame),
        "rooms": [
            {"number": r.number, "anchor": r.anchor, "area_m2": r.area_m2, "merged": r.merged} for r in known.rooms.all
        ],
        "highest_room": known.rooms.highest,
        "masks": sorted(known.masks),
        "cuts": known.rooms.cuts,
        "areas": known.areas,
        "dirt": {number: asdict(dirt) for number, dirt in known.dirt.items()},
        "things": [asdict(thing) for thing in known.things.values()],
        "keyframes": [(len(k.cloud.points), k.cloud.sensor, k.cloud.all_round, k.parent) for k in graph.keyframes],
    }
    arrays = io.BytesIO()
    np.savez_compressed(
        arrays,
        points=np.concatenate([cloud.points for cloud in clouds]).astype(np.float32),
        poses=graph.poses,
        links=graph.links,
        counts=known.occupancy.counts,
        labels=known.rooms.labels,
        cliffs=known.hazards.cliffs,
    )
    with database.writing() as db:
        if unless_edited and _stored_facts(database, known.map_id) != known.stored_facts:
            return
        row = (known.map_id, FORMAT, now_s, json.dumps(facts), arrays.getvalue())
        known.map_id = db.execute("INSERT OR REPLACE INTO maps VALUES (?, ?, ?, ?, ?)", row).lastrowid
        known.origin, known.stored_facts = None, row[3]
        # A name that the owner changed during the run is newer than ours.
        names = [(known.map_id, room.number, room.given_name) for room in known.rooms.all if room.given_name]
        db.executemany("INSERT OR IGNORE INTO room_names VALUES (?, ?, ?)", names)


def take_owners_changes(database: Database, known: Known) -> None:
    """Another process may have named rooms, placed things and lifted keep-outs since this map was read or written."""
    if not (known.stored_facts and (facts := _stored_facts(database, known.map_id))):
        return
    known.former_names |= {room.name: room.number for room in known.rooms.all}
    known.rooms = known.rooms.with_names(_names(database, known.map_id))
    if facts == known.stored_facts:
        return
    before, stored, known.stored_facts = json.loads(known.stored_facts), json.loads(facts), facts
    known.avoided = set(stored["avoided"]) | (known.avoided - set(before["avoided"]))
    old, new, areas = _things(before), _things(stored), _areas(stored)
    placed = [name for name, thing in new.items() if thing.kind == "placed" and thing != old.get(name)]
    if placed and known.origin and known.map_id:  # their places are tied to keyframes of the map being replaced
        again = load(database, known.map_id).without_map(known.origin)
        new, areas = again.things, again.areas
    gone = old.keys() - new.keys()
    known.things = {k: thing for k, thing in known.things.items() if k not in gone} | {k: new[k] for k in placed}
    known.areas = {k: corners for k, corners in known.areas.items() if k not in (*gone, *placed)}
    known.areas |= {name: areas[name] for name in placed if name in areas}


def masks_in_use(database: Database) -> set[str]:
    return {mask for (facts,) in database.read("SELECT facts FROM maps") for mask in json.loads(facts).get("masks", ())}


def _stored_facts(database: Database, map_id: int | None) -> str:
    return next((facts for (facts,) in database.read("SELECT facts FROM maps WHERE id = ?", map_id)), "")


def _names(database: Database, map_id: int | None) -> dict[int, str]:
    return dict(database.read("SELECT number, name FROM room_names WHERE map_id = ?", map_id))


def load(database: Database, map_id: int) -> Known:
    [(version, facts, arrays)] = database.read("SELECT format, facts, arrays FROM maps WHERE id = ?", map_id)
    if version > FORMAT:
        raise InputError(f"Map {map_id} in {database.path} was saved by a newer robot_agent. Upgrade this one.")
    try:
        with np.load(io.BytesIO(arrays)) as content:
            known = _decode(map_id, json.loads(facts), dict(content), _names(database, map_id))
            return replace(known, stored_facts=facts)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"Map {map_id} in {database.path} is damaged. Restore it, or use another --state.") from None


def _place(stored: list[Any]) -> Place:
    return Place(stored[0], Pose(*stored[1]))


def _things(facts: dict[str, Any]) -> dict[str, Thing]:
    return {t["name"]: Thing(**t | {"place": _place(t["place"])}) for t in facts["things"]}


def _areas(facts: dict[str, Any]) -> dict[str, tuple[Place, ...]]:
    return {name: tuple(map(_place, corners)) for name, corners in facts["areas"].items()}


def _decode(map_id: int, facts: dict[str, Any], arrays: dict[str, Any], names: dict[int, str]) -> Known:
    def frame(stored: dict[str, Any]) -> Frame:
        return Frame(Pose(*stored["origin"]), stored["cell_m"], tuple(stored["shape"]))

    scans = np.split(arrays["points"].astype(float), np.cumsum([k[0] for k in facts["keyframes"]])[:-1])
    keyframes = tuple(
        Keyframe.of(Cloud(points, tuple(sensor), all_round), parent)
        for points, (_, sensor, all_round, parent) in zip(scans, facts["keyframes"], strict=True)
    )
    occupancy = Occupancy()
    occupancy.frame, occupancy.counts = frame(facts["map_frame"]), arrays["counts"]
    rooms = tuple(
        Room(r["number"], _place(r["anchor"]), None, r["area_m2"], tuple(map(_place, r["merged"])))
        for r in facts["rooms"]
    )
    cuts = tuple((_place(start), _place(end)) for start, end in facts["cuts"])
    highest = max((facts.get("highest_room", 0), *names))
    return Known(
        dock=Pose(*facts["dock"]),
        map_id=map_id,
        explored=facts["explored"],
        has_dock=facts["has_dock"],
        avoided=set(facts["avoided"]),
        graph=PoseGraph(keyframes, arrays["poses"], arrays["links"]),
        occupancy=occupancy,
        rooms=Rooms(rooms, frame(facts["rooms_frame"]), arrays["labels"], cuts, highest).with_names(names),
        areas=_areas(facts),
        masks=frozenset(facts.get("masks", ())),
        dirt={int(number): RoomDirt(**dirt) for number, dirt in facts["dirt"].items()},
        things=_things(facts),
        hazards=Hazards(arrays["cliffs"]),
    )
