"""What the robot knows of one floor between runs, and how that is stored. docs/state.md has the format."""

import copy
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.situation import RoomState, Situation
from robot_agent.belief.slam.graph import Keyframe, Place, PoseGraph
from robot_agent.belief.things import BELIEVED_CHANCE, Hazards, Thing
from robot_agent.body import Briefing
from robot_agent.errors import InputError
from robot_agent.geometry import Point, Pose
from robot_agent.gridmap import Frame
from robot_agent.names import check_name
from robot_agent.perception.scan import Cloud
from robot_agent.store.database import Database

FORMAT = 1


@dataclass
class Known:
    dock: Pose
    map_id: int | None = None
    explored: bool = False
    has_dock: bool = True  # if not, `dock` is only where the robot first stood
    origin: Pose | None = None  # where the first keyframe will be taken, if not at the dock
    graph: PoseGraph = field(default_factory=PoseGraph)
    occupancy: Occupancy = field(default_factory=Occupancy)
    rooms: Rooms = field(default_factory=Rooms)
    dirt: dict[int, RoomDirt] = field(default_factory=dict)
    things: dict[str, Thing] = field(default_factory=dict)
    areas: dict[str, tuple[Place, ...]] = field(default_factory=dict)  # outlines that the owner drew round things
    hazards: Hazards = field(default_factory=Hazards)
    avoided: set[str] = field(default_factory=set)  # things by name, and rooms as "room 3" whatever their names
    newly_avoided: set[str] = field(default_factory=set)  # since the last save
    barred: set[str] = field(default_factory=set)  # rooms that a house rule closes for now. Not saved
    guards: Sequence[Point] = ()  # traps, by the manual's rules. Not saved

    @staticmethod
    def from_briefing(briefing: Briefing, now_s: float) -> "Known":
        known = Known(briefing.dock or Pose())
        rooms = enumerate(briefing.rooms.items(), 1)
        known.rooms = Rooms(tuple(Room(k, known.pin(point), check_name(name)) for k, (name, point) in rooms))
        for name, point in briefing.things.items():
            thing = Thing(check_name(name), known.pin(point), now_s)
            known.things[thing.name] = thing
        return known

    def pin(self, point: Point) -> Place:
        return (
            self.graph.pin(Pose(*point))
            if self.graph.keyframes
            else Place(0, (self.origin or self.dock).to(Pose(*point)))
        )

    def locate(self, place: Place) -> Point:
        return (self.graph.locate(place) if self.graph.keyframes else (self.origin or self.dock).then(place.offset)).xy

    def snapshot(self) -> "Known":
        """A copy that the tick won't change, for another thread."""
        changing = ("graph", "dirt", "things", "areas", "hazards", "avoided")
        return replace(self, occupancy=self.occupancy.copy(), **{k: copy.copy(getattr(self, k)) for k in changing})

    def without_map(self, here: Pose) -> "Known":
        """For mapping afresh. Named rooms, things and cliffs stay where they are."""
        blank = Known(self.dock, self.map_id, has_dock=self.has_dock, origin=here)
        named = [room for room in self.rooms.all if room.given_name or f"room {room.number}" in self.avoided]
        pinned = tuple(replace(room, anchor=blank.pin(self.locate(room.anchor)), merged=()) for room in named)
        # The old labels keep the robot out of forbidden rooms while it maps.
        labels = self.rooms.labels * np.isin(self.rooms.labels, [room.number for room in named])
        blank.rooms, blank.avoided = Rooms(pinned, self.rooms.frame, labels), self.avoided
        blank.dirt = {room.number: self.dirt[room.number] for room in named if room.number in self.dirt}
        blank.things = {name: replace(t, place=blank.pin(self.locate(t.place))) for name, t in self.things.items()}
        blank.areas = {name: tuple(blank.pin(self.locate(p)) for p in places) for name, places in self.areas.items()}
        cliffs = [(0, *here.to(Pose(*pose))) for pose in self.graph.locate_all(self.hazards.cliffs)]
        blank.hazards = Hazards(np.reshape(cliffs, (-1, 4)))
        return blank

    def situation(self, clock: datetime, battery_percent: float) -> Situation:
        rooms, now_s = {}, clock.timestamp()
        for room in self.rooms.all:
            dirt = self.dirt.get(room.number, RoomDirt()).at(now_s)
            rooms[room.name] = RoomState(
                area=room.area_m2,
                floor="carpet" if dirt.carpet_m > dirt.hard_m else "hard",
                dirt=round(dirt.level, 3),
                days_since_clean=round(dirt.days_since_clean(now_s), 2),
                closed=f"room {room.number}" in self.avoided,
            )
        believed = [thing for thing in self.things.values() if thing.chance_at(now_s) >= BELIEVED_CHANCE]
        objects = {thing.name: where for thing in believed if (where := self._room_of(thing))}
        return Situation(clock=clock, battery=min(max(battery_percent, 0), 100), rooms=rooms, objects=objects)

    def _room_of(self, thing: Thing) -> str | None:
        point = Pose(*self.locate(thing.place))
        number = self.rooms.number_at(point.xy)
        ranked = sorted(self.rooms.all, key=lambda r: (r.number != number, point.distance_m(self.locate(r.anchor))))
        return ranked[0].name if ranked else None


