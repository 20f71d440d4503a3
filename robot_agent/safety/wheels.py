"""What a delay and a dead band mean for the commands that may be sent."""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from robot_agent.body import TICK_S, RobotProfile
from robot_agent.geometry import Array, Pose

HALF_TRACK_SHARE = 0.68  # of the radius, which is near enough for every round robot
DEAD_BAND_MARGIN = 1.2
PLAY_M = 0.008
# Of the radius: how far the robot may roll on past an edge. A stairwell's corner reaches a wheel soon after a sensor.
OVERHANG_SHARE, DELAY_MARGIN = 0.59, 1.3
Numbers = TypeVar("Numbers", float, Array)


def travel_m(forward_m: Numbers, turn_rad: Numbers, profile: RobotProfile) -> Array:
    """How far the left and the right wheel roll in that move, along the last axis."""
    spin_m = turn_rad * HALF_TRACK_SHARE * profile.radius_m
    return np.stack([forward_m - spin_m, forward_m + spin_m], axis=-1)


def outer_m_s(speed_m_s: Numbers, turn_rad_s: Numbers, profile: RobotProfile) -> Numbers:
    """The speed of the faster wheel."""
    return abs(speed_m_s) + abs(turn_rad_s) * HALF_TRACK_SHARE * profile.radius_m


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
        """From which a wheel can stop for an edge that the robot doesn't know of."""
        if not profile.cliff_bearings_rad:
            return math.inf
        lost_m_s = profile.braking_m_s2 * (DELAY_MARGIN * self.delay_s + TICK_S)
        speed_m_s = math.sqrt(lost_m_s**2 + 2 * profile.braking_m_s2 * OVERHANG_SHARE * profile.radius_m) - lost_m_s
        return speed_m_s if self.delay_s > 0 else max(speed_m_s, profile.max_speed_m_s)

    def lifted(self, speeds: Array, turns: Array, profile: RobotProfile) -> tuple[Array, Array]:
        """The same arcs, with any that would turn neither wheel made just fast enough."""
        gains = np.maximum(self.slowest_m_s / np.maximum(outer_m_s(speeds, turns, profile), 1e-9), 1)
        return speeds * gains, turns * gains

    def capped(self, speeds: Array, turns: Array, profile: RobotProfile) -> tuple[Array, Array]:
        """The same arcs, with any whose outer wheel couldn't stop for an edge made just slow enough."""
        gains = np.minimum(self.fastest_m_s(profile) / np.maximum(outer_m_s(speeds, turns, profile), 1e-9), 1)
        return speeds * gains, turns * gains
