"""Compares each move by the wheels with the same move by the scans: wheel scale, LiDAR yaw, and the scans' lag."""

import cmath
import math

import numpy as np

from robot_agent.geometry import Pose

STRAIGHT_RAD = 0.12  # in one move
MEMORY_M = 40.0
PRIOR_M = 0.05
YAW_ERROR_M, LEAST_YAW_RAD = 0.015, 0.002  # the error over the distance driven, or at least this, is worth mending
MAX_YAW_RAD, MAX_LAG_S, SCALES = 0.35, 0.3, (0.7, 1.4)
TURN_PRIOR = np.diag([0.5, 2.0])
TURN_MEMORY = 0.998
OUTLIER_RAD = 0.1


class Agreement:
    """Least squares with fading memory. A scale is true motion over what the odometry says."""

    def __init__(self, scale: float, turn_scale: float, yaw_rad: float, lag_s: float) -> None:
        self.scale, self.turn_scale, self.yaw_rad, self.lag_s = scale, turn_scale, yaw_rad, lag_s
        self._product, self._driven_m = PRIOR_M * cmath.rect(scale, -yaw_rad), PRIOR_M
        self._normal, self._target = TURN_PRIOR.copy(), TURN_PRIOR @ (turn_scale, lag_s)

    def add(self, by_wheels: Pose, by_scans: Pose, faster_rad_s: float) -> None:
        """`faster_rad_s` is by how much the rate of turn has risen over the move."""
        wheels, scans = (complex(*move.xy) * cmath.rect(1, -move.yaw / 2) for move in (by_wheels, by_scans))
        if abs(by_wheels.yaw) < STRAIGHT_RAD and 0.01 < abs(wheels) < 0.2 and abs(scans - wheels) < abs(wheels) + 0.01:
            self._add_straight(scans * cmath.rect(1, -self.yaw_rad - cmath.phase(wheels)), abs(wheels))
        if max(abs(by_wheels.yaw), abs(faster_rad_s) / 4) > STRAIGHT_RAD:
            causes, expected_rad = np.array([by_wheels.yaw, -faster_rad_s]), by_wheels.yaw * self.turn_scale
            surprise_rad = min(max(by_scans.yaw - expected_rad, -OUTLIER_RAD), OUTLIER_RAD)
            turned_rad = expected_rad + surprise_rad - self.lag_s * faster_rad_s
            self._normal = TURN_MEMORY * self._normal + np.outer(causes, causes) + 1e-6 * TURN_PRIOR
            self._target = TURN_MEMORY * self._target + causes * turned_rad + 1e-6 * TURN_PRIOR @ (1, 0)
            turn_scale, lag_s = np.linalg.solve(self._normal, self._target).tolist()
            self.turn_scale, self.lag_s = (
                min(max(turn_scale, SCALES[0]), SCALES[1]),
                min(max(lag_s, -MAX_LAG_S), MAX_LAG_S),
            )

    def _add_straight(self, by_scans: complex, by_wheels_m: float) -> None:
        kept = 1 - by_wheels_m / MEMORY_M
        self._product, self._driven_m = kept * self._product + by_scans, kept * self._driven_m + by_wheels_m
        if self._driven_m > 0.5:
            self.scale, yaw_rad = (
                min(max(abs(self._product) / self._driven_m, SCALES[0]), SCALES[1]),
                -cmath.phase(self._product),
            )
            worth_rad = max(YAW_ERROR_M / self._driven_m, LEAST_YAW_RAD)
            if abs(yaw_rad - self.yaw_rad) > worth_rad and math.fabs(yaw_rad) < MAX_YAW_RAD:
                self.yaw_rad = yaw_rad
