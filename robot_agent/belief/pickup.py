"""How dirty a floor was, and how much of that a pass left, from the dirt sensor's readings along the way.

Paths overlap. Readings fall as more of the nozzle meets floor already swept, and how far they fall is the pickup.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import cKDTree

from robot_agent.geometry import Array

CELL_M = 0.02
RECENT_ROWS = 20  # the nozzle's own wake is no second pass
MIN_ROWS = 60
MIN_SWEPT_ROWS = 25
NEIGHBOURS = 20
_FRONT_RAD = np.arcsin(np.linspace(-0.85, 0.85, 7))


class Pickup(NamedTuple):
    """The dirt that a pass found and left."""

    found: float
    carpet_found: float = 0.0
    carpet_left: float | None = None  # as a share of that, if there was overlap enough to tell


def measure(readings: Array, swath_m: float) -> Pickup | None:
    """Rows of x, y, yaw, the reading, and whether on carpet."""
    if len(readings) < MIN_ROWS or not readings[:, 3].any():
        return None
    swept = _swept_share(readings[:, :3], swath_m / 2)
    fresh, carpet = swept < 0.15, readings[:, 4] > 0
    if fresh.sum() < MIN_ROWS / 2:
        return None
    found = float(readings[fresh, 3].mean())
    if (carpet & fresh).sum() < MIN_ROWS:
        return Pickup(found)
    if (carpet & (swept > 0.7)).sum() < MIN_SWEPT_ROWS:
        return Pickup(found, float(readings[carpet & fresh, 3].mean()))
    # Dirt varies across a room, so each reading is set against the fresh ones round it.
    firsts, seconds = readings[carpet & fresh], readings[carpet & ~fresh]
    around = firsts[cKDTree(firsts[:, :2]).query(seconds[:, :2], NEIGHBOURS)[1], 3].mean(axis=1)
    at_stake = around * swept[carpet & ~fresh]
    lifted = at_stake @ (around - seconds[:, 3]) / max(at_stake @ at_stake, 1e-9)
    return Pickup(found, float(firsts[:, 3].mean()), float(np.clip(1 - lifted, 0, 1)))


def last_on_carpet(readings: Array) -> Array:
    """The newest stretch of path that was all on carpet, backwards. Driving it again gives overlap enough."""
    rows = 2 * MIN_SWEPT_ROWS + RECENT_ROWS
    whole = np.flatnonzero(np.convolve(readings[:, 4] > 0, np.ones(rows), "valid") == rows)
    return readings[whole[-1] : whole[-1] + rows, :2][::-1] if len(whole) else np.empty((0, 2))


def path_m(readings: Array) -> float:
    """Less the jumps where the vacuum was off."""
    steps_m = np.hypot(*np.diff(readings[:, :2], axis=0).T) if len(readings) else np.empty(0)
    return float(steps_m[steps_m < 0.1].sum())


def _swept_share(poses: Array, reach_m: float) -> Array:
    cells = (poses[:, :2] - poses[:, :2].min(axis=0) + 2 * reach_m) / CELL_M
    first = np.full(np.ceil(cells.max(axis=0) + 2 * reach_m / CELL_M).astype(int)[::-1], len(poses), np.int32)
    for row in reversed(range(len(poses))):
        cv2.circle(first, np.rint(cells[row]).astype(int).tolist(), round(reach_m / CELL_M) - 1, row, -1)
    bearings = poses[:, 2:] + _FRONT_RAD
    u, v = (cells[:, axis, None] + reach_m / CELL_M * along(bearings) for axis, along in enumerate((np.cos, np.sin)))
    before = first[np.rint(v).astype(int), np.rint(u).astype(int)] < np.arange(len(poses))[:, None] - RECENT_ROWS
    return np.asarray(before.mean(axis=1))
