"""Pulls a cleaning path tight. A corner is moved, added or left out if the floor gained is worth the driving.

The compiled functions count in cells, and a point there is column + i row. `passes` has how often each cell is swept.
"""

import math
from itertools import pairwise

import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array, as_complex
from robot_agent.motion.floor import Floor
from robot_agent.motion.route import blocked_cells
from robot_agent.motion.strokes import Stroke, runs

WORTH_M2_PER_M = 0.015  # less than a stroke must gain, since nothing comes back for the crumbs left here
TURN_M_PER_RAD, CORNER_M = 0.02, 0.002  # what they cost, as metres of driving. They keep lines straight
SHORT_M = 0.005  # by which the nozzle is taken to fall short, as no path is driven exactly
ROUNDS = 40
DROP_SHARE, ADD_SHARE = 0.25, 0.15  # of the tries. The rest move a corner
MOVE_M = 0.035
LINK_M, LINK_M2_PER_M = 0.2, 0.03  # a line that is longer, and gains less, is only a way from one stroke to another
CLEAN = 1000  # passes, for floor that needs none


def tighten(floor: Floor, todo: Array, path: Stroke) -> tuple[Array, list[Stroke]]:
    """The new path's corners, and the stretches of it that sweep anything. Its ends stay where they are."""
    cell_m, rng = floor.frame.cell_m, np.random.default_rng(0)
    corners, pinned = as_complex(floor.frame.coordinates(path.corners)).ravel(), path.pinned
    if len(corners) < 2:
        return path.corners, []
    passes, reach = np.where(todo, 0, CLEAN).astype(np.int16), (floor.profile.swath_m / 2 - SHORT_M) / cell_m
    for a, b in pairwise(corners.tolist()):
        _sweep(passes, a, b, reach, 1)
    prices = (WORTH_M2_PER_M / cell_m, TURN_M_PER_RAD / cell_m, CORNER_M / cell_m)
    for _ in range(ROUNDS):
        count = len(corners)
        shifts = as_complex(rng.normal(0, MOVE_M / cell_m, (count, 2))).ravel() * rng.uniform(0.2, 1.5, count)
        new, new_pinned = np.empty(2 * count, complex), np.empty(2 * count, bool)
        count = _round(passes, floor.roomy, corners, pinned, new, new_pinned, rng.random(count), shifts, reach, prices)
        corners, pinned = new[:count], new_pinned[:count]
    lengths_m = np.abs(np.diff(corners)) * cell_m
    needed = np.ones(len(lengths_m), bool)
    for k in np.argsort(-lengths_m)[: (lengths_m > LINK_M).sum()].tolist():
        lost_m2 = -_sweep(passes, corners[k], corners[k + 1], reach, -1) * cell_m**2
        needed[k] = lost_m2 > LINK_M2_PER_M * lengths_m[k]
        if needed[k]:
            _sweep(passes, corners[k], corners[k + 1], reach, 1)
    tight = Stroke(floor.frame.points(corners[:, None].view(float)), pinned)
    return tight.corners, [tight.part(slice(first, end + 1)) for first, end in runs(needed)]


@compiled("i8(i2[:,::1], c16, c16, f8, i8)", fastmath=True)
def _sweep(passes: Array, a: complex, b: complex, reach: float, change: int) -> int:
    """Adds `change` to the cells within reach of a line. Returns how many more have been passed over than before."""
    gained, dx, dy = 0, b.real - a.real, b.imag - a.imag
    length = math.sqrt(dx * dx + dy * dy) + 1e-9
    c, s = dx / length + 1e-7, dy / length + 1e-7
    low, high = math.ceil(a.imag + min(dy, 0.0) - reach), math.floor(a.imag + max(dy, 0.0) + reach)
    for row in range(max(low, 0), min(high + 1, passes.shape[0])):
        # Where this row crosses the strip beside the line, and then the discs at its ends.
        y = row - a.imag
        back, front, right, left = -y * s / c, (length - y * s) / c, (y * c - reach) / s, (y * c + reach) / s
        first, last = max(min(back, front), min(right, left)), min(max(back, front), max(right, left))
        if first > last:
            first, last = 1e6, -1e6
        for end in range(2):
            square = reach * reach - (y - end * dy) * (y - end * dy)
            if square >= 0:
                first, last = min(first, end * dx - math.sqrt(square)), max(last, end * dx + math.sqrt(square))
        for column in range(max(math.ceil(a.real + first), 0), min(math.floor(a.real + last) + 1, passes.shape[1])):
            gained += (passes[row, column] == 0) - (passes[row, column] == -change)
            passes[row, column] += change
    return gained


