"""The agent: one tick takes a percept to a wish."""

from datetime import datetime

from robot_agent.background import Background
from robot_agent.belief.home import Belief
from robot_agent.body import Command, Percept, RobotProfile
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.perception.scan import Cloud, to_cloud
from robot_agent.safety.filter import sensor_fault
from robot_agent.safety.limits import Limits
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut


class Agent:
    def __init__(
        self, belief: Belief, percept: Percept, profile: RobotProfile, keep_out: KeepOut, background: Background
    ) -> None:
        self.belief = belief
        self.pilot = Pilot(belief, percept, profile, keep_out, background)
        self.behaviour: Behaviour[None] | None = None
        self.limits = Limits()
        self.paused = False
        self._scan_time_s: float | None = None

    def tick(self, percept: Percept, last_command: Command) -> tuple[Wish, Snapshot]:
        cloud = self._perceive(percept)
        self.belief.update(percept, cloud, last_command.power)
        self.pilot.percept = percept
        self.pilot.measure_way_home()
        wish = self._decide(percept)
        return wish, self._snapshot(percept)

    def fault(self, percept: Percept) -> str | None:
        return sensor_fault(percept) or ("the robot is lost" if self.belief.slam.lost else None)

    def _perceive(self, percept: Percept) -> Cloud | None:
        if percept.scan is None or percept.scan.time_s == self._scan_time_s:
            return None
        self._scan_time_s = percept.scan.time_s
        return to_cloud(percept.scan, self.pilot.profile.lidar_mount)

    def _decide(self, percept: Percept) -> Wish:
        # While a sensor is out or the robot is lost, the behaviour is paused and not failed.
        if self.behaviour is None or self.paused or self.fault(percept) or not self.belief.known.graph.keyframes:
            self.pilot.held_s = percept.time_s
            return Wish()
        wish = next(self.behaviour, None)
        if wish is None:
            self.behaviour = None
        return wish or Wish()

    def _snapshot(self, percept: Percept) -> Snapshot:
        belief, limits = self.belief, self.limits
        return Snapshot(
            time_s=percept.time_s,
            pose=belief.pose,
            odometry=percept.odometry,
            reserve_percent=belief.battery.reserve_percent,
            around=belief.around,
            lost=belief.slam.lost,
            camera_fault=belief.lookout.fault if belief.lookout else None,
            speed_m_s=min(limits.speed_m_s, self.pilot.speed_limit_m_s),
            quiet=limits.is_quiet(datetime.fromtimestamp(belief.now_s).time()),
            weights=limits.weights,
        )
