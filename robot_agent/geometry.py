"""Planar poses. x is forward, y is left, and yaw runs counter-clockwise."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float]


def wrap(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


def as_complex(points: Array) -> Array:
    """x + iy, with a last axis of one. NumPy turns and shifts these several times as fast as pairs."""
    return np.ascontiguousarray(points, float).view(complex)


class Pose(NamedTuple):
    """Metres and radians."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def xy(self) -> Point:
        return self.x, self.y

    def then(self, step: "Pose") -> "Pose":
        """The pose reached by taking `step`, given in this pose's frame."""
        (x, y, yaw), (dx, dy, turn) = self, step
        c, s = math.cos(yaw), math.sin(yaw)
        return Pose(x + c * dx - s * dy, y + s * dx + c * dy, wrap(yaw + turn))

    def to(self, other: "Pose") -> "Pose":
        """`other` as seen from this pose."""
        x, y, yaw = self
        c, s, dx, dy = math.cos(yaw), math.sin(yaw), other[0] - x, other[1] - y
        return Pose(c * dx + s * dy, c * dy - s * dx, wrap(other[2] - yaw))

    def rotation(self) -> Array:
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        return np.array(((c, -s), (s, c)))

    def outward(self, points: Array) -> Array:
        """Points in this pose's frame, taken to the frame that the pose is in."""
        return (as_complex(points) * cmath.exp(1j * self.yaw) + complex(self.x, self.y)).view(float)

    def inward(self, points: Array) -> Array:
        return ((as_complex(points) - complex(self.x, self.y)) * cmath.exp(-1j * self.yaw)).view(float)

    def distance_m(self, other: "Pose | Point") -> float:
        return math.hypot(other[0] - self.x, other[1] - self.y)


def compose(frames: Array, steps: Array) -> Array:
    """`Pose.then` for rows of poses."""
    c, s = np.cos(frames[:, 2]), np.sin(frames[:, 2])
    x, y, yaw = steps.T
    return frames + np.column_stack([c * x - s * y, s * x + c * y, yaw])


def length_m(path: Array) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def resample(path: Array, step_m: float) -> Array:
    """The same polyline with evenly spaced points, both ends kept."""
    along = np.concatenate([[0.0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
    at = np.linspace(0.0, along[-1], math.ceil(along[-1] / step_m) + 1)
    return np.column_stack([np.interp(at, along, path[:, 0]), np.interp(at, along, path[:, 1])])
