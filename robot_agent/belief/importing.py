"""Makes a floor of a map from elsewhere, in that map's frame."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.slam.synthetic import graph_of
from robot_agent.body import RobotProfile
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Point, Pose
from robot_agent.gridmap import GridMap, HomeMap
from robot_agent.names import check_name

MAX_FLOOR_M2 = 2000
DOCK_GAP_M = 0.03
MAX_OPEN_M = 0.5
_FINER = 4  # a mask is outlined at this many points to a cell


def floor_of(home: HomeMap, dock: Pose | None, profile: RobotProfile) -> FloorMap:
    if (floor_m2 := home.grid.free.sum() * home.grid.frame.cell_m**2) > MAX_FLOOR_M2:
        raise InputError(f"The map has {floor_m2:,.0f} m² of floor, and the limit is {MAX_FLOOR_M2:,}. Crop it.")
    if not (graph := graph_of(home.grid)).keyframes:
        raise InputError("The map has no floor with walls round it. Check its resolution, negate and free_thresh.")
    (occupancy := Occupancy()).fill_in(home.grid)
    grid = occupancy.grid()
    clear_m = cv2.distanceTransform(grid.free.astype(np.uint8), cv2.DIST_L2, 5) * grid.frame.cell_m
    parts = cv2.connectedComponents((clear_m >= min(profile.radius_m, clear_m.max())).astype(np.uint8))[1]
    reachable = parts == np.bincount(parts.ravel())[1:].argmax() + 1
    if dock and not grid.free[grid.frame.cell(dock.xy)]:
        raise InputError(
            f"The dock at ({dock.x:g}, {dock.y:g}) isn't on free floor. Give where the docked robot stands."
        )
    dock = dock or (home.charger and _docked_at(home.charger, grid, clear_m, profile.radius_m))
    floor_map = FloorMap(dock or graph.pose(0), explored=True, has_dock=bool(dock), graph=graph, occupancy=occupancy)
    floor_map.unvisited = True
    given = Rooms() if home.labels is None else Rooms(frame=home.grid.frame, labels=home.labels, given=True)
    # Rooms behind a door that was shut have their names too.
    rooms = given.redrawn(grid, reachable if home.labels is None else grid.free, graph)
    if home.labels is not None:
        numbers = {room.number: home.labels[home.grid.frame.cell(graph.locate(room.anchor).xy)] for room in rooms.all}
        names = {room: check_name(name) for room, k in numbers.items() if k and (name := home.names[k - 1])}
        rooms = rooms.with_names(names)
    floor_map.rooms = rooms
    for corners in home.keep_outs:
        if dock and cv2.pointPolygonTest(corners.astype(np.float32), dock.xy, True) > -profile.radius_m:
            raise InputError("A keep-out covers the dock. Clear the mask there, or check its origin.")
        floor_map.add_keep_out([(x, y) for x, y in corners.tolist()])
    return floor_map


def is_finished(grid: GridMap) -> bool:
    """Whether little of the floor's edge lies open to unknown space."""
    square = np.ones((3, 3), np.uint8)
    edge = (cv2.dilate(grid.free.astype(np.uint8), square) > 0) & ~grid.free
    walled = cv2.dilate(grid.occupied.astype(np.uint8), square, iterations=2) > 0
    return bool((edge & ~walled).sum() * grid.frame.cell_m < MAX_OPEN_M)


def with_mask(home: HomeMap, mask: GridMap) -> HomeMap:
    """With the mask's black cells as keep-outs."""
    outlines = [mask.frame.points(outline) for outline in _outlines(mask.occupied.astype(np.uint8))]
    return replace(home, keep_outs=[*home.keep_outs, *outlines])


def _outlines(cells: Array) -> Iterator[Array]:
    """In columns and rows. A keep-out can't have a hole, so a patch with one is cut in two there."""
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(cells)
    for part in range(1, count):
        x, y, columns, rows = boxes[part, :4]
        patch = (parts[y : y + rows, x : x + columns] == part).astype(np.uint8)
        contours, family = cv2.findContours(patch, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        if holes := [contour for contour, links in zip(contours, family[0], strict=True) if links[3] >= 0]:
            row = int(holes[0][:, 0, 1].min()) + 1
            yield from (outline + np.array((x, y)) for outline in _outlines(patch[:row]))
            yield from (outline + np.array((x, y + row)) for outline in _outlines(patch[row:]))
        else:
            fine = cv2.resize(patch, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_NEAREST)
            [outline], _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            simple = cv2.approxPolyDP(outline, _FINER / 3, True)[:, 0]
            yield (simple + 0.5) / _FINER - 0.5 + (x, y)


def _docked_at(charger: Point, grid: GridMap, clear_m: Array, radius_m: float) -> Pose | None:
    """The nearest place where the robot has room, facing the nearest wall."""
    if not len(places := grid.frame.centres(clear_m >= radius_m + DOCK_GAP_M)):
        return None
    place, solid = places[np.hypot(*(places - charger).T).argmin()], grid.frame.centres(~grid.free)
    apart_m = np.hypot(*(solid - place).T)
    east, north = solid[apart_m < apart_m.min() + DOCK_GAP_M].mean(axis=0) - place
    return Pose(float(place[0]), float(place[1]), math.atan2(north, east))
