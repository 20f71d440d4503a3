"""The home as outlines and points in metres, for a page or a program to draw."""

import math
from datetime import datetime
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from typing_extensions import TypedDict

from robot_agent.belief.camera import groups
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.sights import SAME_THING_M
from robot_agent.geometry import Array
from robot_agent.gridmap import Frame
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, Metres, NotFoundError, operation
from robot_agent.perception import images
from robot_agent.perception.floorview import to_pixels
from robot_agent.store import shown

MAX_PATH_POINTS = 4000
MIN_PATCH_CELLS = 12
IN_VIEW_M = 3.0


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


class InView(TypedDict):
    """Each with its label, and its box as shares of the frame's width and height."""

    detections: list[dict[str, Any]]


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
    for room in floor_map.rooms.all if floor_map.explored else ():
        inside = cv2.morphologyEx((labels == room.number).astype(np.uint8), cv2.MORPH_CLOSE, square)
        shape = {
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


@operation(route="GET /home")
def home(context: Context) -> Plan:
    """Rooms, walls, things, keep-outs and the path, in metres."""
    now, profile = context.service.read_map(), context.service.view.profile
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


@operation(route="GET /camera.jpg")
def camera(context: Context) -> Download:
    """The camera's newest frame."""
    frame = context.service.view.image
    return _jpeg(b"" if frame is None else images.encode(frame))


@operation(route="GET /detections")
def detections(context: Context) -> InView:
    """Where the things and obstacles of the belief lie in the newest frame."""
    view = context.service.view
    if (frame := view.image) is None or (mount := view.profile.camera) is None or view.frame is None:
        return {"detections": []}
    now, found = context.service.read_map(), []
    floor_map, now_s = now.floor_map, now.situation.clock.timestamp()
    seen = [t for t in floor_map.things.values() if t.kind != "placed" and t.chance_at(now_s) > 0.5]
    named = [(t.name, np.array(floor_map.locate(t.place)), 0.4 if t.kind == "living" else 0.06) for t in seen]
    centres = (now.clutter[members].mean(axis=0) for members in groups(now.clutter))
    unknown = [c for c in centres if all(math.dist(c, point) > SAME_THING_M for _, point, _ in named)]
    for label, point, height_m in (*named, *(("obstacle", centre, 0.05) for centre in unknown)):
        if mount.x_m + 0.05 < (local := view.frame[1].inward(point))[0] < IN_VIEW_M:
            corners = [
                to_pixels(mount, frame.shape, np.add(local, (0, dy)), z) for dy, z in ((0.1, height_m), (-0.1, 0))
            ]
            low, high = np.clip(np.divide(corners, frame.shape[1::-1]), 0, 1)
            found += [{"label": label, "box": _rounded([*low, *(high - low)], 3)}] if (high > low).all() else []
    return {"detections": found}


@operation(route="GET /photo.jpg")
def photo(context: Context, x: Metres, y: Metres, name: str = "") -> Download:
    """Of what lies at a point, or else of the thing as it was shown."""
    now = context.service.read_map()
    if (thing := now.floor_map.things.get(name)) and (view := now.floor_map.views.get(thing.view)):
        return _jpeg(view.photo)
    nearest = min(now.photos, key=lambda each: math.dist(each.point, (x, y)), default=None)
    if nearest and math.dist(nearest.point, (x, y)) < 2 * SAME_THING_M:
        return _jpeg(images.encode(nearest.photo))
    return _jpeg(shown.photo(context.database, name))


def _jpeg(data: bytes) -> Download:
    if not data:
        raise NotFoundError("There is no such picture.")
    return Download(data, "image/jpeg")


def _outlines(frame: Frame, mask: Array, min_cells: int) -> list[Any]:
    """To be filled by the even-odd rule."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    kept = (cv2.approxPolyDP(c, 1.2, True)[:, 0] for c in contours if cv2.arcLength(c, True) >= min_cells)
    return [_rounded(frame.points(cells.astype(float))) for cells in kept]


def _rounded(values: Any, digits: int = 2) -> Any:
    return np.round(np.asarray(values, float), digits).tolist()
