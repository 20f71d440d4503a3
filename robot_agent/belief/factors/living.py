"""People and pets."""

import math

from robot_agent.belief.factors import Evidence, Factor
from robot_agent.belief.mirrors import off_glass
from robot_agent.belief.things import Thing
from robot_agent.belief.tracks import Track
from robot_agent.perception.labels import LIVING

PLACE_EVERY_S = 0.5
NAMING_EVERY_S = 2.0
CHANCE = 0.95


class LivingFactor(Factor):
    """Keeps `tracks`, and puts the named ones among the floor map's things, which `ThingFactor` saves."""

    order = 15  # before a scan goes into the map
    _placed_s = _asked_s = -math.inf

    def observe(self, evidence: Evidence) -> None:
        belief, tracks, now_s = self.belief, self.belief.tracks, evidence.percept.time_s
        # A resting robot matches few of its scans, and a walker would get away between those.
        if belief.matched or (evidence.cloud and evidence.percept.docked and tracks.present):
            points = off_glass(belief.scan_points, belief.floor_map.mirrors, belief.floor_map.graph)
            tracks.scan(points, belief.slam.pose, belief.floor_map.occupancy, now_s)
        for found in (found for news in belief.news for found in news.found if found.label in LIVING):
            tracks.name(found, belief.scan_points, now_s)
        belief.news = []
        if tracks.all and now_s >= self._placed_s + PLACE_EVERY_S:
            self._placed_s = now_s
            for track in sorted(tracks.all, key=lambda track: track.seen_s):
                self._place(track, now_s)
            self._ask_the_camera(now_s)

    def _place(self, track: Track, now_s: float) -> None:
        floor_map = self.belief.floor_map
        if track.placed_as and track.placed_as != track.label:  # the camera has changed its mind
            floor_map.things.pop(track.placed_as, None)
        old, track.placed_as = floor_map.things.get(track.label or ""), None
        if not track.label or (old and old.kind == "placed") or any(r.name == track.label for r in floor_map.rooms.all):
            return
        track.placed_as, seen_s = track.label, self.belief.now_s - (now_s - track.seen_s)
        floor_map.things[track.label] = Thing(track.label, floor_map.pin(track.xy), seen_s, CHANCE, "living")

    def _ask_the_camera(self, now_s: float) -> None:
        belief = self.belief
        if (camera := belief.camera) and now_s >= self._asked_s + NAMING_EVERY_S:
            for track in belief.tracks.present:
                if track.wants_naming(belief.slam.pose, now_s) and camera.faces(belief.slam.pose, track.xy):
                    self._asked_s, track.tries = now_s, track.tries + 1
                    camera.want_detection(now_s)
