"""The whole belief: every factor, brought up to date by one percept."""

import copy
from collections import deque
from concurrent.futures import Future
from datetime import datetime

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.avoided import Avoided
from robot_agent.belief.battery import Battery
from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.known import Known
from robot_agent.belief.lookout import Lookout
from robot_agent.belief.movers import Movers
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.sights import Sights
from robot_agent.belief.situation import Situation
from robot_agent.belief.slam.tracker import Slam
from robot_agent.belief.trail import STEP_M, Trail
from robot_agent.body import Percept, Power, RobotProfile
from robot_agent.geometry import Array, Pose
from robot_agent.perception.detectors import LIVING
from robot_agent.perception.scan import Cloud
from robot_agent.safety.records import Surroundings

REDRAW_M = 0.04  # the map is drawn again once a keyframe has moved this far
SCAN_S = 0.15  # every other scan is matched and mapped; the wheels are good for the time between
IDLE_SCAN_S = 1.0
CARRIED_M = 0.3
DIRT_STRETCH_M = 0.5
MAX_READINGS = 30_000


class Belief:
    """`known` is what outlasts the run. The rest is about this run alone."""

    def __init__(self, known: Known, slam: Slam, profile: RobotProfile, background: Background, epoch_s: float) -> None:
        self.known = known
        self.slam = slam
        self.battery = Battery(profile)
        self.trail = Trail()
        self.movers = Movers()
        self.sights = Sights(known)
        self.lookout: Lookout | None = None
        self.around = Surroundings()
        self.dirt_readings: deque[tuple[float, ...]] = deque(maxlen=MAX_READINGS)  # as `pickup.measure` takes them
        self.driven_m = 0.0
        self.now_s = epoch_s
        self.scan_points: Array = np.empty((0, 2))  # the last scan, in the map's frame
        self._profile = profile
        self.avoided = Avoided(known)
        self._background = background
        self._last: Percept | None = None
        self._scanned: tuple[Pose, float] | None = None
        self._trail_end = slam.pose
        self._drawn_poses = known.graph.poses
        self._redrawing: Future[Occupancy | None] | None = None
        self._dirt_sum = self._dirt_m = 0.0

    @property
    def pose(self) -> Pose:
        return self.slam.pose

    def update(self, percept: Percept, cloud: Cloud | None, power: Power) -> None:
        """`cloud` is a scan not seen before, and `power` is what the vacuum ran at since the last update."""
        seconds = percept.time_s - self._last.time_s if self._last else 0.0
        self._last = percept
        self.now_s += seconds
        self.slam.predict(percept.odometry)
        # Held in the air, every cliff sensor sees nothing.
        lifted = len(percept.cliffs) > 2 and all(percept.cliffs) and not percept.speed_m_s
        self.slam.lost |= lifted and bool(self.known.graph.keyframes)
        if cloud and not lifted:
            self._take_scan(percept, cloud)
        step_m = 0.0 if self.slam.lost else self._extend_trail(power)
        self.battery.predict(seconds, step_m, power, percept.docked)
        self.battery.correct(percept.battery_percent)
        if self.slam.lost or not self.known.graph.keyframes:
            return
        if step_m and power != "off":
            self._sense_dirt(percept, step_m)
        if percept.bump_rad is not None or any(percept.cliffs):
            near = self.pose.inward(self.scan_points)
            self.known.hazards.sense(percept, near, self._profile, self.known.graph, self.pose)
        if self.lookout and (news := self.lookout.update(percept, self.pose, self.scan_points)):
            self.sights.take(news, self.lookout.marks, self.now_s)
            for point in (point for each in news for label, point in each.found if label in LIVING):
                self.movers.saw(point, self.scan_points, self.now_s)
        self.around = self._surroundings()

    def _surroundings(self) -> Surroundings:
        graph, hazards = self.known.graph, self.known.hazards
        cliffs, bumps = (graph.locate_all(m)[:, :2] if len(m) else m[:, :2] for m in (hazards.cliffs, hazards.bumps))
        return Surroundings(cliffs, bumps, self.sights.clutter, self.avoided.outline(self.pose), self.movers.points)

    def start_trail(self) -> None:
        self.trail, self.driven_m = Trail(), 0.0

    def situation(self) -> Situation:
        situation = self.known.situation(datetime.fromtimestamp(self.now_s), self.battery.percent)
        situation.shown = [name for name, is_dirt in self.sights.shown.items() if not is_dirt] + list(self.known.things)
        return situation

    def _take_scan(self, percept: Percept, cloud: Cloud) -> None:
        resting = percept.docked and self._scanned and self._scanned[0] == percept.odometry
        if not self._scanned or percept.time_s >= self._scanned[1] + (IDLE_SCAN_S if resting else SCAN_S):
            self._scanned = percept.odometry, percept.time_s
            self.slam.correct(cloud)
            if self.slam.lost:
                self._scanned = None
                return
            self._redraw_if_moved()
            self.movers.scan(self.pose.outward(cloud.points), self.pose, self.known.occupancy, self.now_s)
            self.known.occupancy.add(cloud, self.pose)
        self.scan_points = self.pose.outward(cloud.points)

    def _redraw_if_moved(self) -> None:
        graph = self.known.graph
        if self._redrawing and self._redrawing.done():
            redrawn, self._redrawing = self._redrawing.result(), None
            self.known.occupancy = redrawn or self.known.occupancy
            if not redrawn:
                self._drawn_poses = self._drawn_poses + 2 * REDRAW_M  # so that it is tried again
        count = len(self._drawn_poses)
        if not self._redrawing and (np.abs(graph.poses[:count] - self._drawn_poses) > REDRAW_M).any():
            snapshot, self._drawn_poses = copy.copy(graph), graph.poses
            self._redrawing = self._background.attempt("redrawing the map", lambda: Occupancy.of_keyframes(snapshot))
        elif count < len(graph.poses):
            self._drawn_poses = np.concatenate([self._drawn_poses, graph.poses[count:]])

    def _extend_trail(self, power: Power) -> float:
        step_m = self.pose.distance_m(self._trail_end)
        if not self.known.graph.keyframes or (step_m < STEP_M and len(self.trail)):
            return 0.0
        self.trail.add(self.slam.place, power != "off")
        self._trail_end = self.pose
        step_m = step_m if step_m < CARRIED_M else 0.0
        self.driven_m += step_m
        return step_m

    def _sense_dirt(self, percept: Percept, step_m: float) -> None:
        if 0 <= percept.dirt <= 1:
            self.dirt_readings.append((*self.pose, percept.dirt, percept.on_carpet))
            self._dirt_sum += percept.dirt * step_m
            self._dirt_m += step_m
        if self._dirt_m >= DIRT_STRETCH_M:
            if number := self.known.rooms.number_at(self.pose.xy):
                dirt = self.known.dirt.get(number, RoomDirt()).at(self.now_s)
                self.known.dirt[number] = dirt.sensed(self._dirt_sum / self._dirt_m, self._dirt_m, percept.on_carpet)
            self._dirt_sum = self._dirt_m = 0.0