@compiled("f8(c16[::1], f8)", fastmath=True)
def _effort(corners: Array, turn: float) -> float:
    """The length of a path, with that much more for each radian that it turns."""
    total = 0.0
    for k in range(1, len(corners) - 1):
        bend = (corners[k + 1] - corners[k]) * (corners[k] - corners[k - 1]).conjugate()
        total += abs(corners[k + 1] - corners[k]) + turn * abs(math.atan2(bend.imag, bend.real))
    return total


@compiled("i8(i2[:,::1], c16, c16, c16, f8, i8)")
def _bend(passes: Array, a: complex, b: complex, c: complex, reach: float, change: int) -> int:
    return _sweep(passes, a, b, reach, change) + _sweep(passes, b, c, reach, change)


@compiled("b1(i2[:,::1], b1[:,::1], c16[::1], c16, f8, UniTuple(f8, 3), i8)")
def _move(
    passes: Array, drivable: Array, five: Array, to: complex, reach: float, prices: tuple[float, ...], added: int
) -> bool:
    """Moves the middle one of five corners, if the cells gained are worth the effort."""
    (worth, turn, corner), a, b, c = prices, five[1], five[2], five[3]
    if blocked_cells(drivable, a, to) or blocked_cells(drivable, to, c):
        return False
    before = _effort(five, turn)
    five[2] = to
    least = worth * (_effort(five, turn) - before + added * corner)
    gained = _bend(passes, a, to, c, reach, 1)
    if gained > least:
        if gained + _bend(passes, a, b, c, reach, -1) > least:
            return True
        _bend(passes, a, b, c, reach, 1)
    _bend(passes, a, to, c, reach, -1)
    return False


@compiled("i8(i2[:,::1], b1[:,::1], c16[::1], b1[::1], c16[::1], b1[::1], f8[::1], c16[::1], f8, UniTuple(f8, 3))")
def _round(
    passes: Array, drivable: Array, old: Array, old_pinned: Array, new: Array, new_pinned: Array, draws: Array,
    shifts: Array, reach: float, prices: tuple[float, ...],
) -> int:  # fmt: skip
    """Tries one change at each corner of `old`, and writes the path to `new`. Returns its number of corners."""
    count, five = 1, np.empty(5, np.complex128)
    new[0], new_pinned[0] = old[0], old_pinned[0]
    for k in range(1, len(old) - 1):
        five[0], five[1], five[2] = new[max(count - 2, 0)], new[count - 1], old[k]
        five[3], five[4] = old[k + 1], old[min(k + 2, len(old) - 1)]
        if draws[k] < DROP_SHARE:  # a corner that lies on the line between its neighbours is none
            if _move(passes, drivable, five, (five[1] + five[3]) * 0.5, reach, prices, -1):
                continue
        elif draws[k] < 1 - ADD_SHARE:
            if not old_pinned[k] and _move(passes, drivable, five, old[k] + shifts[k], reach, prices, 0):
                old[k] = five[2]
        elif not (old_pinned[k] and new_pinned[count - 1]):
            five[2], five[3], five[4] = (five[1] + old[k]) * 0.5, old[k], old[k + 1]
            if _move(passes, drivable, five, five[2] + shifts[k], reach, prices, 1):
                new[count], new_pinned[count], count = five[2], False, count + 1
        new[count], new_pinned[count], count = old[k], old_pinned[k], count + 1
    new[count], new_pinned[count] = old[-1], old_pinned[-1]
    return count + 1
