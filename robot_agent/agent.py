"""The agent: one tick takes a percept to a wish."""

import math
from datetime import datetime

from robot_agent.background import Background
from robot_agent.belief.factors import Evidence, factor_types
from robot_agent.belief.home import Belief
from robot_agent.body import Command, Percept, RobotProfile
from robot_agent.motion.leave import leave
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError
from robot_agent.perception.scan import Cloud, to_cloud
from robot_agent.rules.ontology import Ontology
from robot_agent.safety.filter import sensor_fault
from robot_agent.safety.limits import Limits
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut

RULES_EVERY_S = 1.0
BLIND = "the LiDAR sees too little to map with (check that nothing covers it, and the profile's blind_deg)"


class Agent:
    """Perception, belief and decision for one floor. Safety comes after it."""

    def __init__(
        self, belief: Belief, percept: Percept, profile: RobotProfile, keep_out: KeepOut, background: Background
    ) -> None:
        self.belief = belief
        self.pilot = Pilot(belief, percept, profile, keep_out, background)
        self.behaviour: Behaviour[None] | None = None
        self.limits = Limits()
        self.rules = Ontology()
        self.paused = self.stopped = self.by_hand = False
        self.mask_applies = True
        self.degraded: str | None = None  # a lasting reason to go slowly
        self.trapped: str | None = None  # why it can't leave the keep-out that it is in
        self._factors = [kind(belief) for kind in factor_types()]
        self._leaving: Behaviour[None] | None = None
        self._ruled_s = -math.inf
        self._scan_time_s: float | None = None

    def tick(self, percept: Percept, last_command: Command) -> tuple[Wish, Snapshot]:
        self.belief.calibrator.take(percept, last_command)
        cloud = self._perceive(percept)
        if percept.time_s >= self._ruled_s + RULES_EVERY_S:
            self.apply_rules()
        self._believe(Evidence(percept, cloud, last_command.power, percept.time_s - self.pilot.percept.time_s))
        self.pilot.take(percept)
        self.pilot.measure_way_home()
        wish = self._decide(percept)
        return wish, self._snapshot(percept)

    def fault(self, percept: Percept) -> str | None:
        slam = self.belief.slam
        blind = BLIND if slam.starved and not slam.graph.keyframes else None
        return sensor_fault(percept) or blind or ("the robot is lost" if slam.lost else None)

    @property
    def needs_help(self) -> str | None:
        return self.trapped or self.belief.calibrator.wiring.fault

    def apply_rules(self) -> None:
        """Close the rooms that the house rules bar now, to whatever moves the robot."""
        floor_map, self._ruled_s = self.belief.floor_map, self.pilot.percept.time_s
        floor_map.ruled, floor_map.barred = set(), set()
        for ban in self.rules.prohibitions if self.belief.camera else ():
            if ban.with_there:
                self.belief.catalogue.watch(ban.with_there)
        if self.rules.rules:
            now = self.belief.situation()
            floor_map.ruled = {floor_map.room(name).key for name in self.rules.named_rooms(now)}
            floor_map.barred = {floor_map.room(name).key for name in self.rules.barred_rooms(now)}
            if not self.by_hand:  # a job must be able to set out and come home
                floor_map.barred.discard(f"room {floor_map.rooms.number_at(floor_map.dock.xy)}")

    def _perceive(self, percept: Percept) -> Cloud | None:
        if percept.scan is None or percept.scan.time_s == self._scan_time_s:
            return None
        self._scan_time_s = percept.scan.time_s
        return to_cloud(percept.scan, self.pilot.profile.lidar_mount, self.belief.calibrator.correction)

    def _believe(self, evidence: Evidence) -> None:
        belief = self.belief
        belief.now_s += evidence.seconds
        for factor in self._factors:
            if belief.placed or not factor.needs_pose:
                factor.predict(evidence)
                factor.observe(evidence)
        if belief.placed:
            belief.around = belief.surroundings()

    def _decide(self, percept: Percept) -> Wish:
        # While a sensor is out or the robot is lost, the behaviour is paused and not failed.
        held = self.paused or self.stopped or self.fault(percept) or not self.belief.floor_map.graph.keyframes
        if held or self.belief.calibrator.wiring.fault:
            self.pilot.held_s = percept.time_s
            return Wish()
        if wish := self._leave_keep_out():
            return wish
        if not (wish := next(self.behaviour, None) if self.behaviour else None):
            self.behaviour = None
        return wish or Wish()

    def _leave_keep_out(self) -> Wish | None:
        """It comes before the behaviour, which goes on afterwards."""
        if not self.belief.avoided.enclosing:
            self.trapped = None
        elif self.trapped:
            return Wish()
        elif not self._leaving:
            self._leaving = leave(self.pilot)
        try:
            wish = next(self._leaving, None) if self._leaving else None
        except StuckError as error:
            self.trapped, wish = str(error), Wish()
        except Exception as error:  # an idle robot has no job that could fail in its place
            self.trapped, wish = f"Planning a way out of a keep-out has failed: {error!r}", Wish()
        if self._leaving and (self.trapped or not wish):
            self._leaving, self.pilot.held_s = None, self.pilot.percept.time_s
        return wish

    def _snapshot(self, percept: Percept) -> Snapshot:
        belief, limits = self.belief, self.limits
        failed = f"{min(belief.background.failing)} has failed" if belief.background.failing else None
        mask = belief.floor_map.speed_mask
        here_m_s = mask.limit_m_s(belief.pose.xy, belief.profile.max_speed_m_s) if mask else math.inf
        return Snapshot(
            time_s=percept.time_s,
            pose=belief.slam.pose,
            odometry=percept.odometry,
            reserve_percent=belief.battery.reserve_percent,
            around=belief.around,
            lost=belief.slam.lost,
            stopped=self.stopped,
            in_keep_out=bool(belief.avoided.enclosing),
            mask_applies=self.mask_applies,
            degraded=failed or self.degraded or (belief.camera.fault if belief.camera else None),
            speed_m_s=min(limits.speed_m_s, self.pilot.bounds.speed_m_s, here_m_s),
            quiet=limits.is_quiet(datetime.fromtimestamp(belief.now_s).time()),
            weights=limits.weights,
            wheels=belief.calibrator.wheels,
            correction=belief.calibrator.correction,
        )
