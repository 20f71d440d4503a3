"""Planar poses. x is forward, y is left, and yaw runs counter-clockwise."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float]


def wrap(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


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
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + c * step.x - s * step.y, self.y + s * step.x + c * step.y
        return Pose(x, y, wrap(self.yaw + step.yaw))

    def to(self, other: "Pose") -> "Pose":
        """`other` as seen from this pose."""
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        dx, dy = other.x - self.x, other.y - self.y
        return Pose(c * dx + s * dy, c * dy - s * dx, wrap(other.yaw - self.yaw))

    def rotation(self) -> Array:
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        return np.array(((c, -s), (s, c)))

    def outward(self, points: Array) -> Array:
        """Points in this pose's frame, taken to the frame that the pose is in."""
        return points @ self.rotation().T + self.xy

    def inward(self, points: Array) -> Array:
        return (points - self.xy) @ self.rotation()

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
