"""Draws run.png."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from robot_agent.belief.floormap import FloorMap
from robot_agent.geometry import Array
from robot_agent.motion.floor import Floor

Colour = tuple[int, int, int]
PAPER, INK, FLOOR = (244, 244, 246), (45, 49, 60), (255, 255, 255)
MISSED, SHUT_OFF, KEEP_OUT = (225, 45, 45), (205, 205, 210), (250, 200, 90)
PATH, TRANSIT, DOCK, CLIFF = (50, 85, 140), (150, 155, 165), (20, 140, 70), (150, 40, 170)
CLEANED, BORDER = (170, 210, 245), (120, 140, 165)
SIDE_PX, MIN_WIDTH_PX, HEADER_PX, FOOTER_PX = 1100, 900, 50, 44
OBSTACLE, PHOTO_PX = (255, 150, 40), 84
NAME_M = 0.3  # the height of a room's name, so that those of a large home stay apart
SMOOTHING = 2  # drawn this much larger, then shrunk


class Layers(NamedTuple):
    """Masks over the floor."""

    cleaned: Array
    missed: Array
    shut_off: Array


def draw(
    floor: Floor,
    floor_map: FloorMap,
    layers: Layers,
    title: str,
    path: Path,
    obstacles: list[tuple[dict[str, Any], Array]],
) -> None:
    grid = floor.grid
    cells = np.full((*grid.free.shape, 3), PAPER, np.uint8)
    cells[grid.free] = FLOOR
    cells[layers.cleaned] = CLEANED
    cells[(floor.labels > 0) & (ndimage.maximum_filter(floor.labels, 3) > floor.labels)] = BORDER
    cells[layers.shut_off], cells[layers.missed] = SHUT_OFF, MISSED
    cells[floor.forbidden & grid.free] = KEEP_OUT
    cells[cv2.dilate(grid.occupied.astype(np.uint8), np.ones((3, 3), np.uint8)) > grid.free] = INK

    left, bottom, width, height = cv2.boundingRect((grid.free | grid.occupied).astype(np.uint8))
    zoom = SIDE_PX / max(width, height)
    name_px = round(np.clip(NAME_M / floor.frame.cell_m * zoom, 11, 19))
    strip_px = PHOTO_PX + 30 if obstacles else 0
    page_px = (max(round(width * zoom) + 40, MIN_WIDTH_PX), round(height * zoom) + HEADER_PX + strip_px + FOOTER_PX)
    corner_px = np.array([(page_px[0] - width * zoom) / 2, HEADER_PX])
    plan = Image.fromarray(cells[bottom : bottom + height, left : left + width][::-1])
    step, (x_cells, y_cells) = 1 / (zoom * SMOOTHING), corner_px / zoom
    size, placing = (page_px[0] * SMOOTHING, page_px[1] * SMOOTHING), (step, 0, -x_cells, 0, step, -y_cells)
    page = plan.transform(size, Image.Transform.AFFINE, placing, Image.Resampling.BILINEAR, fillcolor=PAPER)
    pen = ImageDraw.Draw(page)

    def pixels(points: object) -> list[tuple[float, float]]:
        columns_rows = floor.frame.coordinates(np.reshape(np.asarray(points), (-1, 2))) + 0.5 - (left, bottom + height)
        return [(x, y) for x, y in ((columns_rows * (zoom, -zoom) + corner_px) * SMOOTHING).tolist()]

    def dot(at: tuple[float, float], radius_px: float, colour: Colour) -> None:
        r = radius_px * SMOOTHING
        pen.ellipse((at[0] - r, at[1] - r, at[0] + r, at[1] + r), colour)

    def write(at: tuple[float, float], text: str, size_px: int, anchor: str) -> None:
        font = ImageFont.load_default(size_px * SMOOTHING)
        pen.text(at, text, INK, font, anchor, stroke_width=2 * SMOOTHING, stroke_fill=PAPER)

    for stretch in np.split(floor.trail, np.flatnonzero(np.diff(floor.trail[:, 2])) + 1):
        if len(stretch) > 1:
            pen.line(pixels(stretch[:, :2]), PATH if stretch[0, 2] else TRANSIT, SMOOTHING + 1, "curve")
    for at in pixels(floor_map.graph.locate_all(floor_map.hazards.cliffs)[:, :2]):
        dot(at, 4, CLIFF)
    for number, (row, photo) in enumerate(obstacles, 1):
        [at] = pixels((row["x"], row["y"]))
        dot(at, 13, OBSTACLE)
        write(at, str(number), 14, "mm")
        x_px, y_px = 20 + (number - 1) * (PHOTO_PX + 10), page_px[1] - FOOTER_PX - strip_px + 6
        if x_px + PHOTO_PX < page_px[0]:
            enlarged = Image.fromarray(photo).resize((PHOTO_PX * SMOOTHING,) * 2, Image.Resampling.BICUBIC)
            page.paste(enlarged, (x_px * SMOOTHING, y_px * SMOOTHING))
            write((x_px * SMOOTHING, (y_px + PHOTO_PX + 11) * SMOOTHING), f"{number} {row['name'][:10]}", 13, "lm")
    dot(pixels(floor_map.dock.xy)[0], 9, DOCK)
    for room in floor_map.rooms.all:
        if room.area_m2 and (inside := floor.labels == room.number).any():
            write(pixels(floor.frame.points(_heart(inside)))[0], room.name, name_px, "mm")
    write((20 * SMOOTHING, HEADER_PX * SMOOTHING / 2), title, 20, "lm")
    legend = {"cleaned": CLEANED, "missed": MISSED, "out of reach": SHUT_OFF, "path": PATH}
    legend |= {"vacuum off": TRANSIT, "dock": DOCK, "cliff": CLIFF, "keep out": KEEP_OUT, "obstacle": OBSTACLE}
    x, y = 26.0 * SMOOTHING, (page_px[1] - FOOTER_PX / 2) * SMOOTHING
    for name, colour in legend.items():
        dot((x, y), 7, colour)
        write((x + 12 * SMOOTHING, y), name, 15, "lm")
        x += (7.2 * len(name) + 44) * SMOOTHING
    page.reduce(SMOOTHING).save(path)


def _heart(room: Array) -> Array:
    """The column and row, well inside the room, that is nearest to its middle."""
    depth = cv2.distanceTransform(room.view(np.uint8), cv2.DIST_L2, 3)
    deep = np.argwhere(depth >= 0.7 * depth.max())
    return deep[np.linalg.norm(deep - np.argwhere(room).mean(axis=0), axis=1).argmin(), ::-1]
