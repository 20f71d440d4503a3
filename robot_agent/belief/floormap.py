"""What the robot knows of one floor between runs."""

import copy
import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.mirrors import Mirror
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.slam.graph import Place, PoseGraph
from robot_agent.belief.speedmask import SpeedMask
from robot_agent.belief.things import BELIEVED_CHANCE, Hazards, Thing
from robot_agent.belief.views import View
from robot_agent.body import Briefing
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Point, Pose
from robot_agent.names import check_name
from robot_agent.situation import RoomState, Situation

MARKED_ZONE = "marked zone"
MAX_AREAS = 100
DOCK_CLEAR_M = 0.8  # no keep-out comes nearer to the dock


@dataclass
class FloorMap:
    """The map of one floor, with its rooms, dirt, things and keep-outs."""

    dock: Pose
    map_id: int | None = None
    explored: bool = False
    has_dock: bool = True  # if not, `dock` is only where the robot first stood
    unvisited: bool = False  # it was imported, and the robot has not yet found itself on it
    origin: Pose | None = None  # where the first keyframe will be taken, if not at the dock
    graph: PoseGraph = field(default_factory=PoseGraph)
    occupancy: Occupancy = field(default_factory=Occupancy)
    rooms: Rooms = field(default_factory=Rooms)
    dirt: dict[int, RoomDirt] = field(default_factory=dict)
    things: dict[str, Thing] = field(default_factory=dict)
    areas: dict[str, tuple[Place, ...]] = field(default_factory=dict)  # outlines that the owner drew round things
    hazards: Hazards = field(default_factory=Hazards)
    mirrors: tuple[Mirror, ...] = ()
    marks: Array = field(default_factory=lambda: np.empty((0, 2)))  # where the camera is sure of a low thing
    mark_colours: Array = field(default_factory=lambda: np.empty((0, 64), np.uint16))
    dismissed: tuple[tuple[str, float, float, float], ...] = ()  # by the owner: a label, x, y and a radius
    avoided: set[str] = field(default_factory=set)  # things by name, and rooms as "room 3" whatever their names
    masks: frozenset[str] = frozenset()  # digests of the keep-out masks that belong to this floor
    speed_mask: SpeedMask | None = None
    extras: dict[str, Any] = field(default_factory=dict)  # for factors with no field of their own
    views: dict[str, View] = field(default_factory=dict)  # saved in files of their own, and loaded on demand
    # The rest is not saved.
    stored_facts: str = ""  # as last read or written, to tell the owner's edits from the robot's own
    provisional: bool = False  # the robot only guesses that it is on this floor, so nothing is stored
    former_names: dict[str, int] = field(default_factory=dict)  # of rooms, which a running skill may still use
    ruled: set[str] = field(default_factory=set)  # rooms that a house rule names
    barred: set[str] = field(default_factory=set)  # rooms that a house rule closes for now
    avoided_for_now: set[str] = field(default_factory=set)  # as `avoided`, until the job ends
    guards: Sequence[Point] = ()  # traps, by the manual's rules

    @staticmethod
    def from_briefing(briefing: Briefing, now_s: float, origin: Pose | None = None) -> "FloorMap":
        floor_map = FloorMap(briefing.dock or Pose(), origin=origin)
        rooms = enumerate(briefing.rooms.items(), 1)
        floor_map.rooms = Rooms(tuple(Room(k, floor_map.pin(point), check_name(name)) for k, (name, point) in rooms))
        for name, point in briefing.things.items():
            thing = Thing(check_name(name), floor_map.pin(point), now_s)
            floor_map.things[thing.name] = thing
        return floor_map

    @property
    def guarded(self) -> set[int]:
        """The rooms that are kept out or have a rule."""
        return {room.number for room in self.rooms.all if room.key in self.avoided | self.ruled}

    @property
    def kept_out(self) -> set[str]:
        return self.avoided | self.avoided_for_now

    def room_at(self, point: Point) -> str | None:
        return self.rooms.name_at(point)

    def present_name(self, name: str) -> str:
        """What a room that was renamed during this run is called now. Any other name stays as it is."""
        names = {room.number: room.name for room in self.rooms.all}
        return name if name in names.values() else names.get(self.former_names.get(name, 0), name)

    def room(self, name: str) -> Room:
        return self.rooms.named(self.present_name(name))

    def pin(self, point: Point) -> Place:
        return (
            self.graph.pin(Pose(*point))
            if self.graph.keyframes
            else Place(0, (self.origin or self.dock).to(Pose(*point)))
        )

    def locate(self, place: Place) -> Point:
        return (self.graph.locate(place) if self.graph.keyframes else (self.origin or self.dock).then(place.offset)).xy

    def avoided_by_name(self) -> dict[str, str]:
        """The entries of `avoided`, by the names that the owner uses."""
        rooms = {room.key: room.name for room in self.rooms.all}
        return {rooms.get(entry, entry): entry for entry in sorted(self.avoided)}

    def mark(self, name: str, corners: Sequence[Point]) -> None:
        """A point or an outline that the owner has drawn."""
        x, y = np.mean(corners, axis=0).tolist()
        self.things[name] = Thing(name, self.pin((x, y)), time.time())
        self.areas |= {name: tuple(map(self.pin, corners))} if len(corners) > 1 else {}

    def forget_marks(self) -> None:
        """Those that were drawn for one job. Older maps may hold a marked point."""
        for name in {MARKED_ZONE, "marked point"} - self.avoided:
            self.things.pop(name, None)
            self.areas.pop(name, None)

    def add_keep_out(self, corners: Sequence[Point]) -> str:
        """Returns its name."""
        if len(self.areas) >= MAX_AREAS:
            raise InputError(f"A floor can have {MAX_AREAS} keep-outs. Remove or join some.")
        name = next(f"keep-out {k}" for k in itertools.count(1) if f"keep-out {k}" not in self.things)
        self.mark(name, corners)
        self.avoided.add(name)
        return name

    def allow(self, entry: str) -> None:
        """Lift a keep-out. One that was drawn goes altogether."""
        self.avoided.remove(entry)
        if self.areas.pop(entry, None):
            del self.things[entry]

    def snapshot(self) -> "FloorMap":
        """A copy that the tick won't change, for another thread."""
        changing = ("graph", "dirt", "things", "areas", "hazards", "avoided", "avoided_for_now", "extras")
        return replace(self, occupancy=self.occupancy.copy(), **{k: copy.copy(getattr(self, k)) for k in changing})

    def without_map(self, here: Pose) -> "FloorMap":
        """For mapping afresh. Rooms with their splits and merges, things, keep-outs and cliffs stay where they are."""
        blank = FloorMap(self.dock, self.map_id, has_dock=self.has_dock, origin=here)

        def moved(place: Place) -> Place:
            return blank.pin(self.locate(place))

        rooms = tuple(replace(r, anchor=moved(r.anchor), merged=tuple(map(moved, r.merged))) for r in self.rooms.all)
        # The old labels keep the robot out of forbidden rooms while it maps.
        blank.rooms = replace(self.rooms, all=rooms, cuts=tuple((moved(a), moved(b)) for a, b in self.rooms.cuts))
        blank.avoided, blank.masks, blank.stored_facts = set(self.avoided), self.masks, self.stored_facts
        blank.dirt, blank.dismissed, blank.speed_mask = dict(self.dirt), self.dismissed, self.speed_mask
        blank.things = {name: replace(thing, place=moved(thing.place)) for name, thing in self.things.items()}
        blank.areas = {name: tuple(map(moved, corners)) for name, corners in self.areas.items()}
        marks = (self.graph.locate_all(rows) for rows in (self.hazards.cliffs, self.hazards.confirmed))
        cliffs, confirmed = (np.reshape([(0, *here.to(Pose(*pose))) for pose in poses], (-1, 4)) for poses in marks)
        blank.hazards = Hazards(cliffs, confirmed=confirmed)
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
                closed=room.key in self.kept_out,
            )
        believed = [thing for thing in self.things.values() if thing.chance_at(now_s) >= BELIEVED_CHANCE]
        objects = {thing.name: where for thing in believed if (where := self.nearest_room(self.locate(thing.place)))}
        at_dock = [room.name for room in self.rooms.all if room.number == self.rooms.number_at(self.dock.xy)]
        at_dock += [t.name for t in self.things.values() if self.dock.distance_m(self.locate(t.place)) < DOCK_CLEAR_M]
        return Situation(
            clock=clock, battery=min(max(battery_percent, 0), 100), rooms=rooms, objects=objects, at_dock=at_dock
        )

    def nearest_room(self, at: Point) -> str | None:
        point = Pose(*at)
        number = self.rooms.number_at(point.xy)
        ranked = sorted(self.rooms.all, key=lambda r: (r.number != number, point.distance_m(self.locate(r.anchor))))
        return ranked[0].name if ranked else None
