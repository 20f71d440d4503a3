"""Finds doorways: short straight gaps between walls, with the floor opening out on both sides."""

import math

import cv2
import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array

MIN_DOOR_M = 0.3
MAX_DOOR_M = 4.5
WIDE_M = 1.3  # a wider gap must lie in line with a wall, unlike one between two corners of furniture
IN_LINE_M, THICK_M = 0.3, 0.45
MAX_DEPTH_M = 1.2  # through the wall, and past what stands beside the door
OPENS_BY = 1.2  # on both sides, the floor gets this many times as wide as the door
OPENS_WIDE_BY = 2.4  # and on one side this many, unlike a corridor past a plant pot
BEYOND_M = 0.3
DIRECTIONS = 60


def shut_doors(floor: Array, passes: Array, cell_m: float) -> Array:
    """The floor with a line across each door. `passes` has the column and row of every narrow place."""
    floor = floor.astype(np.uint8)
    gaps = [gap for gap in (_shortest_gap(floor, x, y) for x, y in passes.tolist()) if gap[3] * cell_m <= MAX_DOOR_M]
    depths = np.array([_depth(floor, *gap, cell_m) for gap in gaps])
    # Between two open doors a corridor looks like a door too, so the plainest are shut first and the rest judged again.
    for k in np.argsort(depths + [gap[3] / 100 for gap in gaps], kind="stable")[: np.isfinite(depths).sum()]:
        x, y, angle, length = gaps[k]
        if length * cell_m >= MIN_DOOR_M and math.isfinite(_depth(floor, x, y, angle, length, cell_m)):
            half = np.array([math.cos(angle), math.sin(angle)]) * (length / 2 + 0.5)
            cv2.line(floor, *(np.rint((x, y) + side * half).astype(int).tolist() for side in (-1, 1)), 0, 1, cv2.LINE_4)
    return floor > 0


@compiled("f8(u1[:,::1], f8, f8, f8)")
def _reach(floor: Array, x: float, y: float, angle: float) -> float:
    """Cells to the first wall. The floor has a wall all round it."""
    dx, dy, reach = math.cos(angle), math.sin(angle), 0.0
    while floor[round(y + reach * dy), round(x + reach * dx)]:
        reach += 0.5
    return reach


@compiled("UniTuple(f8, 4)(u1[:,::1], f8, f8)")
def _shortest_gap(floor: Array, x: float, y: float) -> tuple[float, float, float, float]:
    """The middle, direction and length of the shortest line from wall to wall through the cell."""
    best = (x, y, 0.0, np.inf)
    for k in range(DIRECTIONS):
        angle = math.pi * k / DIRECTIONS
        ahead, behind = _reach(floor, x, y, angle), _reach(floor, x, y, angle + math.pi)
        if ahead + behind < best[3]:
            shift = (ahead - behind) / 2
            best = (x + shift * math.cos(angle), y + shift * math.sin(angle), angle, ahead + behind)
    return best


@compiled("b1(u1[:,::1], f8, f8, f8, f8, f8)")
def _in_line_with_wall(floor: Array, x: float, y: float, angle: float, length: float, cell_m: float) -> bool:
    """Whether the gap's line runs on into something thin, at either end."""
    dx, dy = math.cos(angle), math.sin(angle)
    for end in (-1, 1):
        along, solid = end * (length / 2 + IN_LINE_M / cell_m), 0
        for across in range(-round(THICK_M / cell_m), round(THICK_M / cell_m) + 1):
            u, v = round(x + along * dx - across * dy), round(y + along * dy + across * dx)
            solid += not (0 <= v < floor.shape[0] and 0 <= u < floor.shape[1] and floor[v, u])
        if 0 < solid * cell_m <= THICK_M:
            return True
    return False


@compiled("f8(u1[:,::1], f8, f8, f8, f8, f8)")
def _depth(floor: Array, x: float, y: float, angle: float, length: float, cell_m: float) -> float:
    """How far the gap runs before the floor has opened out on both sides. Infinite if it is no door."""
    if length * cell_m > WIDE_M and not _in_line_with_wall(floor, x, y, angle, length, cell_m):
        return np.inf
    depth, widest = 0.0, 0.0
    for side in (-1, 1):
        opened = np.inf
        for step in range(1, int(MAX_DEPTH_M / cell_m)):
            u, v = x - side * step * math.sin(angle), y + side * step * math.cos(angle)
            if not floor[round(v), round(u)]:
                if step < opened + BEYOND_M / cell_m:
                    return np.inf
                break
            width = _reach(floor, u, v, angle) + _reach(floor, u, v, angle + math.pi)
            widest = max(widest, width)
            if width >= OPENS_BY * length:
                opened = min(opened, step)
        depth += opened
    return depth if depth * cell_m <= MAX_DEPTH_M and widest >= OPENS_WIDE_BY * length else np.inf
