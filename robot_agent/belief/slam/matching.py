"""Aligns a scan with a map: point-to-line ICP for precision, brute force when the guess is poor."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from robot_agent.belief.slam.surfels import BUCKET_M, SurfelIndex
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose

POINT_SIGMA_M = 0.04
INLIER_M = 0.06
SEARCH_CELL_M = 0.1
SEARCH_POINTS = 150
SEARCH_RANGE_M = 15.0


class Match(NamedTuple):
    """Where a scan fits a map, and how well."""

    pose: Pose
    fit: float  # share of the scan that lies on the map
    hessian: Array  # 3 x 3, in the map's frame

    @property
    def information(self) -> Array:
        """Of a step taken in the frame of `pose`."""
        turn = np.eye(3)
        turn[:2, :2] = self.pose.rotation()
        return turn.T @ self.hessian @ turn


@compiled("UniTuple(f8, 3)(f8[:,::1], UniTuple(f8, 3), f8[::1])")
def _solve(matrix: Array, added: tuple[float, float, float], right: Array) -> tuple[float, float, float]:
    """A symmetric 3 x 3 system, with `added` on its diagonal. NumPy's solver takes seconds to compile."""
    a, d, f = matrix[0, 0] + added[0], matrix[1, 1] + added[1], matrix[2, 2] + added[2]
    b, c, e = matrix[0, 1], matrix[0, 2], matrix[1, 2]
    d, e, f = d - b * b / a, e - b * c / a, f - c * c / a
    second, third = right[1] - b * right[0] / a, right[2] - c * right[0] / a
    z = (third - e * second / d) / (f - e * e / d)
    y = (second - e * z) / d
    return (right[0] - b * y - c * z) / a, y, z


@compiled(
    "Tuple((f8[::1], f8, f8[:,::1]))(f8[:,::1], i4[::1], f8, f8, i8, f8[:,::1], f8[::1], f8, f8)",
    fastmath=True,
)
def _icp(
    target: Array, starts: Array, x0: float, y0: float, columns: int,
    scan: Array, guess: Array, sigma_m: float, sigma_rad: float,
) -> tuple[Array, float, Array]:  # fmt: skip
    rows = (len(starts) - 1) // columns
    prior = (1 / sigma_m**2, 1 / sigma_m**2, 1 / sigma_rad**2)
    pose, hessian, gradient = np.empty(3), np.empty((3, 3)), np.empty(3)
    pose[0], pose[1], pose[2] = guess[0], guess[1], guess[2]
    inliers, scale_m = 0, 0.12
    for _ in range(20):
        inliers = 0
        for a in range(3):
            gradient[a] = prior[a] * (pose[a] - guess[a])
            hessian[a, 0] = hessian[a, 1] = hessian[a, 2] = 0.0
        c, s = math.cos(pose[2]), math.sin(pose[2])
        for i in range(len(scan)):
            ax, ay = c * scan[i, 0] - s * scan[i, 1], s * scan[i, 0] + c * scan[i, 1]
            mx, my = c * scan[i, 2] - s * scan[i, 3], s * scan[i, 2] + c * scan[i, 3]
            x, y = pose[0] + ax, pose[1] + ay
            u, v = math.floor((x - x0) / BUCKET_M), math.floor((y - y0) / BUCKET_M)
            if not (0 <= u < columns and 0 <= v < rows):
                continue
            nearest, best = -1, BUCKET_M**2
            for row in range(max(v - 1, 0), min(v + 2, rows)):
                first, end = row * columns + max(u - 1, 0), row * columns + min(u + 2, columns)
                for j in range(starts[first], starts[end]):
                    square = (target[j, 0] - x) ** 2 + (target[j, 1] - y) ** 2
                    if square < best and target[j, 2] * mx + target[j, 3] * my > 0:
                        nearest, best = j, square
            if nearest < 0:
                continue
            dx, dy = x - target[nearest, 0], y - target[nearest, 1]
            nx, ny, flat = target[nearest, 2], target[nearest, 3], target[nearest, 4] > 0.5
            if not flat and scan[i, 4] > 0.5:
                nx, ny, flat = mx, my, True
            square = (nx * dx + ny * dy) ** 2 if flat else best
            inliers += square < INLIER_M**2
            weight = (1.0 if flat else 0.2) / (1 + square / scale_m**2) ** 2 / POINT_SIGMA_M**2
            # A wall holds the scan along its normal alone; a leg holds it both ways.
            for _axis in range(1 if flat else 2):
                jacobian = (nx, ny, ny * ax - nx * ay)
                for a in range(3):
                    gradient[a] += weight * jacobian[a] * (nx * dx + ny * dy)
                    for b in range(3):
                        hessian[a, b] += weight * jacobian[a] * jacobian[b]
                nx, ny = -ny, nx
        step = _solve(hessian, prior, gradient)
        for a in range(3):
            pose[a] -= step[a]
        size_m = math.hypot(step[0], step[1]) + 3 * abs(step[2])
        if size_m < 1e-3 and scale_m <= INLIER_M:
            break
        if size_m < 0.02:
            scale_m = INLIER_M
    return pose, inliers / max(len(scan), 1), hessian


