"""Rough driving distances between named places, for predictions."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from robot_agent.geometry import Array, Point, Pose
from robot_agent.gridmap import GridMap
from robot_agent.steps import MapPoint

if TYPE_CHECKING:  # it loads the compiled SLAM
    from robot_agent.belief.rooms import Rooms

EDGE_GAP_M = 0.024  # between the body and a wall that it follows
UNDOCK_M = 0.2  # that the robot backs off its dock
EVERY = 4  # cells of the map to one of this grid
DOCK = ""  # its name among the places


class Routes:
    """The distances from a place are worked out when they are first needed."""

    def __init__(self, grid: GridMap, rooms: "Rooms", places: dict[str, Point], dock: Pose, radius_m: float) -> None:
        self.dock = dock
        self._grid, self._rooms, self._places, self._radius_m = grid, rooms, places | {DOCK: dock.xy}, radius_m
        self._from: dict[str, dict[str, float]] = {}

    def metres(self, start: str, end: str) -> float | None:
        """None for a place that is not on the map."""
        if isinstance(start, MapPoint) or isinstance(end, MapPoint):
            # There are too many points to search from each, so the way goes by the nearest places that have names.
            ends = [self._nearest(name.xy) if isinstance(name, MapPoint) else name for name in (start, end)]
            first, last = self.point_of(start), self.point_of(end)
            if not (first and last) or self.room_at(first) == self.room_at(last):
                return math.dist(first, last) if first and last else None
            return max(self.metres(*ends) or 0.0, math.dist(first, last))
        if start not in self._places or end not in self._places:
            return None
        if start not in self._from:
            self._from[start] = self._search(start)
        metres = self._from[start][end]
        return metres if math.isfinite(metres) else math.dist(self._places[start], self._places[end])

    def point_of(self, place: str) -> Point | None:
        return place.xy if isinstance(place, MapPoint) else self._places.get(place)

    def room_at(self, point: Point) -> str | None:
        return self._rooms.name_at(point)

    def clearance_m(self, pose: Pose, most_m: float) -> float:
        """How far the body could go straight ahead."""
        along_m = np.arange(0, most_m, self._grid.frame.cell_m)
        cells = self._grid.frame.index(pose.outward(np.column_stack([along_m, 0 * along_m])))
        clear_m = self._clear_m[cells]
        blocked = (clear_m < min(self._radius_m, clear_m[0])) | (~self._grid.free[cells] & (along_m > self._radius_m))
        return float(along_m[max(int(blocked.argmax()) - 1, 0)]) if blocked.any() else most_m

    def edges_m(self, name: str) -> float:
        """The length of the way along a room's walls and furniture."""
        frame, fits = (
            self._grid.frame,
            (self._grid.free & (self._clear_m >= self._radius_m + EDGE_GAP_M)).view(np.uint8),
        )
        metres = 0.0
        for contour in cv2.findContours(fits, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            numbers = self._rooms.labels[self._rooms.frame.index(frame.points(contour[:, 0]))]
            inside = np.isin(numbers, [room.number for room in self._rooms.all if room.name == name])
            metres += cv2.arcLength(cv2.approxPolyDP(contour, 1.5, True), True) * frame.cell_m * inside.mean()
        return metres

    @cached_property
    def _clear_m(self) -> Array:
        return cv2.distanceTransform((~self._grid.occupied).view(np.uint8), cv2.DIST_L2, 3) * self._grid.frame.cell_m

    def _nearest(self, point: Point) -> str:
        room = self.room_at(point)
        return min(self._places, key=lambda k: (self.room_at(at := self._places[k]) != room, math.dist(at, point)))

    def _search(self, start: str) -> dict[str, float]:
        from scipy.sparse.csgraph import dijkstra  # slow to import, and a situation file needs none of it
        from scipy.spatial import cKDTree

        grid = self._grid
        cells = np.argwhere((grid.free & (self._clear_m >= 0.8 * self._radius_m))[::EVERY, ::EVERY])
        if not len(cells):
            return dict.fromkeys(self._places, math.inf)
        tree = cKDTree(grid.frame.points(EVERY * cells[:, ::-1]))
        nodes: Array = tree.query(list(self._places.values()))[1]
        steps = tree.sparse_distance_matrix(tree, 2.3 * EVERY * grid.frame.cell_m, output_type="coo_matrix")
        metres = dijkstra(steps, indices=nodes[list(self._places).index(start)])
        return dict(zip(self._places, metres[nodes].tolist(), strict=True))
