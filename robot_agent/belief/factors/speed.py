"""The owner's speed mask."""

from dataclasses import asdict

from robot_agent.belief.factors import Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.speedmask import SpeedMask
from robot_agent.gridmap import Frame


class SpeedFactor(Factor):
    """Stores the floor map's `speed_mask`, which no sensor changes."""

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        if not floor_map.speed_mask:
            return {}
        facts = asdict(floor_map.speed_mask)
        return {"speed_values": facts.pop("values"), "speed_mask": facts}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        if facts := stored.get("speed_mask"):
            floor_map.speed_mask = SpeedMask(
                **facts | {"frame": Frame.of(facts["frame"])}, values=stored["speed_values"]
            )
