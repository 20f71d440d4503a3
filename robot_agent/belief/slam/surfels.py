"""Scan points with the direction that their surface faces, and an index for finding the nearest.

A surfel is a row of x, y, normal x, normal y, flatness. Flatness is 1 on a wall and 0 on a chair leg.
"""

import math
from typing import NamedTuple

import numpy as np

from robot_agent.compiled import compiled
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


@compiled("f8[:,::1](f8[:,::1], f8, f8)")
def fit_surfels(points: Array, sensor_x: float, sensor_y: float) -> Array:
    """Fit a line to each point's neighbours in beam order, and thin the result."""
    out = np.empty((len(points), 5))
    count = 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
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
        out[count, 0], out[count, 1], out[count, 2], out[count, 3], out[count, 4] = x, y, nx, ny, flat
        count += 1
    return out[:count]


def moved(surfels: Array, pose: Pose) -> Array:
    c, s = math.cos(pose.yaw), math.sin(pose.yaw)
    turn = np.array([[c, s, 0, 0, 0], [-s, c, 0, 0, 0], [0, 0, c, s, 0], [0, 0, -s, c, 0], [0, 0, 0, 0, 1]])
    return surfels @ turn + (pose.x, pose.y, 0, 0, 0)


@compiled("i8[::1](f8[:,::1], f8, f8, i8)")
def _voxel_keys(surfels: Array, x0: float, y0: float, columns: int) -> Array:
    """Surfels that are to be averaged share a key, and the keys rise with the bucket."""
    k = VOXELS_PER_BUCKET
    keys = np.empty(len(surfels), np.int64)
    for i in range(len(surfels)):
        u, v = int((surfels[i, 0] - x0) / BUCKET_M * k), int((surfels[i, 1] - y0) / BUCKET_M * k)
        # The two faces of a thin wall must not be averaged together.
        kind = 4 * int(surfels[i, 4]) + 2 * (surfels[i, 2] > surfels[i, 3]) + (surfels[i, 2] > -surfels[i, 3])
        keys[i] = ((v // k * columns + u // k) * k * k + v % k * k + u % k) * 8 + kind
    return keys


@compiled("i8(f8[:,::1], i8[::1], i8[::1], f8[:,::1], i4[::1])")
def _average(surfels: Array, keys: Array, order: Array, out: Array, starts: Array) -> int:
    """Fills `out` and `starts`, which come as zeros, and returns the number of voxels."""
    members, count, last = np.empty(len(surfels)), 0, -1
    for i in order:
        if keys[i] != last:
            count, last = count + 1, keys[i]
            members[count - 1] = 0
            starts[last // (8 * VOXELS_PER_BUCKET**2) + 1] += 1
        members[count - 1] += 1
        for field in range(5):
            out[count - 1, field] += surfels[i, field]
    for i in range(count):
        norm = max(math.hypot(out[i, 2], out[i, 3]), 1e-9)
        for field in range(5):
            out[i, field] /= norm if 2 <= field <= 3 else members[i]
    for i in range(len(starts) - 1):
        starts[i + 1] += starts[i]
    return count


def build_index(surfels: Array) -> SurfelIndex:
    """Average the surfels that share a voxel. There must be at least one."""
    x0, y0 = surfels[:, 0].min() - BUCKET_M, surfels[:, 1].min() - BUCKET_M
    columns, rows = int((surfels[:, 0].max() - x0) / BUCKET_M) + 2, int((surfels[:, 1].max() - y0) / BUCKET_M) + 2
    keys = _voxel_keys(surfels, x0, y0, columns)
    out, starts = np.zeros_like(surfels), np.zeros(rows * columns + 1, np.int32)
    count = _average(surfels, keys, np.argsort(keys), out, starts)
    return SurfelIndex(out[:count].copy(), starts, float(x0), float(y0), columns)
