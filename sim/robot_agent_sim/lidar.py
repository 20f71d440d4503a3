"""A 360 degree LiDAR. It casts rays at the solids' outlines, far faster than PyBullet's own ray test."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from robot_agent.body import Scan
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose, as_complex
from robot_agent_sim import surfaces
from robot_agent_sim.box import Box
from robot_agent_sim.meshes import section
from robot_agent_sim.world import World

BEAMS = 360
HEIGHT_M = 0.09
RANGE_M = 8.0
NOISE_M = 0.005
NOISE_SHARE = 0.004
DROPOUT_SHARE = 0.02
BEARING_ERROR_RAD = 0.004
_BEAMS = np.arange(BEAMS)
_ANGLES_RAD = _BEAMS * math.tau / BEAMS
_BACKWARDS = np.exp(-1j * _ANGLES_RAD)


@compiled("f8(f8, f8)")
def _bearing(x: float, y: float) -> float:
    """A quick atan2, within BEARING_ERROR_RAD, for choosing which beams to test."""
    share = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-12)
    angle = share * (math.pi / 4 + 0.273 * (1 - share))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@compiled("f8[::1](f8[:,::1], f8, f8, f8, i8)")
def cast(sides: Array, x: float, y: float, yaw: float, beams: int) -> Array:
    ranges = np.full(beams, np.inf)
    step = math.tau / beams
    cosines, sines = np.empty(beams), np.empty(beams)
    c, s, step_c, step_s = math.cos(yaw), math.sin(yaw), math.cos(step), math.sin(step)
    for k in range(beams):
        cosines[k], sines[k] = c, s
        c, s = c * step_c - s * step_s, s * step_c + c * step_s
    for i in range(len(sides)):
        ax, ay, bx, by = sides[i, 0] - x, sides[i, 1] - y, sides[i, 2] - x, sides[i, 3] - y
        cross = ax * by - ay * bx
        if cross >= 0 or min(ax, bx) > RANGE_M or max(ax, bx) < -RANGE_M:  # faces away, or out of range
            continue
        if min(ay, by) > RANGE_M or max(ay, by) < -RANGE_M:
            continue
        first, last = _bearing(bx, by), _bearing(ax, ay)
        last += math.tau * (last < first - BEARING_ERROR_RAD)
        for beam in range(
            math.ceil((first - BEARING_ERROR_RAD - yaw) / step), math.floor((last + BEARING_ERROR_RAD - yaw) / step) + 1
        ):
            k = beam % beams
            past_b, before_a = bx * sines[k] - by * cosines[k], cosines[k] * ay - sines[k] * ax
            if past_b >= 0 and before_a >= 0:
                ranges[k] = min(ranges[k], -cross / (past_b + before_a))
    return ranges


def outlines(solids: list[Box], height_m: float = HEIGHT_M) -> Array:
    """Rows of x0, y0, x1, y1 for every side that the beams' plane cuts."""
    return sides_of(
        np.array([box.corners() for box in solids if box.bottom_m < height_m < box.top_m]).reshape(-1, 4, 2)
    )


def sides_of(corners: Array) -> Array:
    return np.concatenate([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 4)


class Lidar:
    """The simulated LiDAR, with its noise."""

    def __init__(self, world: World, rng: np.random.Generator, height_m: float = HEIGHT_M) -> None:
        cut = section(world.meshes, height_m)  # a mesh's faces may be wound either way
        sides = np.concatenate([outlines(world.solids, height_m), cut, np.roll(cut, 2, axis=1)])
        self._sides = surfaces.without_glass(sides, world.glass)
        self._mirrors = [
            (mirror, [surfaces.in_front(self._sides, mirror.pose, sign) for sign in (-1, 1)])
            for mirror in world.mirrors
        ]
        self._black, self._rng = world.black, rng

    def scan(self, pose: Pose, time_s: float, moving: Sequence[Array] = ()) -> Scan:
        """`moving` holds the corners of boxes that are not always in the same place."""
        sides = np.concatenate([self._sides, *map(sides_of, moving)]) if moving else self._sides
        # The motor is not locked to the sampling, so each turn starts at another angle.
        phase_rad = self._rng.uniform(0, math.tau / BEAMS)
        angles_rad, ranges_m = _ANGLES_RAD + phase_rad, cast(sides, pose.x, pose.y, pose.yaw + phase_rad, BEAMS)
        for mirror, fronts in self._mirrors:
            if (reflected := surfaces.on_mirror(mirror, pose, angles_rad, ranges_m)).any():
                x, y, yaw = mirror.pose.to(pose)
                image = mirror.pose.then(Pose(x, -y, -yaw - phase_rad))
                ranges_m[reflected] = cast(fronts[y > 0], *image, BEAMS)[-np.flatnonzero(reflected)]
        lost = (ranges_m > RANGE_M) | (self._rng.random(BEAMS) < DROPOUT_SHARE)
        if black := [box for box in self._black if pose.distance_m(box.pose) < RANGE_M]:
            lost |= surfaces.absorbed(black, pose, angles_rad, ranges_m)
        ranges_m += self._rng.standard_normal(BEAMS) * (NOISE_M + NOISE_SHARE * np.minimum(ranges_m, RANGE_M))
        ranges_m[lost] = np.inf
        return Scan(time_s, angles_rad, ranges_m)


def skewed(scan: Scan, shares: Array, poses: Array) -> Scan:
    """As measured on the move. At each share of the sweep the LiDAR was at that pose, as seen from its present one."""
    places = np.interp(_BEAMS / (BEAMS - 1), shares, as_complex(poses[:, :2])[:, 0])
    turns = np.interp(_BEAMS / (BEAMS - 1), shares, poses[:, 2] * BEAMS / math.tau)  # in beams
    shifts = np.rint(turns)
    beams = (_BEAMS + shifts.astype(int)) % BEAMS
    ranges_m = scan.ranges_m[beams]
    # In each beam's own frame.
    points = np.minimum(ranges_m, RANGE_M) - places * (_BACKWARDS[beams] * cmath.exp(-1j * scan.angles_rad[0]))
    angles_rad = scan.angles_rad + (shifts - turns) * (math.tau / BEAMS) + np.angle(points)
    return Scan(scan.time_s, angles_rad, np.where(np.isfinite(ranges_m), np.abs(points), np.inf))
