"""Where the robot is, by SLAM, and where it has been."""

import numpy as np

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.slam.graph import Keyframe, PoseGraph
from robot_agent.belief.trail import STEP_M
from robot_agent.geometry import Pose
from robot_agent.perception.scan import Cloud

SCAN_S = 0.15  # every other scan is matched and mapped; the wheels are good for the time between
IDLE_SCAN_S = 1.0
CARRIED_M = 0.3


class PoseFactor(Factor):
    """Keeps `slam`, `scan_points`, `matched`, `trail` and `step_m`."""

    order, needs_pose = 10, False

    def __init__(self, belief: Belief) -> None:
        super().__init__(belief)
        self._scanned: tuple[Pose, float] | None = None
        self._trail_end = belief.pose

    def predict(self, evidence: Evidence) -> None:
        self.belief.slam.predict(evidence.percept.odometry)

    def observe(self, evidence: Evidence) -> None:
        belief, percept = self.belief, evidence.percept
        # Held in the air, every cliff sensor sees nothing.
        lifted = len(percept.cliffs) > 2 and all(percept.cliffs) and not percept.speed_m_s
        belief.slam.lost |= lifted and bool(belief.floor_map.graph.keyframes)
        belief.matched, belief.step_m = None, 0.0
        if evidence.cloud and not lifted:
            resting = percept.docked and self._scanned and self._scanned[0] == percept.odometry
            if not self._scanned or percept.time_s >= self._scanned[1] + (IDLE_SCAN_S if resting else SCAN_S):
                belief.slam.correct(evidence.cloud)
                self._scanned = None if belief.slam.lost else (percept.odometry, percept.time_s)
                belief.matched = evidence.cloud
            if not belief.slam.lost:
                belief.scan_points = belief.pose.outward(evidence.cloud.points)
        step_m = belief.pose.distance_m(self._trail_end)
        if belief.placed and (step_m >= STEP_M or not len(belief.trail)):
            belief.trail.add(belief.slam.place, evidence.power != "off")
            self._trail_end, belief.step_m = belief.pose, step_m if step_m < CARRIED_M else 0.0
            belief.driven_m += belief.step_m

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
        floor_map.graph = PoseGraph(keyframes, stored["poses"], stored["links"])
