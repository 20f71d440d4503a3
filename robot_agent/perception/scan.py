"""Turns a raw scan into points in the robot's frame."""

import math
from dataclasses import dataclass

import numpy as np
from numba import f8, njit, types

from robot_agent.body import MAX_RANGE_M, MIN_RANGE_M, Scan
from robot_agent.geometry import Array, Point, Pose

BODY_SHARE = 0.85  # of the radius
CLOSE_BEAMS, CLOSE_ARC_RAD = 3, math.radians(3.2)
_BEAMS = types.Array(f8, 1, "C", readonly=True)  # a decoded message is read-only


@dataclass(frozen=True)
class Cloud:
    """The returns of one scan, in beam order."""

    points: Array
    sensor: Point
    all_round: bool  # false if turning on the spot shows the LiDAR something new


def to_cloud(scan: Scan, mount: Pose) -> Cloud:
    angles, ranges = (np.ascontiguousarray(values, float) for values in (scan.angles_rad, scan.ranges_m))
    points, span_rad = _returns(angles, ranges, *mount, MIN_RANGE_M, MAX_RANGE_M)
    return Cloud(points, mount.xy, span_rad > 1.5 * math.pi)


def too_close(scan: Scan, mount: Pose, radius_m: float) -> Array:
    """Points on the body's rim, towards whatever is nearer than the LiDAR can measure. A stray beam is not."""
    close = np.isneginf(scan.ranges_m) | ((scan.ranges_m > 0) & (scan.ranges_m <= MIN_RANGE_M))
    if np.count_nonzero(close) < CLOSE_BEAMS:
        return np.empty((0, 2))
    bearings = np.asarray(scan.angles_rad)[close] + mount.yaw
    bearings = bearings[in_arcs(bearings, CLOSE_ARC_RAD, CLOSE_BEAMS)]
    rays = np.column_stack([np.cos(bearings), np.sin(bearings)])
    along_m = rays @ mount.xy
    to_rim_m = np.sqrt(np.maximum(along_m**2 + radius_m**2 - mount.x**2 - mount.y**2, 0)) - along_m
    return mount.xy + rays * to_rim_m[:, None]


def without_strays(points: Array, radius_m: float) -> Array:
    """Nothing can be well inside the body, so a lone return from there is false."""
    inside = points[:, 0] ** 2 + points[:, 1] ** 2 < (BODY_SHARE * radius_m) ** 2
    if not inside.any():
        return points
    inside[inside] = ~in_arcs(np.arctan2(*points[inside].T), CLOSE_ARC_RAD, CLOSE_BEAMS)
    return points[~inside]


def in_arcs(bearings_rad: Array, reach_rad: float, count: float) -> Array:
    """Which bearings have that many, with themselves, within reach on either side."""
    turned = bearings_rad % math.tau
    ring = np.sort(np.concatenate([turned - math.tau, turned, turned + math.tau]))
    return np.searchsorted(ring, turned + reach_rad) - np.searchsorted(ring, turned - reach_rad) >= count


@njit([(types.Array(f8, 2, "A", readonly=True), f8, f8, f8)], cache=True, nogil=True)
def within(points: Array, x: float, y: float, reach_m: float) -> Array:
    """The points nearer than that to (x, y)."""
    near, count = np.empty((len(points), 2)), 0
    for k in range(len(points)):
        if (points[k, 0] - x) ** 2 + (points[k, 1] - y) ** 2 < reach_m**2:
            near[count] = points[k, 0], points[k, 1]
            count += 1
    return near[:count]


@njit([(_BEAMS, _BEAMS, f8, f8, f8, f8, f8)], cache=True, nogil=True)
def _returns(
    angles_rad: Array, ranges_m: Array, x: float, y: float, yaw: float, min_m: float, max_m: float
) -> tuple[Array, float]:
    points, count, first, last = np.empty((len(ranges_m), 2)), 0, np.inf, -np.inf
    for k in range(min(len(angles_rad), len(ranges_m))):
        angle, range_m = angles_rad[k], ranges_m[k]
        if math.isfinite(angle):
            first, last = min(first, angle), max(last, angle)
            if min_m < range_m < max_m:
                points[count] = x + range_m * math.cos(angle + yaw), y + range_m * math.sin(angle + yaw)
                count += 1
    return points[:count], last - first
