"""Scan points with the direction that their surface faces, and an index for finding the nearest.

A surfel is a row of x, y, normal x, normal y, flatness. Flatness is 1 on a wall and 0 on a chair leg.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from robot_agent.geometry import Array, Pose

MIN_SURFELS = 15  # for a scan to be matched
BUCKET_M = 0.25
VOXELS_PER_BUCKET = 4
SPACING_M = 0.04
MAX_LONE_RANGE_M = 5.0  # farther off, a lone return is more likely a wall seen at a slant than a leg


class SurfelIndex(NamedTuple):
    """Surfels sorted by bucket. Bucket k holds `surfels[starts[k]:starts[k + 1]]`."""

    surfels: Array
    starts: Array
    x0_m: float
    y0_m: float
    columns: int


@njit("f8[:,::1](f8[:,::1], f8, f8)", cache=True, nogil=True)
def fit_surfels(points: Array, sensor_x: float, sensor_y: float) -> Array:
    """Fit a line to each point's neighbours in beam order, and thin the result."""
    out = np.empty((len(points), 5))
    count = 0
    for i in range(len(points)):
        x, y = points[i]
        if count and math.hypot(x - out[count - 1, 0], y - out[count - 1, 1]) < SPACING_M:
            continue
        range_m = max(math.hypot(x - sensor_x, y - sensor_y), 1e-6)
        reach_m = max(0.16, 0.07 * range_m)
        n = sx = sy = sxx = sxy = syy = 0.0
        for j in range(max(0, i - 20), min(len(points), i + 21)):
            dx, dy = points[j, 0] - x, points[j, 1] - y
            if dx * dx + dy * dy < reach_m * reach_m:
                n, sx, sy = n + 1, sx + dx, sy + dy
                sxx, sxy, syy = sxx + dx * dx, sxy + dx * dy, syy + dy * dy
        sx, sy = sx / n, sy / n
        sxx, sxy, syy = sxx / n - sx * sx, sxy / n - sx * sy, syy / n - sy * sy
        mean, half = (sxx + syy) / 2, math.hypot((sxx - syy) / 2, sxy)
        nx, ny, flat = (sensor_x - x) / range_m, (sensor_y - y) / range_m, 0.0
        if n >= 3 and mean + half > 0.035**2 and mean - half < 0.1 * (mean + half):
            along = math.atan2(2 * sxy, sxx - syy) / 2
            side = 1.0 if ny * math.cos(along) > nx * math.sin(along) else -1.0
            nx, ny, flat = -side * math.sin(along), side * math.cos(along), 1.0
        elif range_m > MAX_LONE_RANGE_M:
            continue
        out[count] = (x, y, nx, ny, flat)
        count += 1
    return out[:count].copy()


def moved(surfels: Array, pose: Pose) -> Array:
    c, s = math.cos(pose.yaw), math.sin(pose.yaw)
    turn = np.array([[c, s, 0, 0, 0], [-s, c, 0, 0, 0], [0, 0, c, s, 0], [0, 0, -s, c, 0], [0, 0, 0, 0, 1]])
    return surfels @ turn + (pose.x, pose.y, 0, 0, 0)


@njit("Tuple((f8[:,::1], i4[::1], f8, f8, i8))(f8[:,::1])", cache=True, nogil=True)
def _merge_and_sort(surfels: Array) -> tuple[Array, Array, float, float, int]:
    x0, y0 = surfels[:, 0].min() - BUCKET_M, surfels[:, 1].min() - BUCKET_M
    columns = int((surfels[:, 0].max() - x0) / BUCKET_M) + 2
    rows = int((surfels[:, 1].max() - y0) / BUCKET_M) + 2
    k = VOXELS_PER_BUCKET
    keys = np.empty(len(surfels), np.int64)
    for i in range(len(surfels)):
        u, v = int((surfels[i, 0] - x0) / BUCKET_M * k), int((surfels[i, 1] - y0) / BUCKET_M * k)
        # The two faces of a thin wall must not be averaged together.
        kind = 4 * int(surfels[i, 4]) + 2 * (surfels[i, 2] > surfels[i, 3]) + (surfels[i, 2] > -surfels[i, 3])
        keys[i] = ((v // k * columns + u // k) * k * k + v % k * k + u % k) * 8 + kind
    out = np.zeros((len(surfels), 5))
    members = np.zeros(len(surfels))
    starts = np.zeros(rows * columns + 1, np.int32)
    count, last = 0, -1
    for i in np.argsort(keys):
        if keys[i] != last:
            count, last = count + 1, keys[i]
            starts[last // (8 * k * k) + 1] += 1
        members[count - 1] += 1
        for field in range(5):
            out[count - 1, field] += surfels[i, field]
    for i in range(count):
        norm = max(math.hypot(out[i, 2], out[i, 3]), 1e-9)
        for field in range(5):
            out[i, field] /= norm if 2 <= field <= 3 else members[i]
    for i in range(rows * columns):
        starts[i + 1] += starts[i]
    return out[:count].copy(), starts, x0, y0, columns


def build_index(surfels: Array) -> SurfelIndex:
    """Average the surfels that share a voxel. There must be at least one."""
    return SurfelIndex(*_merge_and_sort(surfels))
