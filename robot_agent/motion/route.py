"""Shortest routes over the floor, keeping off walls where there is room."""

import heapq
import math

import numpy as np

from robot_agent.belief.routes import EDGE_GAP_M
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Point, as_complex, resample
from robot_agent.motion.floor import Floor

STEP_M = 0.025
COMFORT_GAP_M = 0.06
TIGHT_COST = 8.0


@compiled("i8[::1](b1[:,::1], f4[:,::1], f8, f8, i8, b1[:,::1], i8)")
def _search(
    reachable: Array, clear_m: Array, radius_m: float, tight_m: float, start: int, goals: Array, aim: int
) -> Array:
    """Cells from `start` to the cheapest goal. With `aim` set to the only goal, this is A*."""
    rows, columns = reachable.shape
    cost = np.full(rows * columns, np.inf, np.float32)
    previous = np.empty(rows * columns, np.int32)
    cost[start] = 0
    heap = [(0.0, 0.0, start)]
    while heap:
        _, so_far, cell = heapq.heappop(heap)
        if so_far > cost[cell] + 1e-2:
            continue
        row, column = divmod(cell, columns)
        if cell == aim or (aim < 0 and goals[row, column]):
            path = [cell]
            while path[-1] != start:
                path.append(previous[path[-1]])
            return np.array(path)[::-1].copy()
        for v in range(max(row - 1, 0), min(row + 2, rows)):
            for u in range(max(column - 1, 0), min(column + 2, columns)):
                if not reachable[v, u]:
                    continue
                gap_m = clear_m[v, u] - radius_m
                price = TIGHT_COST if gap_m < tight_m else 1.3 if gap_m < COMFORT_GAP_M else 1.0
                total = so_far + price * (1.0 if v == row or u == column else math.sqrt(2))
                if total < cost[v * columns + u] - 1e-2:
                    cost[v * columns + u], previous[v * columns + u] = total, cell
                    ahead = math.hypot(v - aim // columns, u - aim % columns) if aim >= 0 else 0.0
                    heapq.heappush(heap, (total + ahead, total, v * columns + u))
    return np.empty(0, np.int64)


@compiled("i8(b1[:,::1], c16, c16)")
def blocked_cells(open_cells: Array, a: complex, b: complex) -> int:
    """How many cells of the straight line between two points, each column + i row, are not open."""
    steps, count = int(abs(b - a)) + 1, 0
    for k in range(1, steps + 1):
        u, v = int(a.real + (b.real - a.real) * k / steps + 0.5), int(a.imag + (b.imag - a.imag) * k / steps + 0.5)
        count += not (0 <= v < open_cells.shape[0] and 0 <= u < open_cells.shape[1] and open_cells[v, u])
    return count


def route(floor: Floor, start: Point | Array, goal: Point | Array) -> Array | None:
    """Evenly spaced points from start to goal, or None if there is no way."""
    ends = np.array([start, goal])
    rows, columns = floor.frame.index(ends)
    if not blocked_cells(floor.roomy, *(columns + 1j * rows)):
        return resample(ends, STEP_M)
    first, last = (_snap(floor, row, column) for row, column in zip(rows, columns, strict=True))
    if first is None or last is None:
        return None
    path = _way(floor, first, floor.roomy, last)
    return None if path is None else resample(np.vstack([start, path[1:-1], goal]), STEP_M)


def route_to_nearest(floor: Floor, goals: Array) -> Array | None:
    start = int(np.ravel_multi_index(floor.frame.index(floor.start), floor.frame.shape))
    path = _way(floor, start, goals, -1)
    return None if path is None else resample(np.vstack([floor.start, path[1:]]), STEP_M)


def _snap(floor: Floor, row: int, column: int) -> int | None:
    low = np.maximum((row - 4, column - 4), 0)
    near = np.argwhere(floor.reachable[low[0] : row + 5, low[1] : column + 5]) + low
    if not len(near):
        return None
    return int(np.ravel_multi_index(near[np.hypot(*(near - (row, column)).T).argmin()], floor.frame.shape))


def _way(floor: Floor, start: int, goals: Array, aim: int) -> Array | None:
    """The corners of the cheapest way, pulled straight."""
    cells = _search(floor.reachable, floor.clear_m, floor.profile.radius_m, EDGE_GAP_M, start, goals, aim)
    if not len(cells):
        return None
    points = np.column_stack(np.divmod(cells, floor.frame.shape[1])[::-1]).astype(float)
    kept, line = [0], as_complex(points)[:, 0].tolist()
    for k in range(2, len(points)):
        if blocked_cells(floor.roomy, line[kept[-1]], line[k]):
            kept.append(k - 1)
    return floor.frame.points(points[[*kept, len(points) - 1]])
