"""The rooms. Each is known by one anchored point, so its number and name outlast any one map."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from robot_agent.belief.slam.graph import Place, PoseGraph
from robot_agent.belief.splitter import grow, split_rooms
from robot_agent.geometry import Array, Point, Pose
from robot_agent.gridmap import Frame, GridMap

SNAP_M = 0.6  # an anchor under furniture counts for the floor this near
MIN_REACHABLE_M2 = 0.25
NEW_ROOM_SHARE = 0.2  # with given borders, an area is a room of its own if less of it was known


@dataclass(frozen=True)
class Room:
    """A room, known by a point in it."""

    number: int
    anchor: Place
    given_name: str | None = None
    area_m2: float = 0.0  # 0 until the robot has been able to get in
    merged: tuple[Place, ...] = ()  # the anchors of rooms that the owner has joined to it

    @property
    def name(self) -> str:
        return self.given_name or self.key

    @property
    def key(self) -> str:
        """What it is called whatever its name, as in `FloorMap.avoided`."""
        return f"room {self.number}"


@dataclass(frozen=True)
class Rooms:
    """Every room, and which cells each has."""

    all: tuple[Room, ...] = ()
    frame: Frame = field(default_factory=lambda: Frame(Pose(), 1.0, (1, 1)))
    labels: Array = field(default_factory=lambda: np.zeros((1, 1), np.int32))
    cuts: tuple[tuple[Place, Place], ...] = ()  # lines along which the owner has split a room
    highest: int = 0  # of the numbers ever given, since one that came back would bring its old name and rules
    given: bool = False  # the borders are the owner's, or came with an imported map, and are kept

    def with_names(self, names: Mapping[int, str | None]) -> "Rooms":
        """No two rooms get one name."""
        rooms: list[Room] = []
        for room in self.all:
            name = names.get(room.number, room.given_name)
            rooms.append(replace(room, given_name=None if any(other.name == name for other in rooms) else name))
        return replace(self, all=tuple(rooms))

    def name_at(self, point: Point) -> str | None:
        number = self.number_at(point)
        return next((room.name for room in self.all if room.number == number), None)

    def holds(self, number: int, point: Point) -> bool:
        """Unlike `number_at`, floor that is only near the room doesn't count."""
        return bool(self.labels[self.frame.cell(point)] == number)

    def named(self, name: str) -> Room:
        return next(room for room in self.all if room.name == name)

    def number_at(self, point: Point) -> int:
        """The room that the point is in, or 0."""
        return _label_near(self.frame, self.labels, point)[0]

    def on(self, grid: GridMap) -> Array:
        """The labels on a newer map, where newly seen floor goes to the nearest room."""
        return grow(self.frame.sample(self.labels, grid.frame) * grid.free, grid.free)

    def _areas(self, grid: GridMap) -> Array:
        found = split_rooms(grid) * grid.free
        if not self.given:
            return np.asarray(found)
        known = self.frame.sample(self.labels, grid.frame) > 0
        shares = np.bincount(found[known], minlength=found.max() + 1) / np.bincount(found.ravel()).clip(1)
        return np.where((shares < NEW_ROOM_SHARE)[found] & (found > 0), found + self.labels.max(), self.on(grid))

    def redrawn(
        self, grid: GridMap, reachable: Array, graph: PoseGraph, guarded: Collection[int] = (), afresh: bool = False
    ) -> "Rooms":
        """Split the map again. Known rooms keep their anchors, and areas without one become new rooms.

        No new room is carved from a `guarded` one, since it would escape the keep-out or the rule.
        With `afresh`, a room that the owner has done nothing with gives way where it shares its area.
        """
        frame, areas = grid.frame, self._areas(grid)
        for ends in self.cuts:
            areas = _cut(areas, frame.coordinates(np.array([graph.locate(end).xy for end in ends])))
        labels = np.zeros_like(areas)
        claims: dict[int, list[tuple[int, tuple[int, int]]]] = {}
        for room in self.all:
            for anchor in (room.anchor, *room.merged):
                area, cell = _label_near(frame, areas, graph.locate(anchor).xy)
                claims.setdefault(area, []).append((room.number, cell))
        spare = {r.number for r in self.all if afresh and not (r.given_name or r.merged or r.number in guarded)}
        for area, rivals in claims.items():
            claims[area] = [claim for claim in rivals if claim[0] not in spare] or rivals[: bool(area)]
        rooms = [room for room in self.all if any(room.number == n for rivals in claims.values() for n, _ in rivals)]
        before = self.frame.sample(self.labels, frame)
        highest = max((self.highest, *(room.number for room in self.all)))
        depth = cv2.distanceTransform(grid.free.astype(np.uint8), cv2.DIST_L2, 5) * reachable
        reachable_m2 = np.bincount(areas[reachable], minlength=areas.max() + 1) * frame.cell_m**2
        for area in range(1, areas.max() + 1):
            inside = areas == area
            if area not in claims and inside.any() and (old := int(np.bincount(before[inside]).argmax())) in guarded:
                labels[inside] = old
                continue
            if area not in claims:
                last_resort = not rooms and reachable_m2[area] == reachable_m2[1:].max()  # a home has a room
                if reachable_m2[area] < MIN_REACHABLE_M2 and not last_resort:
                    continue
                row, column = np.unravel_index((depth * inside).argmax(), inside.shape)
                anchor = graph.pin(Pose(*frame.points(np.array([column, row])).tolist()))
                rooms.append(Room(highest := highest + 1, anchor))
                claims[area] = [(rooms[-1].number, (int(row), int(column)))]
            for number, cell in claims[area]:
                labels[cell] = number
            labels += grow(labels * inside, inside) * (labels == 0)
        labels = grow(labels, grid.free)
        cells = np.bincount(labels.ravel(), minlength=highest + 1)
        sized = (
            replace(
                room,
                anchor=graph.pin(graph.locate(room.anchor)),
                area_m2=round(float(cells[room.number]) * frame.cell_m**2, 1) or room.area_m2,
            )
            for room in rooms
        )
        return Rooms(tuple(sized), frame, labels, self.cuts, highest, self.given)


def _cut(areas: Array, ends: Array) -> Array:
    """The area under the line's middle is parted along the line, drawn on to its walls."""
    column, row = np.clip(np.rint(ends.mean(axis=0)).astype(int), 0, np.subtract(areas.shape[::-1], 1))
    (du, dv), (rows, columns) = ends[1] - ends[0], np.indices(areas.shape)
    left = (rows - ends[0, 1]) * du > (columns - ends[0, 0]) * dv
    return np.where(left & (areas == areas[row, column]) & (areas > 0), areas.max() + 1, areas).astype(areas.dtype)


def _label_near(frame: Frame, labels: Array, point: Point) -> tuple[int, tuple[int, int]]:
    column, row = np.rint(frame.coordinates(np.array(point))).astype(int).tolist()
    if 0 <= row < frame.shape[0] and 0 <= column < frame.shape[1] and labels[row, column]:
        return int(labels[row, column]), (row, column)
    reach = int(SNAP_M / frame.cell_m)
    low = np.maximum((row - reach, column - reach), 0)
    near = np.argwhere(labels[low[0] : max(row + reach, 0), low[1] : max(column + reach, 0)]) + low
    if not len(near):
        return 0, (0, 0)
    row, column = near[np.hypot(*(near - (row, column)).T).argmin()].tolist()
    return int(labels[row, column]), (row, column)
