"""The live map as a PNG, for Home Assistant."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robot_agent.geometry import Array, Pose
from robot_agent.runtime.picture import DOCK, FLOOR, INK, KEEP_OUT, PAPER, PATH
from robot_agent.runtime.plan import Plan

SIDE_PX, MARGIN_M = 900, 0.3
ROOMS = (
    (160, 205, 245), (170, 225, 185), (215, 195, 240), (150, 220, 220),
    (215, 225, 150), (245, 200, 215), (185, 195, 245), (225, 210, 180),
)  # fmt: skip


def draw_plan(plan: Plan, pose: Pose) -> bytes:
    corners = np.concatenate(plan["floor"])
    low, high = corners.min(axis=0) - MARGIN_M, corners.max(axis=0) + MARGIN_M
    px_per_m = SIDE_PX / (high - low).max()
    canvas = np.full((*np.ceil((high - low) * px_per_m).astype(int)[::-1], 3), PAPER, np.uint8)

    def pixels(points: Any) -> Array:
        return np.asarray(np.rint((np.array(points) - (low[0], high[1])) * (px_per_m, -px_per_m)), np.int32)

    areas = [(plan["floor"], FLOOR), *((r["outline"], ROOMS[r["number"] % len(ROOMS)]) for r in plan["rooms"])]
    for outlines, colour in [
        *areas,
        *((zone["outline"], KEEP_OUT) for zone in plan["keep_outs"]),
        (plan["walls"], INK),
    ]:
        cv2.fillPoly(canvas, [*map(pixels, outlines)], colour, cv2.LINE_AA)
    cv2.polylines(canvas, [pixels(part["points"]) for part in plan["path"]], False, PATH, 1, cv2.LINE_AA)
    for at, radius_m, colour in ((plan["dock"][:2], 0.12, DOCK), (pose.xy, plan["radius_m"], PATH)):
        cv2.circle(canvas, pixels(at).tolist(), max(round(radius_m * px_per_m), 6), colour, -1, cv2.LINE_AA)
    pen, font = ImageDraw.Draw(picture := Image.fromarray(canvas)), ImageFont.load_default(22)
    for room in plan["rooms"]:
        pen.text(tuple(pixels(room["at"]).tolist()), room["name"], INK, font, "mm", stroke_width=2, stroke_fill=PAPER)
    picture.save(data := io.BytesIO(), "PNG")
    return data.getvalue()
