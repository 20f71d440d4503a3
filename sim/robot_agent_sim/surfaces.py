"""What mirrors, glass and black things do to a LiDAR's beams. A side is a row of x0, y0, x1, y1."""

import math
from functools import reduce
from operator import or_

import numpy as np

from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import Box

PIECE_M = 0.02
OFF_MIRROR_M = 0.03  # the wall that it hangs on is not seen in it
BLACK_SEEN_M = 0.7
FAR_M = 1e3  # for a beam that hits nothing


def without_glass(sides: Array, glass: list[Box]) -> Array:
    for box in glass:
        ends = box.pose.inward(sides.reshape(-1, 2, 2))
        half = np.array([box.length_m, box.width_m]) / 2
        near = ((ends.min(axis=1) < half) & (ends.max(axis=1) > -half)).all(axis=1)
        kept = [sides[~near]]
        for side in sides[near]:
            points = np.linspace(side[:2], side[2:], math.ceil(math.dist(side[:2], side[2:]) / PIECE_M) + 1)
            seen = ~box.contains((points[1:] + points[:-1]) / 2)
            kept.append(points[np.flatnonzero(np.diff(seen, prepend=False, append=False))].reshape(-1, 4))
        sides = np.concatenate(kept)
    return sides


def in_front(sides: Array, mirror: Pose, sign: float) -> Array:
    """What there is of the sides on one side of the mirror's line."""
    ends = sides.reshape(-1, 2, 2).copy()
    ahead_m = sign * mirror.inward(ends)[..., 1] - OFF_MIRROR_M
    ends, ahead_m = ends[ahead_m.max(axis=1) > 0], ahead_m[ahead_m.max(axis=1) > 0]
    for end in (0, 1):
        cut = ahead_m[:, end] < 0
        share = ahead_m[cut, end] / (ahead_m[cut, end] - ahead_m[cut, 1 - end])
        ends[cut, end] += share[:, None] * (ends[cut, 1 - end] - ends[cut, end])
    return ends.reshape(-1, 4)


def on_mirror(mirror: Box, sensor: Pose, angles_rad: Array, ranges_m: Array) -> Array:
    x, y, yaw = mirror.pose.to(sensor)
    sines = np.sin(angles_rad + yaw)
    to_line_m = np.divide(-y, sines, out=np.full(len(sines), -1.0), where=sines != 0)
    within = np.abs(x + to_line_m * np.cos(angles_rad + yaw)) < mirror.length_m / 2
    return within & (to_line_m > 0) & ((to_line_m - ranges_m) * np.abs(sines) < OFF_MIRROR_M)


def absorbed(black: list[Box], sensor: Pose, angles_rad: Array, ranges_m: Array) -> Array:
    ends = sensor.outward((np.minimum(ranges_m, FAR_M) * np.exp(1j * angles_rad))[:, None].view(float))
    return (ranges_m > BLACK_SEEN_M) & reduce(or_, (box.contains(ends) for box in black))
