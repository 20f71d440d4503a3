"""The walls and rooms."""

import copy
from concurrent.futures import Future
from dataclasses import asdict, replace

import numpy as np

from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.mirrors import clipped
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.slam.graph import Place
from robot_agent.gridmap import Frame

REDRAW_M = 0.04  # the map is drawn again once a keyframe has moved this far


class LayoutFactor(Factor):
    """Keeps the occupancy grid. Rooms are found from the grid when a job needs them."""

    order = 20

    def __init__(self, belief: Belief) -> None:
        super().__init__(belief)
        self._drawn_poses = belief.floor_map.graph.poses
        self._redraws = belief.redraws
        self._redrawing: Future[Occupancy | None] | None = None

    def observe(self, evidence: Evidence) -> None:
        belief = self.belief
        if belief.matched:
            self._redraw_if_moved()
            pose, floor_map = belief.slam.pose, belief.floor_map
            cloud = clipped(belief.matched, pose, floor_map.mirrors, floor_map.graph)
            if belief.tracks.all:
                walking = belief.tracks.are_walkers(pose.outward(cloud.points), evidence.percept.time_s)
                cloud = replace(cloud, points=cloud.points[~walking])
            floor_map.occupancy.add(cloud, pose)

    def _redraw_if_moved(self) -> None:
        floor_map, graph = self.belief.floor_map, self.belief.floor_map.graph
        if self._redrawing and self._redrawing.done():
            redrawn, self._redrawing = self._redrawing.result(), None
            floor_map.occupancy = redrawn or floor_map.occupancy
            if not redrawn:
                self._drawn_poses = self._drawn_poses + 2 * REDRAW_M  # so that it is tried again
        count = len(self._drawn_poses)
        moved = (np.abs(graph.poses[:count] - self._drawn_poses) > REDRAW_M).any()
        if not self._redrawing and (moved or self._redraws != self.belief.redraws):
            mirrors, self._redraws = floor_map.mirrors, self.belief.redraws
            copied, self._drawn_poses = copy.copy(graph), graph.poses
            self._redrawing = self.belief.background.attempt(
                "redrawing the map", lambda: Occupancy.of_keyframes(copied, mirrors)
            )
        elif count < len(graph.poses):
            self._drawn_poses = np.concatenate([self._drawn_poses, graph.poses[count:]])

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        rooms, keys = floor_map.rooms, ("number", "anchor", "area_m2", "merged")
        return {
            "map_frame": asdict(floor_map.occupancy.frame),
            "counts": floor_map.occupancy.counts,
            "rooms": [{key: getattr(room, key) for key in keys} for room in rooms.all],
            "rooms_frame": asdict(rooms.frame),
            "labels": rooms.labels,
            "cuts": rooms.cuts,
            "highest_room": rooms.highest,
            "rooms_given": rooms.given,
        }

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        floor_map.occupancy.frame, floor_map.occupancy.counts = Frame.of(stored["map_frame"]), stored["counts"]
        rooms = tuple(
            Room(r["number"], Place.of(r["anchor"]), None, r["area_m2"], tuple(map(Place.of, r["merged"])))
            for r in stored["rooms"]
        )
        cuts = tuple((Place.of(start), Place.of(end)) for start, end in stored["cuts"])
        highest, given = stored.get("highest_room", 0), stored.get("rooms_given", False)
        floor_map.rooms = Rooms(rooms, Frame.of(stored["rooms_frame"]), stored["labels"], cuts, highest, given)
