"""What a delay and a dead band mean for the commands that may be sent."""

import math
from typing import NamedTuple

import numpy as np

from robot_agent.body import TICK_S, RobotProfile
from robot_agent.geometry import Array, Pose

HALF_TRACK_SHARE = 0.68  # of the radius, which is near enough for every round robot
DEAD_BAND_MARGIN = 1.2
PLAY_M = 0.008
# Of the radius: how far the robot may roll on past an edge. A stairwell's corner reaches a wheel soon after a sensor.
OVERHANG_SHARE, DELAY_MARGIN = 0.59, 1.3


class Wheels(NamedTuple):
    """How the wheels answer commands, as the agent has learned it."""

    delay_s: float = 0.0  # until the odometry shows a command, beyond one tick
    dead_band_m_s: float = 0.0  # a wheel that is told to go slower stands still
    ahead: Pose = Pose()  # where the commands already sent will have taken the robot, from its newest odometry

    @property
    def slowest_m_s(self) -> float:
        return DEAD_BAND_MARGIN * self.dead_band_m_s

    @property
    def play_m(self) -> float:
        """The room that it needs on each side, beyond an exact robot's, to get out of a gap again."""
        return PLAY_M * bool(self.delay_s or self.dead_band_m_s > 0.01)

    def slowest_rad_s(self, profile: RobotProfile) -> float:
        return self.slowest_m_s / (HALF_TRACK_SHARE * profile.radius_m)

    def fastest_m_s(self, profile: RobotProfile) -> float:
        """From which it can stop for an edge that it doesn't know of."""
        if not (self.delay_s > 0 and profile.cliff_bearings_rad):
            return math.inf
        lost_m_s = profile.braking_m_s2 * (DELAY_MARGIN * self.delay_s + TICK_S)
        return math.sqrt(lost_m_s**2 + 2 * profile.braking_m_s2 * OVERHANG_SHARE * profile.radius_m) - lost_m_s

    def lifted(self, speeds: Array, turns: Array, profile: RobotProfile) -> tuple[Array, Array]:
        """The same arcs, with any that would turn neither wheel made just fast enough."""
        outer_m_s = np.abs(speeds) + np.abs(turns) * HALF_TRACK_SHARE * profile.radius_m
        gains = np.maximum(self.slowest_m_s / np.maximum(outer_m_s, 1e-9), 1)
        return speeds * gains, turns * gains
