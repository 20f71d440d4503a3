"""Things, from the camera and from the owner."""

from dataclasses import asdict

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.slam.graph import Place
from robot_agent.belief.things import Thing


class ThingFactor(Factor):
    """Keeps `sights`, and the floor map's `things` with their `areas` and keep-outs."""

    order = 60

    def observe(self, evidence: Evidence) -> None:
        belief = self.belief
        if not belief.camera:
            return
        if news := belief.camera.update(evidence.percept, belief.slam.pose, belief.scan_points, belief.tracks.points):
            belief.sights.take(news, belief.camera.marks, belief.now_s)
            belief.news += news

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        things = [asdict(thing) for thing in floor_map.things.values()]
        owners = {"areas": floor_map.areas, "avoided": sorted(floor_map.avoided), "dismissed": floor_map.dismissed}
        return {"things": things, **owners}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        floor_map.things = {t["name"]: Thing(**t | {"place": Place.of(t["place"])}) for t in stored["things"]}
        floor_map.areas = {name: tuple(map(Place.of, corners)) for name, corners in stored["areas"].items()}
        floor_map.avoided = set(stored["avoided"])
        floor_map.dismissed = tuple(map(tuple, stored.get("dismissed", ())))
