"""How dirty each room is."""

from dataclasses import asdict

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap

STRETCH_M = 0.5  # of driving, over which readings are averaged


class DirtFactor(Factor):
    """Keeps `dirt_readings` and the floor map's `dirt`. Growth is worked out when a level is read."""

    order = 40
    _sum = _metres = 0.0

    def observe(self, evidence: Evidence) -> None:
        belief, percept, dirt = self.belief, evidence.percept, self.belief.floor_map.dirt
        if belief.step_m and evidence.power != "off" and 0 <= percept.dirt <= 1:
            belief.dirt_readings.append((*belief.slam.pose, percept.dirt, percept.on_carpet))
            self._sum += percept.dirt * belief.step_m
            self._metres += belief.step_m
        if self._metres >= STRETCH_M:
            if number := belief.floor_map.rooms.number_at(belief.slam.pose.xy):
                now = dirt.get(number, RoomDirt()).at(belief.now_s)
                dirt[number] = now.sensed(self._sum / self._metres, self._metres, percept.on_carpet)
            self._sum = self._metres = 0.0

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        return {"dirt": {number: asdict(dirt) for number, dirt in floor_map.dirt.items()}}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        floor_map.dirt = {int(number): RoomDirt(**dirt) for number, dirt in stored["dirt"].items()}
