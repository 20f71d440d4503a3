"""The home as outlines and points in metres, for a page or a program to draw."""

import math
from datetime import datetime
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from typing_extensions import TypedDict

from robot_agent.belief.camera import groups
from robot_agent.belief.catalogue import suggested_names
from robot_agent.belief.floormap import FloorMap
from robot_agent.body import RobotProfile
from robot_agent.geometry import Array
from robot_agent.gridmap import Frame
from robot_agent.runtime.view import MapView

MAX_PATH_POINTS = 4000
MIN_PATCH_CELLS = 12


class Plan(TypedDict, total=False):
    """A floor. Outlines are lists of points in metres, to be filled by the even-odd rule."""

    floor_id: int | None
    dock: list[float]
    floor: list[Any]
    walls: list[Any]
    rooms: list[dict[str, Any]]
    things: list[dict[str, Any]]
    keep_outs: list[dict[str, Any]]
    cliffs: list[list[float]]
    path: list[dict[str, Any]]  # the rest only for the floor that the robot is on
    obstacles: list[list[float]]
    radius_m: float
    swath_m: float


def plan(floor_map: FloorMap, now_s: float) -> Plan:
    """What is saved of a floor."""
    view: Plan = {"floor_id": floor_map.map_id, "dock": _rounded(floor_map.dock), "floor": [], "walls": [], "rooms": []}
    if not floor_map.graph.keyframes or not floor_map.occupancy.counts.size:
        return {**view, "things": [], "keep_outs": [], "cliffs": []}
    grid, home = floor_map.occupancy.grid(), floor_map.situation(datetime.fromtimestamp(now_s), 100)
    square = np.ones((3, 3), np.uint8)
    free = cv2.morphologyEx(grid.free.astype(np.uint8), cv2.MORPH_CLOSE, square)
    labels = floor_map.rooms.on(grid) if floor_map.explored else np.zeros_like(free)
    view["floor"] = _outlines(grid.frame, free, MIN_PATCH_CELLS)
    view["walls"] = _outlines(grid.frame, cv2.dilate(grid.occupied.astype(np.uint8), square[:2, :2]), 2)
    suggested = suggested_names(floor_map, home.objects)
    for room in floor_map.rooms.all if floor_map.explored else ():
        inside = cv2.morphologyEx((labels == room.number).astype(np.uint8), cv2.MORPH_CLOSE, square)
        shape = {
            "named": bool(room.given_name),
            "suggested_name": suggested.get(room.name, ""),
            "at": _rounded(floor_map.locate(room.anchor)),
            "outline": _outlines(grid.frame, inside, MIN_PATCH_CELLS),
        }
        view["rooms"].append({"number": room.number, "name": room.name, **home.rooms[room.name].model_dump(), **shape})
    view["things"] = [
        {
            "name": name,
            "room": room,
            "at": _rounded(floor_map.locate(floor_map.things[name].place)),
            "avoided": name in floor_map.avoided,
            "seen": floor_map.things[name].kind == "seen",
        }
        for name, room in home.objects.items()
        if name not in floor_map.areas
    ]
    view["keep_outs"] = [
        {"name": name, "outline": [_rounded([floor_map.locate(corner) for corner in corners])]}
        for name, corners in floor_map.areas.items()
        if name in floor_map.avoided
    ]
    return {**view, "cliffs": _rounded(floor_map.graph.locate_all(floor_map.hazards.cliffs)[:, :2])}


def live_plan(now: MapView, profile: RobotProfile) -> Plan:
    """With the path and the obstacles of the job under way, or the last."""
    trail, step = now.trail, max(2, math.ceil(len(now.trail) / MAX_PATH_POINTS))
    points = now.floor_map.graph.locate_all(trail)[:, :2] if len(trail) else np.empty((0, 2))
    turns = [0, *(np.flatnonzero(np.diff(trail[:, 4])) + 1).tolist(), len(trail)]
    path = [
        {"cleaning": bool(trail[start, 4]), "points": _rounded([*points[start:end:step], points[end - 1]])}
        for start, end in pairwise(turns)
        if end > start
    ]
    obstacles = [_rounded(now.clutter[members].mean(axis=0)) for members in groups(now.clutter)]
    saved = plan(now.floor_map, now.situation.clock.timestamp())
    return {**saved, "path": path, "obstacles": obstacles, "radius_m": profile.radius_m, "swath_m": profile.swath_m}


def _outlines(frame: Frame, mask: Array, min_cells: int) -> list[Any]:
    """To be filled by the even-odd rule."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    kept = (cv2.approxPolyDP(c, 1.2, True)[:, 0] for c in contours if cv2.arcLength(c, True) >= min_cells)
    return [_rounded(frame.points(cells.astype(float))) for cells in kept]


def _rounded(values: Any) -> Any:
    return np.round(np.asarray(values, float), 2).tolist()
