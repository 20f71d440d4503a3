"""Turns a raw scan into points in the robot's frame."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import f8, types

from robot_agent.body import MAX_RANGE_M, MIN_RANGE_M, Scan
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Point, Pose

BODY_SHARE = 0.85  # of the radius
CLOSE_BEAMS, CLOSE_ARC_RAD = 3, math.radians(3.2)
_AT_REST = np.empty((0, 3))
_BEAMS = types.Array(f8, 1, "C", readonly=True)  # a decoded message is read-only


@dataclass(frozen=True)
class Cloud:
    """The returns of one scan, in beam order."""

    points: Array
    sensor: Point
    all_round: bool  # false if turning on the spot shows the LiDAR something new


class Correction(NamedTuple):
    """What the agent has learned to be wrong with its scans."""

    yaw_rad: float = 0.0  # of the LiDAR, beyond what the profile says
    poses: tuple[Pose, ...] = ()  # the robot's, evenly from the first beam to the last, as seen from its present one


def to_cloud(scan: Scan, mount: Pose, correction: Correction | None = None) -> Cloud:
    angles, ranges = (np.ascontiguousarray(values, float) for values in (scan.angles_rad, scan.ranges_m))
    yaw_rad, poses = correction or Correction()
    knots = np.array(poses, float) if poses else _AT_REST
    points, span_rad = _returns(angles, ranges, *mount.xy, mount.yaw + yaw_rad, knots, MIN_RANGE_M, MAX_RANGE_M)
    return Cloud(points, mount.xy, span_rad > 1.5 * math.pi)


def too_close(scan: Scan, mount: Pose, radius_m: float) -> Array:
    """Points on the body's rim, towards whatever is nearer than the LiDAR can measure. A stray beam is not."""
    if np.count_nonzero(scan.ranges_m <= MIN_RANGE_M) < CLOSE_BEAMS:
        return np.empty((0, 2))
    close = np.isneginf(scan.ranges_m) | ((scan.ranges_m > 0) & (scan.ranges_m <= MIN_RANGE_M))
    bearings = np.asarray(scan.angles_rad)[close] + mount.yaw
    bearings = bearings[in_arcs(bearings, CLOSE_ARC_RAD, CLOSE_BEAMS)]
    rays = np.column_stack([np.cos(bearings), np.sin(bearings)])
    along_m = rays @ mount.xy
    to_rim_m = np.sqrt(np.maximum(along_m**2 + radius_m**2 - mount.x**2 - mount.y**2, 0)) - along_m
    return mount.xy + rays * to_rim_m[:, None]


def without_strays(points: Array, radius_m: float) -> Array:
    """Nothing can be well inside the body, so a lone return from there is false."""
    if not len(within(points, 0.0, 0.0, BODY_SHARE * radius_m)):
        return points
    inside = np.hypot(*points.T) < BODY_SHARE * radius_m
    inside[inside] = ~in_arcs(np.arctan2(*points[inside].T), CLOSE_ARC_RAD, CLOSE_BEAMS)
    return points[~inside]


def in_arcs(bearings_rad: Array, reach_rad: float, count: float) -> Array:
    """Which bearings have that many, with themselves, within reach on either side."""
    turned = bearings_rad % math.tau
    ring = np.sort(np.concatenate([turned - math.tau, turned, turned + math.tau]))
    return np.searchsorted(ring, turned + reach_rad) - np.searchsorted(ring, turned - reach_rad) >= count


@compiled([(types.Array(f8, 2, "A", readonly=True), f8, f8, f8)])
def within(points: Array, x: float, y: float, reach_m: float) -> Array:
    """The points nearer than that to (x, y)."""
    near, count = np.empty((len(points), 2)), 0
    for k in range(len(points)):
        if (points[k, 0] - x) ** 2 + (points[k, 1] - y) ** 2 < reach_m**2:
            near[count, 0], near[count, 1] = points[k, 0], points[k, 1]
            count += 1
    return near[:count]


@compiled([(_BEAMS, _BEAMS, f8, f8, f8, f8[:, ::1], f8, f8)])
def _returns(
    angles_rad: Array, ranges_m: Array, x: float, y: float, yaw: float, poses: Array, min_m: float, max_m: float
) -> tuple[Array, float]:
    points, count, first, last = np.empty((len(ranges_m), 2)), 0, np.inf, -np.inf
    for k in range(min(len(angles_rad), len(ranges_m))):
        angle, range_m = angles_rad[k], ranges_m[k]
        if math.isfinite(angle):
            first, last = min(first, angle), max(last, angle)
            if min_m < range_m < max_m:
                u, v = x + range_m * math.cos(angle + yaw), y + range_m * math.sin(angle + yaw)
                if len(poses) > 1:
                    along = (len(poses) - 1) * k / len(ranges_m)
                    a, b, share = poses[int(along)], poses[int(along) + 1], along % 1
                    turn = a[2] + share * (b[2] - a[2])
                    c, s = math.cos(turn), math.sin(turn)
                    u, v = a[0] + share * (b[0] - a[0]) + c * u - s * v, a[1] + share * (b[1] - a[1]) + s * u + c * v
                points[count, 0], points[count, 1] = u, v
                count += 1
    return points[:count], last - first
