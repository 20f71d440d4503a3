"""Cliffs and low obstacles, which the robot finds by touch."""

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import Hazards


class HazardFactor(Factor):
    """Keeps the floor map's `hazards`."""

    order = 50

    def observe(self, evidence: Evidence) -> None:
        belief, percept = self.belief, evidence.percept
        if percept.bump_rad is not None or any(percept.cliffs):
            near = belief.slam.pose.inward(belief.scan_points)
            belief.floor_map.hazards.sense(percept, near, belief.profile, belief.floor_map.graph, belief.slam.pose)

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        return {"cliffs": floor_map.hazards.cliffs, "confirmed_cliffs": floor_map.hazards.confirmed}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        floor_map.hazards = Hazards(stored["cliffs"], confirmed=stored.get("confirmed_cliffs", stored["cliffs"][:0]))
