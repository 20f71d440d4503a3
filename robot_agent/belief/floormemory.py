"""What the floor looks like: its textures and colours, cell by cell, as lately seen."""

import math

import numpy as np
from scipy.spatial import cKDTree

from robot_agent.compiled import compiled
from robot_agent.geometry import Array
from robot_agent.perception.colours import BINS, BLEND, NEIGHBOURS
from robot_agent.perception.floorview import Patches

CELL_M = 0.12
CELLS = 800  # the oldest go first, so the memory follows the light
SLOTS = 5  # textures kept for each cell
MAX_VIEWS = 40
REPEATS = 10  # a look that this many cells share is floor
ELSEWHERE_M = 0.4  # a thing is smeared over the cells nearer than this
MOST_NEARBY = (2 * math.ceil(ELSEWHERE_M / CELL_M)) ** 2
DRIVEN_M = 0.09


class FloorMemory:
    """How this home's clear floor looks."""

    def __init__(self) -> None:
        self._slots: dict[tuple[int, int], int] = {}
        self._textures: Array = np.empty((0, 0, 0), np.float32)
        self._colours = np.zeros((BINS, CELLS), np.uint8)  # in how many views each cell had each colour
        self._centres, self._driven = np.zeros((CELLS, 2)), np.zeros(CELLS, bool)
        self._views = np.zeros(CELLS, int)
        self._rng = np.random.default_rng(0)

    @property
    def ready(self) -> bool:
        return len(self._slots) >= 2 * REPEATS

    def add(self, points: Array, patches: Patches) -> None:
        if not self._textures.size:
            self._textures = np.zeros((SLOTS, CELLS, patches.features.shape[1]), np.float32)
        cells, members = np.unique(np.floor(points / CELL_M).astype(int), axis=0, return_inverse=True)
        for k, (u, v) in enumerate(cells.tolist()):
            own = np.flatnonzero(members.ravel() == k)
            texture = patches.features[own[self._rng.integers(len(own))]]
            if (slot := self._slots.pop((u, v), None)) is None:
                slot = len(self._slots) if len(self._slots) < CELLS else self._slots.pop(next(iter(self._slots)))
                self._textures[:, slot], self._colours[:, slot], self._views[slot] = texture, 0, 0
                self._centres[slot], self._driven[slot] = ((u + 0.5) * CELL_M, (v + 0.5) * CELL_M), False
            self._slots[u, v] = slot
            if self._views[slot] == MAX_VIEWS:
                self._colours[:, slot] //= 2
                self._views[slot] //= 2
            self._textures[self._views[slot] % SLOTS, slot] = texture
            self._colours[patches.colours[own].ravel(), slot] += 1
            self._views[slot] += 1

    def drove(self, path: Array, marks: Array) -> None:
        if len(path):
            under = np.flatnonzero(cKDTree(path).query(self._centres)[0] < DRIVEN_M)
            # A cell that the robot clipped may still hold the edge of a thing.
            self._driven[under] |= cKDTree(marks).query(self._centres[under])[0] > 2 * CELL_M

    def strangeness(self, features: Array) -> Array:
        """The distance to a texture that was driven over, or that enough cells share."""
        count = len(self._slots)
        known = self._textures[:, :count].reshape(SLOTS * count, -1)
        squares = features @ (-2 * known.T)
        squares += (known**2).sum(axis=1)
        by_cell = squares.reshape(len(features), SLOTS, count).min(axis=1) + (features**2).sum(axis=1)[:, None]
        shared = np.partition(by_cell, REPEATS, axis=1)[:, REPEATS]
        driven = by_cell[:, self._driven[:count]]
        # Several driven cells must agree, so that one thing run over by mistake doesn't make floor of its kind.
        walked = np.partition(driven, 3, axis=1)[:, 3] if driven.shape[1] > 3 else np.inf
        return np.sqrt(np.maximum(np.minimum(shared, walked), 0))

    def foreign_pixels(self, points: Array, colours: Array) -> Array:
        """For each patch, how many pixels have a colour that the floor elsewhere lacks."""
        count = len(self._slots)
        bins, back = np.unique(colours, return_inverse=True)
        alike = (bins[:, None].astype(int) + NEIGHBOURS) % BINS
        lasting = _lasting_cells(self._colours, alike, self._views[:count], MOST_NEARBY + REPEATS)
        rare = _rare(np.ascontiguousarray(points, float), back.reshape(colours.shape), lasting, self._centres)
        return (rare & (colours != BLEND)).sum(axis=1)


@compiled("i8[:,::1](u1[:,::1], i8[:,::1], i8[::1], i8)")
def _lasting_cells(seen: Array, alike: Array, views: Array, most: int) -> Array:
    """For each colour, the cells that had it in most of their views, padded with -1.

    A thing's smear moves with the camera, and the floor's colour stays in its cell.
    """
    cells, times = np.full((len(alike), most + 1), -1), np.zeros(len(views), np.uint8)
    for colour in range(len(alike)):
        times[:], found = 0, 0
        for other in alike[colour]:
            for cell in range(len(views)):
                times[cell] = max(times[cell], seen[other, cell])
        for cell in range(len(views)):
            if 2 * times[cell] > views[cell] and found < most:
                cells[colour, found], found = cell, found + 1
    return cells


@compiled("b1[:,::1](f8[:,::1], i8[:,::1], i8[:,::1], f8[:,::1])")
def _rare(points: Array, colours: Array, lasting: Array, centres: Array) -> Array:
    """Which pixels have a colour that too few cells elsewhere share."""
    rare = np.zeros(colours.shape, np.bool_)
    for patch in range(len(points)):
        x, y = points[patch, 0], points[patch, 1]
        for pixel in range(colours.shape[1]):
            support = 0
            for cell in lasting[colours[patch, pixel]]:
                if cell < 0 or support == REPEATS:
                    break
                support += (centres[cell, 0] - x) ** 2 + (centres[cell, 1] - y) ** 2 > ELSEWHERE_M**2
            rare[patch, pixel] = support < REPEATS
    return rare
