"""Finds the wheels' delay and dead band. Every pair of values predicts the odometry, and the best predictor wins."""

import math

import numpy as np

from robot_agent.body import TICK_S, Command
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose
from robot_agent.safety.wheels import HALF_TRACK_SHARE, Wheels

STEP_S = TICK_S / 2
DELAYS_S = STEP_S * np.arange(11)
DEAD_BANDS_M_S = 0.01 * np.arange(9)
ACCELERATION_M_S2 = 1.8  # a slower robot shows as a longer delay
NOISE_M_S, NOISE_SHARE = 0.012, 0.1
OUTLIER_COST = 9.0
MAX_COST = 150.0  # so that a value which was ruled out can come back
LEAD = 8.0  # that a new value needs over the present one
_WIDTH_COSTS = 0.1 * np.arange(len(DEAD_BANDS_M_S))[:, None]  # so the narrower wins, where the data can't tell


class Response:
    """`wheels` is the estimate."""

    def __init__(self, radius_m: float, delay_s: float, dead_band_m_s: float) -> None:
        self._half_track_m = HALF_TRACK_SHARE * radius_m
        self._best = int(np.abs(DEAD_BANDS_M_S - dead_band_m_s).argmin()), int(np.abs(DELAYS_S - delay_s).argmin())
        self._costs = np.zeros((len(DEAD_BANDS_M_S), len(DELAYS_S)))
        self._speeds = np.zeros((len(DEAD_BANDS_M_S), 2))
        self._history = np.zeros((len(DEAD_BANDS_M_S), len(DELAYS_S) + 1, 2))  # mean speeds, the newest step first
        self.wheels = self._estimate()

    def update(self, command: Command, step: Pose, seconds: float, free: bool) -> None:
        """The odometry has moved by `step` since the command. Wheels that are not `free` may be held up."""
        if not (command.speed_m_s or command.turn_rad_s or self._history.any()):
            return
        spin_m_s = command.turn_rad_s * self._half_track_m
        _advance(self._speeds, self._history, command.speed_m_s - spin_m_s, command.speed_m_s + spin_m_s)
        if free and 0.5 * TICK_S < seconds < 2 * TICK_S:
            spin_m = step.yaw * self._half_track_m
            _score(self._costs, self._history, (step.x - spin_m) / seconds, (step.x + spin_m) / seconds)
            self._costs = np.minimum(self._costs - self._costs.min(), MAX_COST)
            if self._costs[self._best] + _WIDTH_COSTS[-1, 0] > LEAD:  # or no other can be far enough ahead
                costs = self._costs + _WIDTH_COSTS
                if costs[self._best] > costs.min() + LEAD:
                    self._best = divmod(int(costs.argmin()), len(DELAYS_S))
        self.wheels = self._estimate()

    def _estimate(self) -> Wheels:
        (band, delay), ahead = self._best, Pose()
        for left, right in self._history[band, :delay][::-1].tolist():
            forward_m, turn_rad = (left + right) / 2 * STEP_S, (right - left) / 2 / self._half_track_m * STEP_S
            ahead = ahead.then(Pose(forward_m * math.cos(turn_rad / 2), forward_m * math.sin(turn_rad / 2), turn_rad))
        return Wheels(round(float(DELAYS_S[delay]), 2), round(float(DEAD_BANDS_M_S[band]), 2), ahead)


@compiled("void(f8[:,::1], f8[:,:,::1], f8, f8)")
def _advance(speeds: Array, history: Array, left_m_s: float, right_m_s: float) -> None:
    for band in range(len(speeds)):
        least = DEAD_BANDS_M_S[band]
        told = (left_m_s * (abs(left_m_s) >= least), right_m_s * (abs(right_m_s) >= least))
        for _ in range(2):
            more = (told[0] - speeds[band, 0], told[1] - speeds[band, 1])
            needed = max(abs(more[0]), abs(more[1])) / (ACCELERATION_M_S2 * STEP_S)  # steps, to get there
            for wheel in range(2):
                for age in range(history.shape[1] - 1, 0, -1):
                    history[band, age, wheel] = history[band, age - 1, wheel]
                if needed <= 1:
                    history[band, 0, wheel], speeds[band, wheel] = told[wheel] - more[wheel] * needed / 2, told[wheel]
                else:
                    history[band, 0, wheel] = speeds[band, wheel] + more[wheel] / needed / 2
                    speeds[band, wheel] += more[wheel] / needed


@compiled("void(f8[:,::1], f8[:,:,::1], f8, f8)")
def _score(costs: Array, history: Array, left_m_s: float, right_m_s: float) -> None:
    for band in range(costs.shape[0]):
        for delay in range(costs.shape[1]):
            for wheel, seen in enumerate((left_m_s, right_m_s)):
                error = (history[band, delay, wheel] + history[band, delay + 1, wheel]) / 2 - seen
                costs[band, delay] += min((error / (NOISE_M_S + NOISE_SHARE * abs(seen))) ** 2, OUTLIER_COST)
