"""Turns a raw scan into points in the robot's frame."""

import math
from dataclasses import dataclass

import numpy as np

from robot_agent.body import Scan
from robot_agent.geometry import Array, Point, Pose

MIN_RANGE_M = 0.05
MAX_RANGE_M = 40.0


@dataclass(frozen=True)
class Cloud:
    """The returns of one scan, in beam order."""

    points: Array
    sensor: Point
    all_round: bool  # false if turning on the spot shows the LiDAR something new


def to_cloud(scan: Scan, mount: Pose) -> Cloud:
    count = min(len(scan.angles_rad), len(scan.ranges_m))
    angles, ranges = scan.angles_rad[:count], scan.ranges_m[:count]
    aimed = np.isfinite(angles)
    all_round = bool(aimed.any() and np.ptp(angles[aimed]) > 1.5 * math.pi)
    good = aimed & (ranges > MIN_RANGE_M) & (ranges < MAX_RANGE_M)
    angles, ranges = angles[good].astype(float) + mount.yaw, ranges[good]
    points = np.empty((len(ranges), 2))
    points[:, 0] = mount.x + ranges * np.cos(angles)
    points[:, 1] = mount.y + ranges * np.sin(angles)
    return Cloud(points, mount.xy, all_round)
