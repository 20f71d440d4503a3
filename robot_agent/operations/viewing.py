"""What a page shows of the served robot: its map, its camera and its photos."""

import math
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from robot_agent.belief.camera import groups
from robot_agent.belief.sights import SAME_THING_M
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, Metres, NotFoundError, operation
from robot_agent.perception import images
from robot_agent.perception.floorview import to_pixels
from robot_agent.runtime.plan import Plan, live_plan
from robot_agent.store import shown

IN_VIEW_M = 3.0


class InView(TypedDict):
    """Each with its label, and its box as shares of the frame's width and height."""

    detections: list[dict[str, Any]]


@operation(route="GET /home")
def home(context: Context) -> Plan:
    """Rooms, walls, things, keep-outs and the path, in metres."""
    return live_plan(context.service.read_map(), context.service.view.profile)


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
            found += (
                [{"label": label, "box": np.round([*low, *(high - low)], 3).tolist()}] if (high > low).all() else []
            )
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
