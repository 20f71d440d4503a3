"""The battery's charge, and how much of it the way home needs."""

import math
from dataclasses import dataclass

from robot_agent.body import Power, RobotProfile

# Power drawn on the move, as a share of cleaning at normal power.
LOAD: dict[Power, float] = {"off": 0.45, "quiet": 0.75, "normal": 1.0, "max": 1.6}
RESTING_LOAD = 0.2
HOMING_M_PER_MIN = 6.0  # half the usual pace, to allow for detours
FLOOR_PERCENT = 5.0
HEAD_HOME_MARGIN_PERCENT = 7.0
RESUME_PERCENT = 80.0
GAUGE_VARIANCE = 1.0
DRIFT_VARIANCE_PER_S = 0.05


def drained_percent(profile: RobotProfile, minutes: float, power: Power, moving: bool = True) -> float:
    return 100 * minutes * (LOAD[power] if moving or power != "off" else RESTING_LOAD) / profile.runtime_min


@dataclass
class Battery:
    """A Kalman filter for the charge."""

    profile: RobotProfile
    percent: float = 0.0
    variance: float = 1e6
    home_m: float = 0.0  # the route to the dock when last measured, plus all driven since
    drained_percent: float = 0.0  # in all, whatever has been charged since

    def predict(self, seconds: float, driven_m: float, power: Power, docked: bool, moving: bool = True) -> None:
        minutes = seconds / 60
        change = (
            100 * minutes / self.profile.charge_min
            if docked
            else -drained_percent(self.profile, minutes, power, moving)
        )
        self.drained_percent += max(-change, 0.0)
        self.percent = min(max(self.percent + change, 0.0), 100.0)
        self.variance += DRIFT_VARIANCE_PER_S * seconds
        self.home_m = 0.0 if docked else self.home_m + driven_m

    def correct(self, gauge_percent: float) -> None:
        if math.isfinite(gauge_percent):
            gain = self.variance / (self.variance + GAUGE_VARIANCE)
            self.percent += gain * (gauge_percent - self.percent)
            self.variance *= 1 - gain

    @property
    def reserve_percent(self) -> float:
        """Below this, safety allows only the drive home."""
        return FLOOR_PERCENT + drained_percent(self.profile, self.home_m / HOMING_M_PER_MIN, "off")

    @property
    def spare_percent(self) -> float:
        """What can be used before the robot heads home."""
        return self.percent - self.reserve_percent - HEAD_HOME_MARGIN_PERCENT

    @property
    def low(self) -> bool:
        return self.spare_percent < 0