def align(index: SurfelIndex, scan: Array, guess: Pose, sigma_m: float = 0.3, sigma_rad: float = 0.3) -> Match:
    """The sigmas say how far to trust the guess, which decides wherever the walls do not."""
    found, fit, hessian = _icp(*index, scan, np.array(guess, float), sigma_m, sigma_rad)
    return Match(Pose(*found.tolist()), fit, hessian)


@compiled("f4[:,:,::1](f4[:,::1], f8[:,::1], f8, f8, f8[::1], i8)", fastmath=True)
def _correlate(field: Array, points: Array, u0: float, v0: float, yaws: Array, side: int) -> Array:
    scores = np.zeros((len(yaws), side, side), np.float32)
    for k in range(len(yaws)):
        c, s = math.cos(yaws[k]), math.sin(yaws[k])
        for i in range(len(points)):
            u = int(u0 + c * points[i, 0] - s * points[i, 1])
            v = int(v0 + s * points[i, 0] + c * points[i, 1])
            for row in range(side):
                total, line = scores[k, row], field[v + row, u : u + side]
                for column in range(side):
                    total[column] += line[column]
    return scores


def search(index: SurfelIndex, scan: Array, guess: Pose, reach_m: float, reach_rad: float) -> tuple[Match, float]:
    """The best match in a window, and the score of the best rival elsewhere as a share of its own."""
    (pose, best), (_, rival) = candidates(index, scan, guess, reach_m, reach_rad, 2)
    return align(index, scan, pose), rival / max(best, 1e-6)


def candidates(
    index: SurfelIndex, scan: Array, guess: Pose, reach_m: float, reach_rad: float, count: int
) -> list[tuple[Pose, float]]:
    """Rough poses that are well apart, with their scores, best first."""
    points = scan[np.hypot(scan[:, 0], scan[:, 1]) < SEARCH_RANGE_M, :2]
    if not len(points):
        return [(guess, 1.0)] * count
    points = points[:: math.ceil(len(points) / SEARCH_POINTS)] / SEARCH_CELL_M
    reach = math.ceil(reach_m / SEARCH_CELL_M)
    half = math.ceil(np.hypot(*points.T).max()) + reach + 2
    cells = np.floor((index.surfels[:, :2] - guess.xy) / SEARCH_CELL_M).astype(int) + half
    cells = cells[((cells >= 0) & (cells < 2 * half)).all(axis=1)]
    empty = np.ones((2 * half, 2 * half), np.uint8)
    empty[cells[:, 1], cells[:, 0]] = 0
    field = np.exp(-0.5 * (np.minimum(cv2.distanceTransform(empty, cv2.DIST_L2, 3), 8) / 1.3) ** 2)
    yaws = guess.yaw + np.linspace(-reach_rad, reach_rad, 2 * math.ceil(reach_rad / 0.02) + 1)
    scores = _correlate(field, points, half - reach, half - reach, yaws, 2 * reach + 1)
    found = []
    for _ in range(count):
        k, row, column = (int(i) for i in np.unravel_index(scores.argmax(), scores.shape))
        x, y = guess.x + (column - reach) * SEARCH_CELL_M, guess.y + (row - reach) * SEARCH_CELL_M
        found.append((Pose(x, y, float(yaws[k])), float(scores[k, row, column])))
        alike = np.cos(yaws - yaws[k]) > math.cos(0.3)
        scores[alike, max(row - 4, 0) : row + 5, max(column - 4, 0) : column + 5] = 0
    return found
