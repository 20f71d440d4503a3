"""The rooms and things that the robot has been told to keep away from, as outlines on the map."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import BELIEVED_CHANCE
from robot_agent.geometry import Array, Point, Pose, resample

THING_RADIUS_M = 0.25
OUTLINE_STEP_M = 0.025
_RING = THING_RADIUS_M * np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, math.tau, 48, endpoint=False)])


class Avoided:
    """The keep-outs of one floor."""

    def __init__(self, floor_map: FloorMap) -> None:
        self._floor_map = floor_map
        self._labels: Array | None = None
        self._rims: dict[int, Array] = {}
        self.enclosing: list[Array | int] = []  # the zones that the robot is in: polygons, and rooms by number

    def outline(self, pose: Pose) -> Array:
        """A zone that the robot is in is left out, so that there is a way out of it, and goes into `enclosing`."""
        floor_map, parts, self.enclosing = self._floor_map, [np.empty((0, 2))], []
        parts += [guard + _RING for guard in floor_map.guards if pose.distance_m(guard) > THING_RADIUS_M]
        for zone in self.zones():
            if not self._holds(zone, pose.xy):
                parts.append(self._rim(zone) if isinstance(zone, int) else zone)
            elif not self._holds(zone, floor_map.dock.xy):  # the robot must be able to rest on its dock
                self.enclosing.append(zone)
        return np.concatenate(parts)

    def zones(self) -> Iterator[Array | int]:
        floor_map = self._floor_map
        for name in sorted(floor_map.kept_out | floor_map.barred):
            if name in floor_map.areas:
                corners = np.array([floor_map.locate(corner) for corner in floor_map.areas[name]])
                yield resample(np.vstack([corners, corners[:1]]), OUTLINE_STEP_M)
            elif things := [thing for thing in floor_map.things.values() if name in (thing.name, thing.label)]:
                yield from (floor_map.locate(t.place) + _RING for t in things if t.chance >= BELIEVED_CHANCE)
            elif (number := name.removeprefix("room ")).isdecimal():
                yield int(number)

    def _holds(self, zone: Array | int, point: Point) -> bool:
        if isinstance(zone, int):
            return self._floor_map.rooms.holds(zone, point)
        return bool(cv2.pointPolygonTest(zone.astype(np.float32), point, False) >= 0)

    def _rim(self, number: int) -> Array:
        rooms = self._floor_map.rooms
        if rooms.labels is not self._labels:
            self._labels, self._rims = rooms.labels, {}
        if number not in self._rims:
            inside = (rooms.labels == number).astype(np.uint8)
            # Walls need no outline, and one would keep the robot off their far side.
            beside = cv2.dilate(((rooms.labels > 0) & (inside == 0)).astype(np.uint8), np.ones((3, 3), np.uint8))
            self._rims[number] = rooms.frame.centres(inside & beside > 0)
        return self._rims[number]
