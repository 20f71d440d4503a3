"""Where the robot has driven in this run, tied to keyframes so that it follows loop closures."""

import math

import numpy as np

from robot_agent.belief.slam.graph import Place
from robot_agent.compiled import compiled
from robot_agent.geometry import Array
from robot_agent.gridmap import Frame

STEP_M = 0.02


class Trail:
    """Where the robot has been in this job, and whether it was cleaning."""

    def __init__(self) -> None:
        self._rows = np.empty((1024, 5))
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, place: Place, cleaning: bool) -> None:
        if self._count == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty_like(self._rows)])
        self._rows[self._count] = (place.keyframe, *place.offset, cleaning)
        self._count += 1

    def rows(self) -> Array:
        """Keyframe, x, y, yaw, and whether the vacuum was on."""
        return self._rows[: self._count]


@compiled("i8[::1](b1[:,::1], f8[:,::1], f8)")
def _erase(mask: Array, centres: Array, radius: float) -> Array:
    erased = np.zeros(len(centres), np.int64)
    for i in range(len(centres)):
        u, v = centres[i, 0], centres[i, 1]
        for row in range(max(math.ceil(v - radius), 0), min(math.floor(v + radius) + 1, mask.shape[0])):
            half = math.sqrt(max(radius**2 - (row - v) ** 2, 0.0))
            for column in range(max(math.ceil(u - half), 0), min(math.floor(u + half) + 1, mask.shape[1])):
                erased[i] += mask[row, column]
                mask[row, column] = False
    return erased


def erase(mask: Array, frame: Frame, points: Array, radius_m: float) -> Array:
    """Clear the mask around each point in turn. Returns the area in m² that each cleared."""
    return _erase(mask, frame.coordinates(points), radius_m / frame.cell_m) * frame.cell_m**2
