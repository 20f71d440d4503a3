"""Mirrors."""

import math

import numpy as np

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.mirrors import Mirror, reflections
from robot_agent.belief.slam.graph import Place
from robot_agent.geometry import Pose

LOOK_EVERY_M = 0.25
SAME_M = 0.2
MAX_MIRRORS = 30


class MirrorFactor(Factor):
    """Keeps the floor map's `mirrors`. Only those that the robot has touched are saved."""

    order = 12
    _looked = Pose(math.inf)

    def observe(self, evidence: Evidence) -> None:
        belief, slam, floor_map = self.belief, self.belief.slam, self.belief.floor_map
        if not (belief.matched and slam.local and slam.pose.distance_m(self._looked) > LOOK_EVERY_M):
            return
        self._looked = slam.pose
        for glass, half_m in reflections(belief.matched, slam.pose, slam.local):
            known = ((floor_map.graph.locate(each.place).to(glass), each.half_m) for each in floor_map.mirrors)
            same = any(abs(x) < other_m and abs(y) < SAME_M for (x, y, _), other_m in known)
            if not (same or self._driven_through(glass, half_m) or len(floor_map.mirrors) >= MAX_MIRRORS):
                floor_map.mirrors += (Mirror(floor_map.graph.pin(glass), half_m),)
                belief.redraws += 1

    def _driven_through(self, glass: Pose, half_m: float) -> bool:
        graph = self.belief.floor_map.graph
        ends = glass.inward(graph.poses[:, :2])
        starts = ends[[keyframe.parent for keyframe in graph.keyframes]]
        trail = glass.inward(graph.locate_all(self.belief.trail.rows())[:, :2])
        crossed = (starts[:, 1] * ends[:, 1] < 0) & (np.abs(starts[:, 0] + ends[:, 0]) < 2 * half_m)
        return bool(crossed.any() or (np.abs(trail) < (half_m, 0.1)).all(axis=1).any())

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        return {"mirrors": [(each.place, each.half_m) for each in floor_map.mirrors if each.state == "touched"]}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        floor_map.mirrors = tuple(Mirror(Place.of(at), half_m, "touched") for at, half_m in stored.get("mirrors", ()))
