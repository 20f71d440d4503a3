"""Fuses the camera's news into things, dirt and obstacles."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from robot_agent.belief.camera import Detected, News, Sighting, groups
from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import UNSEEN_CHANCE, Thing
from robot_agent.belief.views import SAME_CLOSE_M
from robot_agent.geometry import Array, Point
from robot_agent.perception.labels import LIVING

SAME_THING_M = 0.2
IN_VIEW_M = 0.03
SPILL_COSINE = 0.72  # pet waste looks much like a stain, so doubt means keep away
SPILL_VOTES = 2
SPILL_M = 0.28
RAMP_M, DOCK_M = 0.09, 0.28  # behind and around the docked robot's centre
AT_DROP_M, SAME_CLIFF_M, NEAREST_CLIFFS = 0.25, 0.1, 24
EDGE_M, DETOUR_M = 2.0, 0.04  # the longest line between two cliffs, and how much longer the way through a mark may be
_AROUND_M = 0.025 * (np.indices((5, 5)).reshape(2, -1).T - 2)
MAX_PHOTOS = MAX_RECENT = 300


def are_loose(floor_map: FloorMap, marks: Array) -> Array:
    """Which marks are of a thing. The others are the foot of a wall, behind one, or the edge of a drop."""
    cliffs, occupancy = floor_map.graph.locate_all(floor_map.hazards.cliffs)[:, :2], floor_map.occupancy
    around = (marks[:, None] + _AROUND_M).reshape(-1, 2)
    passes, hits = occupancy.counts[occupancy.frame.index(around)].reshape(len(marks), len(_AROUND_M), 2).T
    return (hits <= passes).all(axis=0) & passes.any(axis=0) & ~at_drop(marks, cliffs)


def at_drop(marks: Array, cliffs: Array) -> Array:
    """Beside a cliff, or on the line between two. Marks keep the robot off an edge, so it feels only parts of one."""
    if not len(cliffs):
        return np.zeros(len(marks), bool)
    cliffs = cliffs[np.unique(np.floor(cliffs / SAME_CLIFF_M), axis=0, return_index=True)[1]]
    apart_m, nearest = cKDTree(cliffs).query(marks, range(1, min(len(cliffs), NEAREST_CLIFFS) + 1))
    near = cliffs[nearest]
    span_m = np.linalg.norm(near[:, :, None] - near[:, None], axis=-1)
    between = (apart_m[:, :, None] + apart_m[:, None] < span_m + DETOUR_M) & (span_m < EDGE_M)
    return (apart_m[:, 0] <= AT_DROP_M) | between.any(axis=(1, 2))


class Sights:
    """Turns sightings into named things, spills and clutter."""

    def __init__(self, floor_map: FloorMap) -> None:
        self.clutter: Array = np.empty((0, 2))  # to keep off
        self.kept_off: Array = np.empty(0, bool)  # which of the camera's marks those are
        self.photos: list[Sighting] = []  # the closest look at each place
        self.recent: deque[tuple[float, Detected]] = deque(maxlen=MAX_RECENT)  # things that were named, and when
        self.spills: list[Point] = []
        self.shown: dict[str, bool] = {}  # the names that the owner has shown, and whether each is dirt
        self._floor_map = floor_map
        self._votes: list[tuple[Point, int]] = []
        self._rivals: dict[str, Thing] = {}  # a thing seen somewhere other than where it is believed to be

    @property
    def likely_spills(self) -> Array:
        """Marked places that may be dirt of a kind the owner showed, but not yet surely enough to drive over."""
        points = np.reshape([point for point, votes in self._votes if votes < SPILL_VOTES], (-1, 2))
        return points[cKDTree(self.clutter).query(points)[0] < SAME_THING_M / 2]

    def take(self, news: list[News], marks: Array, now_s: float) -> None:
        for each in news:
            self._miss(each)
            for sighting in each.sightings:
                self._keep_photo(sighting)
                if sighting.name and not self.shown.get(sighting.name):
                    self._see(sighting.name, sighting.point, now_s)
                elif any(self.shown.values()):  # from aside, a spill often gets no name at all
                    self._see_spill(sighting.point, sighting.cosine >= SPILL_COSINE, now_s)
            for found in each.found:
                if found.believed and found.label not in LIVING:
                    self._see(found.label, found.point, now_s)
            named = [s for s in each.sightings if s.name and not self.shown.get(s.name)]
            self.recent += [(now_s, found) for found in each.found if found.believed and found.label not in LIVING]
            self.recent += [(now_s, Detected(str(s.name), s.point, s.cosine)) for s in named]
        self.kept_off = ~(
            self._of_dock(marks) | self._dismissed(marks) | (bool(self.spills) and self._of_spills(marks))
        )
        self.clutter = marks[self.kept_off]

    def _dismissed(self, marks: Array) -> Array:
        """The owner has said that nothing is there. That holds until the camera finds a thing of another kind."""
        floor_map, dismissed = self._floor_map, np.zeros(len(marks), bool)
        for _, x, y, reach_m in (each for each in floor_map.dismissed if each[3] <= SAME_CLOSE_M):
            others = (floor_map.locate(thing.place) for thing in floor_map.things.values() if thing.is_low)
            if all(math.dist(other, (x, y)) > reach_m for other in others):
                dismissed |= np.hypot(*(marks - (x, y)).T) < reach_m
        return dismissed

    def _of_dock(self, marks: Array) -> Array:
        """Its ramp and the foot of its wall look like things on the floor, and would bar it for good."""
        ahead_m, aside_m = self._floor_map.dock.inward(marks).T
        return self._floor_map.has_dock & (ahead_m > -RAMP_M) & (np.hypot(ahead_m, aside_m) < DOCK_M)

    def _of_spills(self, marks: Array) -> Array:
        """A spill is first seen by its near edge, so the marks joined to that are its own, up to a spill's size."""
        apart_m, joined = cKDTree(self.spills).query(marks)[0], np.zeros(len(marks), bool)
        for members in groups(marks):
            joined[members] = apart_m[members].min() < SAME_THING_M / 2
        return apart_m < np.where(joined, SPILL_M, SAME_THING_M)

    def _see(self, name: str, point: Point, now_s: float) -> None:
        floor_map = self._floor_map
        old, fresh = floor_map.things.get(name), Thing(name, floor_map.pin(point), now_s, UNSEEN_CHANCE, "seen")
        if (old and old.kind == "placed") or any(room.name == name for room in floor_map.rooms.all):
            return
        old = None if old and old.label else old  # what the owner has shown is surer
        options = (thing for thing in (old, self._rivals.get(name)) if thing)
        here = next((t for t in options if math.dist(floor_map.locate(t.place), point) < SAME_THING_M), fresh)
        seen = replace(here.sighted(True), seen_s=now_s)
        # One doubtful look is too little to move a thing to the other end of the home.
        (floor_map.things if not old or here is old or seen.chance >= min(old.chance, 0.9) else self._rivals)[name] = (
            seen
        )

    def _miss(self, news: News) -> None:
        """Out of view is not gone. Only plain floor where a thing should be counts against it."""
        for name, thing in self._floor_map.things.items() if len(news.plain) else ():
            if thing.kind == "seen" and not thing.label:
                point = self._floor_map.locate(thing.place)
                near = any(math.dist(sighting.point, point) < SAME_THING_M for sighting in news.sightings)
                if not near and np.hypot(*(news.plain - point).T).min() < IN_VIEW_M:
                    self._floor_map.things[name] = thing.sighted(False)

    def _see_spill(self, point: Point, clearly: bool, now_s: float) -> None:
        k = next((k for k, (other, _) in enumerate(self._votes) if math.dist(other, point) < SAME_THING_M), None)
        first, votes = self._votes.pop(k) if k is not None else (point, 0)
        self._votes.append((first, votes + clearly))
        if clearly and votes + 1 == SPILL_VOTES:
            self.spills.append(first)
            if number := self._floor_map.rooms.number_at(first):
                self._floor_map.dirt[number] = self._floor_map.dirt.get(number, RoomDirt()).at(now_s).spilled()

    def _keep_photo(self, sighting: Sighting) -> None:
        for k, old in enumerate(self.photos):
            if math.dist(old.point, sighting.point) < SAME_THING_M / 2:
                self.photos[k] = min(old, sighting, key=lambda each: abs(each.range_m - 0.4))
                return
        self.photos = [*self.photos[-MAX_PHOTOS:], sighting]
