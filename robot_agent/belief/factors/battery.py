"""The battery's charge."""

from robot_agent.belief.factors import Evidence, Factor
from robot_agent.geometry import Pose


class BatteryFactor(Factor):
    """Keeps `battery`. The gauge tells it afresh at each start, so nothing is saved."""

    order, needs_pose = 30, False
    _odometry: Pose | None = None

    def predict(self, evidence: Evidence) -> None:
        percept, battery = evidence.percept, self.belief.battery
        moving, self._odometry = percept.odometry != self._odometry, percept.odometry
        battery.predict(evidence.seconds, self.belief.step_m, evidence.power, percept.docked, moving)

    def observe(self, evidence: Evidence) -> None:
        self.belief.battery.correct(evidence.percept.battery_percent)
