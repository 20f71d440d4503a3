"""Checks that a profile leaves the LiDAR enough to see."""

import math

import numpy as np

from robot_agent.errors import InputError
from robot_agent_hardware.profile import Profile

MAX_BLIND_DEG = 200
AHEAD_DEG = 30  # to each side
DIRECTION = (
    "A span runs counter-clockwise from its first bearing to its second, and 0 is the robot's front: "
    "[170, 190] or [170, -170] hides the 20° behind it."
)


def check_view(profile: Profile) -> str:
    """Returns the finding."""
    bearings_deg = np.arange(-180, 180) + 0.5
    for first, last in profile.lidar.blind_deg:
        if math.isclose((last - first) % 360, 0):
            raise InputError(f"blind_deg [{first:g}, {last:g}] ends where it starts, and hides nothing. {DIRECTION}")
    mount = profile.mount()
    blind = mount.is_blind(np.radians(bearings_deg))
    if blind.sum() > MAX_BLIND_DEG:
        raise InputError(f"blind_deg hides {blind.sum()}° of the LiDAR's 360°. {DIRECTION}")
    if blind[np.abs(bearings_deg) < AHEAD_DEG].mean() > 0.5:
        raise InputError(f"blind_deg hides most of what is straight ahead of the robot. {DIRECTION}")
    return f"blind_deg hides {blind.sum()}°." if blind.any() else "The LiDAR sees all round."
