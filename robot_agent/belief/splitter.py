"""Splits a map into rooms: at its doorways, and at passages much narrower than the floor at both ends."""

import cv2
import numpy as np

from robot_agent.belief.doors import shut_doors
from robot_agent.compiled import compiled
from robot_agent.geometry import Array
from robot_agent.gridmap import GridMap

CELL_M = 0.05
FURNITURE_M = 1.0  # a free-standing obstacle shorter than this is no wall
MAX_NECK_M = 2.6
NECK_SHARE = 0.65  # of the narrower side's width
MIN_ROOM_M2 = 1.2
NOOK_DEPTH_M = 1.1  # a room has this much more floor for each metre of its opening
MIN_CUPBOARD_M, MAX_CUPBOARD_M2 = 0.4, 5.0


def split_rooms(grid: GridMap) -> Array:
    """A room number for each cell of floor or furniture, largest room first, or 0."""
    if not grid.free.any():
        return np.zeros(grid.free.shape, np.int32)
    zoom = min(1.0, grid.frame.cell_m / CELL_M)
    size = [max(1, round(cells * zoom)) for cells in grid.free.shape[::-1]]
    cell_m = grid.frame.cell_m / zoom
    free = cv2.resize(grid.free.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) > 200
    _, parts, stats, _ = cv2.connectedComponentsWithStats(np.pad(~free, 1, constant_values=True).astype(np.uint8))
    furniture = stats[:, 2:4].max(axis=1) * cell_m < FURNITURE_M
    floor = np.pad(free, 1) | (furniture[parts] & (parts != parts[0, 0]))
    shut = shut_doors(floor, _passes(*_basins(floor, cell_m, 1.0)), cell_m)
    labels = _absorb(grow(_basins(shut, cell_m, NECK_SHARE)[0], floor), cell_m)
    _add_cupboards(labels, ~floor, cell_m)
    labels = cv2.resize(labels[1:-1, 1:-1], grid.free.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return grow(labels, grid.free)


def _basins(floor: Array, cell_m: float, share: float) -> tuple[Array, Array]:
    """A label for each peak of the floor's width, and that width. Peaks join over a pass of this share of theirs."""
    width_m = 2 * cell_m * cv2.distanceTransform(floor.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    cells = np.flatnonzero(floor)
    widest_first = cells[np.argsort(-width_m.flat[cells], kind="stable")]
    return _flood(width_m.ravel(), widest_first, floor.shape[1], share).reshape(floor.shape), width_m


def _passes(labels: Array, width_m: Array) -> Array:
    """The column and row of the widest cell on each border between two basins."""
    flat, columns = labels.ravel().astype(np.int64), labels.shape[1]
    cells, pairs = [], []
    for step in (1, columns):
        one, other = flat[:-step], flat[step:]
        cells.append(meet := np.flatnonzero((one != other) & (one > 0) & (other > 0)))
        pairs.append(np.minimum(one[meet], other[meet]) * len(flat) + np.maximum(one[meet], other[meet]))
    border = np.concatenate(cells)
    order = np.argsort(-width_m.flat[border], kind="stable")
    widest = border[order[np.unique(np.concatenate(pairs)[order], return_index=True)[1]]]
    return np.column_stack([widest % columns, widest // columns])


@compiled("i4[::1](f4[::1], i8[::1], i8, f8)")
def _flood(width_m: Array, widest_first: Array, columns: int, share: float) -> Array:
    labels = np.zeros(len(width_m), np.int32)
    parent = np.zeros(len(widest_first) + 1, np.int32)
    peak_m = np.zeros(len(widest_first) + 1, np.float32)
    count = 0
    for cell in widest_first:
        mine, uphill = 0, -1.0
        for step in (-1, 1, -columns, columns):
            other = labels[cell + step]
            if not other:
                continue
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            if mine and other != mine:
                low, high = (mine, other) if peak_m[mine] < peak_m[other] else (other, mine)
                if width_m[cell] >= min(MAX_NECK_M, share * peak_m[low]):
                    parent[low] = mine = other = high
            if width_m[cell + step] > uphill:
                mine, uphill = other, width_m[cell + step]
        if not mine:
            count += 1
            mine = parent[count] = count
            peak_m[count] = width_m[cell]
        labels[cell] = mine
    for cell in widest_first:
        while parent[labels[cell]] != labels[cell]:
            labels[cell] = parent[labels[cell]]
    return labels


def _absorb(labels: Array, cell_m: float) -> Array:
    """Join nooks to their neighbours, drop shut-in nooks, and renumber."""
    area_m2 = np.bincount(labels.ravel()) * cell_m**2
    borders: dict[int, dict[int, float]] = {int(k): {} for k in np.flatnonzero(area_m2) if k}
    for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        meet = (one != other) & (one > 0) & (other > 0)
        for a, b in zip(one[meet].tolist(), other[meet].tolist(), strict=True):
            borders[a][b] = borders[b][a] = borders[a].get(b, 0) + cell_m
    joined: list[tuple[int, int]] = []
    for room in sorted(borders, key=lambda k: area_m2[k]):
        neighbours = borders[room]
        into = max(neighbours, key=lambda k: neighbours[k], default=0)
        if into and area_m2[room] < MIN_ROOM_M2 + NOOK_DEPTH_M * neighbours[into]:
            for k, length_m in borders.pop(room).items():
                del borders[k][room]
                if k != into:
                    borders[into][k] = borders[k][into] = borders[into].get(k, 0) + length_m
            area_m2[into] += area_m2[room]
            joined.append((room, into))
    number = np.zeros(len(area_m2), np.int32)
    for rank, room in enumerate(sorted(borders, key=lambda k: -area_m2[k]), 1):
        number[room] = rank if rank == 1 or area_m2[room] >= MIN_ROOM_M2 else 0
    for room, into in reversed(joined):
        number[room] = number[into]
    return number[labels]


def _add_cupboards(labels: Array, solid: Array, cell_m: float) -> None:
    """What stands against a wall takes a small bite out of the room's rectangle, and is still in the room."""
    square = np.ones((round(MIN_CUPBOARD_M / cell_m) | 1,) * 2, np.uint8)
    for number in range(1, labels.max() + 1):
        x, y, columns, rows = cv2.boundingRect((labels == number).view(np.uint8))
        box = np.s_[y : y + rows, x : x + columns]
        room = (labels[box] == number).astype(np.uint8)
        corners = np.rint(cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(room)))).astype(np.int32)
        bites = cv2.morphologyEx(cv2.fillConvexPoly(np.zeros_like(room), corners, 1) & ~room, cv2.MORPH_OPEN, square)
        count, parts = cv2.connectedComponents(bites)
        small = np.bincount(parts.ravel()) * cell_m**2 < MAX_CUPBOARD_M2
        wholly_solid = np.bincount(parts[~solid[box]], minlength=count) == 0
        labels[box][(small & wholly_solid)[parts] & (bites > 0)] = number


@compiled("i4[:,::1](i4[:,::1], b1[:,::1])")
def grow(seeds: Array, within: Array) -> Array:
    """Spread each label over the cells of `within` that it is nearest to, never through a wall."""
    labels = seeds.copy()
    rows, columns = labels.shape
    queue = np.empty(labels.size, np.int32)
    head = tail = 0
    for cell in range(labels.size):
        if labels[cell // columns, cell % columns]:
            queue[tail], tail = cell, tail + 1
    while head < tail:
        row, column = divmod(queue[head], columns)
        head += 1
        for v, u in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= v < rows and 0 <= u < columns and within[v, u] and not labels[v, u]:
                labels[v, u] = labels[row, column]
                queue[tail], tail = v * columns + u, tail + 1
    return labels
