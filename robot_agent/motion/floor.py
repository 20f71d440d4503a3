"""A still picture of the belief for planning on: where the robot fits, and where it can get to."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from robot_agent.belief.home import Belief
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.routes import EDGE_GAP_M
from robot_agent.belief.sights import at_drop
from robot_agent.belief.trail import erase
from robot_agent.body import RobotProfile
from robot_agent.geometry import Array, Point
from robot_agent.gridmap import Frame, GridMap
from robot_agent.safety import zones
from robot_agent.safety.filter import LIVING_GAP_M
from robot_agent.safety.records import NOWHERE

SQUEEZE_GAP_M = 0.004  # the grid is too coarse to rule out a gap like this, so the scan decides
CLIFF_MARGIN_M = 0.03
CLUTTER_MARGIN_M = 0.04
MARGINS_M = (CLIFF_MARGIN_M, 0.0, CLUTTER_MARGIN_M, zones.MARGIN_M + 0.01, LIVING_GAP_M + 0.02)  # as in Surroundings
BLOCKED_RADIUS_M = 0.07


def distance_m(frame: Frame, to: Array) -> Array:
    """From every cell to the nearest cell of the mask."""
    cells = cv2.distanceTransform((~to).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.multiply(cells, frame.cell_m, out=cells)


@dataclass(frozen=True)
class Floor:
    """The grids that planners work on."""

    profile: RobotProfile
    grid: GridMap
    start: Point
    clear_m: Array  # from each cell to the nearest thing that the body must keep off
    reachable: Array  # by the robot's centre
    forbidden: Array
    rooms: Rooms
    trail: Array  # rows of x, y, cleaning
    living: Array = field(default_factory=lambda: NOWHERE)  # the outlines of those who are being given way to

    @property
    def frame(self) -> Frame:
        return self.grid.frame

    @cached_property
    def labels(self) -> Array:
        return self.rooms.on(self.grid)

    @cached_property
    def roomy(self) -> Array:
        """Where the centre can be with the usual gap to spare."""
        return self.reachable & (self.clear_m >= self.profile.radius_m + EDGE_GAP_M)

    @cached_property
    def sweepable(self) -> Array:
        return self.grid.free & (distance_m(self.frame, self.roomy) <= self.profile.swath_m / 2 - 0.005)

    def unswept(self, region: Array, since: int) -> Array:
        """The region's sweepable floor that the vacuum has not passed over since that row of the trail."""
        todo, trail = region & self.sweepable, self.trail[since:]
        erase(todo, self.frame, trail[trail[:, 2] > 0, :2], self.profile.swath_m / 2)
        return todo

    def nearest(self, point: Point, among: Array) -> Point:
        cells = self.frame.centres(among)
        x, y = cells[np.hypot(*(cells - point).T).argmin()].tolist()
        return x, y

    def disc(self, centre: Point, radius_m: float) -> Array:
        outside = np.ones(self.frame.shape, bool)
        erase(outside, self.frame, np.array([centre]), radius_m)
        return ~outside

    def polygon(self, corners: Array) -> Array:
        cells = np.rint(self.frame.coordinates(corners)).astype(np.int32)
        return np.asarray(cv2.fillPoly(np.zeros(self.frame.shape, np.uint8), [cells], 1) > 0)


class Survey:
    """Copies what it needs during the tick. `floor` does the slow part, and may run in a thread."""

    def __init__(
        self, belief: Belief, profile: RobotProfile, keep_out: zones.KeepOut, blocked: list[Point], give_way: bool
    ) -> None:
        self._profile, self._keep_out, self._blocked = profile, keep_out, np.reshape(blocked, (-1, 2))
        self._occupancy = belief.floor_map.occupancy.copy()
        # People and pets move on, so they count only once the robot has waited for one in vain.
        self.around = belief.around if give_way else belief.around._replace(living=NOWHERE)
        self._trail, self._start = belief.trail.rows(), belief.pose.xy
        self.rooms, self._play_m = belief.floor_map.rooms, belief.calibrator.wheels.play_m
        self.graph = copy.copy(belief.floor_map.graph)

    def floor(self, *without: str) -> Floor:
        """`without` names fields of `Surroundings` to leave out."""
        raw, radius_m = self._occupancy.grid(), self._profile.radius_m
        frame = raw.frame
        # Far from the robot, single cells fall between beams.
        free = cv2.morphologyEx(raw.free.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
        trail = np.column_stack([self.graph.locate_all(self._trail)[:, :2], self._trail[:, 4]])
        unseen = ~free
        erase(unseen, frame, np.array([self._start]), radius_m + 0.05)
        grid = GridMap(frame, ~unseen & ~raw.occupied, raw.occupied)
        passable = grid.free.copy()
        around = self.around
        if without:  # the camera marks a stair edge too, and those marks go with the cliffs
            edge = at_drop(around.clutter, around.cliffs)
            around = around._replace(
                cliffs=np.vstack([around.cliffs, around.clutter[edge]]), clutter=around.clutter[~edge]
            )
            around = around._replace(**dict.fromkeys(without, NOWHERE))
        for points, margin_m in zip(around, MARGINS_M, strict=True):
            erase(passable, frame, points, margin_m)
            passable[frame.index(points)] = False
        clear_m = distance_m(frame, ~passable)
        forbidden = self._keep_out.on(frame)
        if forbidden.any():
            clear_m = np.minimum(clear_m, distance_m(frame, forbidden) - zones.MARGIN_M)

        fits = clear_m >= radius_m + SQUEEZE_GAP_M + self._play_m
        erase(fits, frame, self._blocked, BLOCKED_RADIUS_M)
        # Where the robot has been it fits, so a coarse grid never shuts it in.
        undriven = np.ones(frame.shape, bool)
        erase(undriven, frame, trail[:, :2], 1.2 * frame.cell_m)
        fits |= ~undriven & (clear_m >= radius_m - 1.5 * frame.cell_m)
        away = np.ones(frame.shape, bool)
        start = frame.cell(self._start)
        # A margin may have closed in on the robot, which must still be able to leave.
        erase(away, frame, np.array([self._start]), 0.1 + max(radius_m - float(clear_m[start]), 0))
        fits |= ~away & (clear_m >= min(clear_m[start], radius_m))
        _, parts = cv2.connectedComponents(fits.astype(np.uint8))
        reachable = parts == parts[start]
        return Floor(self._profile, grid, self._start, clear_m, reachable, forbidden, self.rooms, trail, around.living)
