"""Speed limits by place, as in Nav2's speed filter."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from robot_agent.geometry import Array, Point
from robot_agent.gridmap import Frame

AHEAD_M = 0.35  # so that the whole body is slow by the time that it enters
SLOWEST_M_S = 0.05


@dataclass(frozen=True)
class SpeedMask:
    """A cell's limit is base + multiplier * value. A value of 0, or unknown, is no limit."""

    frame: Frame
    values: Array
    base: float
    multiplier: float
    in_percent: bool  # of the robot's top speed; or else in m/s

    def limit_m_s(self, point: Point, top_m_s: float) -> float:
        column, row = (np.rint(self.frame.coordinates(np.array(point))) + self._reach).astype(int).tolist()
        if not (0 <= row < self._limits.shape[0] and 0 <= column < self._limits.shape[1]):
            return top_m_s
        limit = float(self._limits[row, column]) * (top_m_s / 100 if self.in_percent else 1)
        return min(max(limit, SLOWEST_M_S), top_m_s)

    @property
    def _reach(self) -> int:
        return round(AHEAD_M / self.frame.cell_m)

    @cached_property
    def _limits(self) -> Array:
        values = np.pad(self.values, self._reach).astype(np.float32)
        limits = np.where(values > 0, self.base + self.multiplier * values, 1e6).astype(np.float32)
        return cv2.erode(limits, np.ones((2 * self._reach + 1,) * 2, np.uint8))
