"""Where the robot is, by SLAM, and where it has been."""

from dataclasses import replace

import numpy as np

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.mirrors import clipped
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.slam.graph import Keyframe, PoseGraph
from robot_agent.belief.slam.tracker import TRACKING_FIT
from robot_agent.belief.trail import STEP_M
from robot_agent.body import Percept
from robot_agent.geometry import Pose
from robot_agent.perception.scan import Cloud

SCAN_S = 0.15  # every other scan is matched and mapped; the wheels are good for the time between
IDLE_SCAN_S = 1.0
CARRIED_M = 0.3
SAME_FRAME_M, SAME_FRAME_RAD = 0.1, 0.03
YOUNG_M = 25.0  # of driving, during which a new map is turned along with what is learned of the LiDAR's yaw


class PoseFactor(Factor):
    """Keeps `slam`, `scan_points`, `matched`, `trail` and `step_m`."""

    order, needs_pose = 10, False

    def __init__(self, belief: Belief) -> None:
        super().__init__(belief)
        self._scanned: tuple[Pose, float] | None = None
        self._trail_end = belief.slam.pose
        self._cliffs: tuple[bool, ...] = ()
        self._lifted = False
        self._origin: Pose | None = None  # of another localiser's frame, in ours
        self._young_m = 0.0 if belief.floor_map.graph.keyframes else YOUNG_M

    def predict(self, evidence: Evidence) -> None:
        self.belief.slam.predict(self.belief.calibrator.odometry)

    def observe(self, evidence: Evidence) -> None:
        belief, percept = self.belief, evidence.percept
        belief.matched, belief.step_m = None, 0.0
        if percept.map_pose:
            self._follow(percept.map_pose, evidence.cloud)
        elif self._is_lifted(percept):
            belief.slam.lost |= bool(belief.floor_map.graph.keyframes)
        elif evidence.cloud and not self._origin:
            belief.calibrator.wiring.check(evidence.cloud, percept.odometry, belief.slam.lost)
            self._take_scan(percept, evidence.cloud)
        step_m = belief.slam.pose.distance_m(self._trail_end)
        if belief.placed and (step_m >= STEP_M or not len(belief.trail)):
            belief.trail.add(belief.slam.place, evidence.power != "off")
            self._trail_end, belief.step_m = belief.slam.pose, step_m if step_m < CARRIED_M else 0.0
            belief.driven_m += belief.step_m
            self._young_m -= belief.step_m

    def _follow(self, given: Pose, cloud: Cloud | None) -> None:
        """A stored floor keeps its own frame, and with it its keep-outs, even if the localiser has begun a new one."""
        belief, slam = self.belief, self.belief.slam
        if not self._origin:
            same = slam.pose.distance_m(given) < SAME_FRAME_M and abs(slam.pose.to(given).yaw) < SAME_FRAME_RAD
            self._origin = Pose() if same else slam.pose.then(given.to(Pose()))
        slam.pose = self._origin.then(given)
        if cloud:
            slam.follow(slam.pose, cloud)
            belief.matched, belief.scan_points = cloud, slam.pose.outward(cloud.points)

    def _is_lifted(self, percept: Percept) -> bool:
        """Held in the air, every cliff sensor sees nothing. Rolling too far over an edge sets them off one by one."""
        before, self._cliffs = self._cliffs, percept.cliffs
        at_once = not any(before) or (not all(before) and not percept.speed_m_s)
        self._lifted = len(percept.cliffs) > 2 and all(percept.cliffs) and (self._lifted or at_once)
        return self._lifted and not percept.speed_m_s

    def _take_scan(self, percept: Percept, cloud: Cloud) -> None:
        belief, slam, calibrator = self.belief, self.belief.slam, self.belief.calibrator
        assert percept.scan
        resting = percept.docked and self._scanned and self._scanned[0] == percept.odometry
        due = not self._scanned or percept.time_s >= self._scanned[1] + (IDLE_SCAN_S if resting else SCAN_S)
        if due and (slam.lost or calibrator.may_match(percept.scan, slam.local, slam.pose)):
            slam.take_improvement()
            predicted, was_lost = slam.pose, slam.lost
            slam.correct(cloud)
            self._scanned = None if slam.lost else (percept.odometry, percept.time_s)
            sound = not (was_lost or slam.lost or slam.starved) and slam.fit > TRACKING_FIT
            if turn_rad := calibrator.matched(predicted.to(slam.pose) if sound else None):
                young = self._young_m > 0
                slam.turn_lidar(cloud.sensor, turn_rad, young)
                if young:
                    # At once, since a wall that is off its place in the grid passes for someone walking.
                    belief.floor_map.occupancy = Occupancy.of_keyframes(slam.graph, belief.floor_map.mirrors)
                    belief.redraws += 1  # and again, in case an older drawing is still under way
                cloud = replace(cloud, points=Pose(*cloud.sensor, turn_rad).outward(cloud.points - cloud.sensor))
            belief.matched = cloud
        if not slam.lost:
            belief.scan_points = slam.pose.outward(
                clipped(cloud, slam.pose, belief.floor_map.mirrors, slam.graph).points
            )

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        graph = floor_map.graph
        return {
            "keyframes": [(len(k.cloud.points), k.cloud.sensor, k.cloud.all_round, k.parent) for k in graph.keyframes],
            "points": np.concatenate([k.cloud.points for k in graph.keyframes]).astype(np.float32),
            "poses": graph.poses,
            "links": graph.links,
        }

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        scans = np.split(stored["points"].astype(float), np.cumsum([k[0] for k in stored["keyframes"]])[:-1])
        keyframes = tuple(
            Keyframe.of(Cloud(points, tuple(sensor), all_round), parent)
            for points, (_, sensor, all_round, parent) in zip(scans, stored["keyframes"], strict=True)
        )
        links = stored["links"]
        if not np.isin([links["start"], links["end"]], np.arange(len(stored["poses"]))).all():
            raise ValueError("a link to no keyframe")  # compiled code would follow it unchecked
        floor_map.graph = PoseGraph(keyframes, stored["poses"], links)
