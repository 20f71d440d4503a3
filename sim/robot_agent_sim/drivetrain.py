"""The simulated motors and encoders."""

import math
from collections import deque

import numpy as np

from robot_agent.body import Command
from robot_agent.geometry import Pose
from robot_agent_sim.box import Box
from robot_agent_sim.flaws import Flaws
from robot_agent_sim.physics import STEP_S, Physics

ACCELERATION_M_S2 = 1.8
ENCODER_TICK_M = 0.000445
SLIP_SHARE = {False: 0.02, True: 0.05}  # by whether the floor is carpet
SKID_S, SKID_GRIP = 0.4, 0.6  # the share of a wheel's speed that then reaches the floor
MOTOR_STEP_S = STEP_S / 2  # so that a delay is right to 10 ms


class Drivetrain:
    """`odometry` and `speed_m_s` are what the encoders say. `trace` has the true poses of the last moments."""

    def __init__(
        self, physics: Physics, flaws: Flaws, thresholds: list[Box], rng: np.random.Generator, seed: int
    ) -> None:
        self.odometry, self.speed_m_s = Pose(), 0.0
        self.trace: deque[tuple[float, Pose]] = deque(maxlen=math.ceil(abs(flaws.sweep_s) / STEP_S) + 1)
        self._physics, self._flaws, self._thresholds, self._rng = physics, flaws, thresholds, rng
        shared_error = rng.choice([-1, 1]) * rng.uniform(0.015, 0.03) + flaws.wheel_error
        self._scale = 1 + shared_error + rng.uniform(-0.005, 0.005, 2)
        self._speeds = (0.0, 0.0)
        self._on_the_way = deque[tuple[float, ...]]([(0.0, 0.0)] * round(flaws.command_delay_s / MOTOR_STEP_S))
        self._wheels_m, self._encoders_m = physics.wheels_m(), np.zeros(2)
        # A generator of its own, so that the flaws leave a seed's noise as it is.
        self._skids, self._skid_until_s, self._grip = np.random.default_rng([seed, 4]), [0.0, 0.0], [1.0, 1.0]

    @property
    def turning(self) -> bool:
        return any(self._speeds)

    def drive(self, command: Command, pose: Pose, time_s: float, seconds: float, unsettled: bool) -> None:
        spin_m_s = command.turn_rad_s * self._physics.track_m / 2
        speeds = (command.speed_m_s - spin_m_s, command.speed_m_s + spin_m_s)
        told_left, told_right = (speed * (abs(speed) >= self._flaws.dead_band_m_s) for speed in speeds)
        # A parked robot would creep through the solver's error, and hours of charging would be slow.
        busy = self.turning or told_left or told_right or unsettled or any(map(any, self._on_the_way))
        if not busy and self._physics.at_rest():
            return
        self._find_grip(pose, time_s, seconds)
        for step in range(round(seconds / STEP_S)):
            if self._flaws.sweep_s:
                self.trace.append((time_s + step * STEP_S, self._physics.pose()[0] if step else pose))
            first, second = self._spin_up(told_left, told_right), self._spin_up(told_left, told_right)
            self._physics.step(self._grip[0] * (first[0] + second[0]) / 2, self._grip[1] * (first[1] + second[1]) / 2)

    def _spin_up(self, *told_m_s: float) -> tuple[float, float]:
        self._on_the_way.append(told_m_s)
        (due_left, due_right), (left, right) = self._on_the_way.popleft(), self._speeds
        more_left, more_right = due_left - left, due_right - right
        share = min(1.0, ACCELERATION_M_S2 * MOTOR_STEP_S / max(abs(more_left), abs(more_right), 1e-9))
        self._speeds = left + share * more_left, right + share * more_right
        return self._speeds

    def read_encoders(self, on_carpet: bool, seconds: float) -> None:
        wheels_m, before_m = self._physics.wheels_m(), self._encoders_m
        slip = self._rng.normal(1, SLIP_SHARE[on_carpet], 2) / self._grip
        self._encoders_m = before_m + (wheels_m - self._wheels_m) * self._scale * slip
        self._wheels_m = wheels_m
        counts = self._encoders_m // ENCODER_TICK_M - before_m // ENCODER_TICK_M
        left_m, right_m = (counts * ENCODER_TICK_M).tolist()
        forward_m, turn_rad = (left_m + right_m) / 2, (right_m - left_m) / self._physics.track_m
        step = Pose(forward_m * math.cos(turn_rad / 2), forward_m * math.sin(turn_rad / 2), turn_rad)
        self.odometry, self.speed_m_s = self.odometry.then(step), forward_m / seconds

    def _find_grip(self, pose: Pose, time_s: float, seconds: float) -> None:
        if not (self._flaws.skids_per_min or self._thresholds):
            return
        near = [box for box in self._thresholds if pose.distance_m(box.pose) < box.length_m + box.width_m]
        for wheel, side in enumerate((0.5, -0.5)):
            if self._skids.random() < self._flaws.skids_per_min * seconds / 120:
                self._skid_until_s[wheel] = time_s + SKID_S
            on_sill = any(box.holds(pose.then(Pose(0, side * self._physics.track_m)).xy) for box in near)
            self._grip[wheel] = SKID_GRIP if on_sill or time_s < self._skid_until_s[wheel] else 1.0