def save(database: Database, known: Known, now_s: float) -> None:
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
        row = (known.map_id, FORMAT, now_s, json.dumps(facts), arrays.getvalue())
        known.map_id = db.execute("INSERT OR REPLACE INTO maps VALUES (?, ?, ?, ?, ?)", row).lastrowid
        known.origin, known.newly_avoided = None, set()
        # A name that the owner changed during the run is newer than ours.
        names = [(known.map_id, room.number, room.given_name) for room in known.rooms.all if room.given_name]
        db.executemany("INSERT OR IGNORE INTO room_names VALUES (?, ?, ?)", names)


def take_owners_changes(database: Database, known: Known) -> None:
    """Another process may have named rooms and placed things since this map was loaded."""
    if not (known.graph.keyframes and known.origin is None):
        return
    for (facts,) in database.read("SELECT facts FROM maps WHERE id = ?", known.map_id):
        names = dict(database.read("SELECT number, name FROM room_names WHERE map_id = ?", known.map_id))
        rooms = tuple(replace(room, given_name=names.get(room.number, room.given_name)) for room in known.rooms.all)
        stored = json.loads(facts)
        placed = {name: thing for name, thing in _things(stored).items() if thing.kind == "placed"}
        known.rooms = replace(known.rooms, all=rooms)
        known.things = {name: thing for name, thing in known.things.items() if thing.kind != "placed"} | placed
        known.areas = {name: corners for name, corners in known.areas.items() if name in placed}
        known.avoided = set(stored["avoided"]) | known.newly_avoided


def map_ids(database: Database) -> list[int]:
    """Most recently used first."""
    return [row[0] for row in database.read("SELECT id FROM maps ORDER BY saved_s DESC, id DESC")]


def load(database: Database, map_id: int) -> Known:
    [(version, facts, arrays)] = database.read("SELECT format, facts, arrays FROM maps WHERE id = ?", map_id)
    if version > FORMAT:
        raise InputError(f"Map {map_id} in {database.path} was saved by a newer robot_agent. Upgrade this one.")
    names = dict(database.read("SELECT number, name FROM room_names WHERE map_id = ?", map_id))
    try:
        with np.load(io.BytesIO(arrays)) as content:
            return _decode(map_id, json.loads(facts), dict(content), names)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"Map {map_id} in {database.path} is damaged. Restore it, or use another --state.") from None


def _place(stored: list[Any]) -> Place:
    return Place(stored[0], Pose(*stored[1]))


def _things(facts: dict[str, Any]) -> dict[str, Thing]:
    return {t["name"]: Thing(**t | {"place": _place(t["place"])}) for t in facts["things"]}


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
        Room(r["number"], _place(r["anchor"]), names.get(r["number"]), r["area_m2"], tuple(map(_place, r["merged"])))
        for r in facts["rooms"]
    )
    cuts = tuple((_place(start), _place(end)) for start, end in facts["cuts"])
    return Known(
        dock=Pose(*facts["dock"]),
        map_id=map_id,
        explored=facts["explored"],
        has_dock=facts["has_dock"],
        avoided=set(facts["avoided"]),
        graph=PoseGraph(keyframes, arrays["poses"], arrays["links"]),
        occupancy=occupancy,
        rooms=Rooms(rooms, frame(facts["rooms_frame"]), arrays["labels"], cuts),
        areas={name: tuple(map(_place, corners)) for name, corners in facts["areas"].items()},
        dirt={int(number): RoomDirt(**dirt) for number, dirt in facts["dirt"].items()},
        things=_things(facts),
        hazards=Hazards(arrays["cliffs"]),
    )
