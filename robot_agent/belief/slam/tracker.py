"""Follows the robot through the pose graph, and extends the graph where the floor is new.

Keyframes are added by place and not by time, so the graph stops growing once the home is known,
and localising in a saved map is the same work as mapping.
"""

import copy
import math
from collections import deque
from concurrent.futures import Future

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.slam.graph import Keyframe, Place, PoseGraph
from robot_agent.belief.slam.loops import TRUSTED_M, Loop, find_loop
from robot_agent.belief.slam.matching import Match, align, search
from robot_agent.belief.slam.relocalise import relocalise
from robot_agent.belief.slam.surfels import MIN_SURFELS, SurfelIndex, build_index, fit_surfels, moved
from robot_agent.geometry import Array, Point, Pose
from robot_agent.perception.scan import Cloud

KEYFRAME_SPACING_M = 0.6
LOCAL_KEYFRAMES = 14
LINKS_PER_KEYFRAME = 4
OPTIMISE_EVERY = 20  # keyframes
TRACKING_FIT = 0.5
NOVEL_FIT = 0.7
RECOGNISED_FIT = 0.7
MOVED_FIT = 0.85
JUMP_FIT, LOST_FIT, SAME_VIEW_FIT = 0.12, 0.3, 0.75
HINT_M, HINT_RAD = 0.8, 0.6
SPUN_FIT, SPUN_RAD = 0.4, 1.2
DRIVEN_INFORMATION = np.diag([0.02**-2, 0.02**-2, 0.01**-2])


class Slam:
    """The robot's pose, and the graph that it is in."""

    def __init__(
        self, start: Pose, background: Background, graph: PoseGraph | None = None, may_be_carried: bool = True
    ) -> None:
        self.graph = graph or PoseGraph()
        self.pose = start
        self.fit = 1.0  # share of the last scan that lay on the map
        self.loops_closed = 0
        self.lost = False  # nothing is added to the map until the robot has found itself again
        self.starved = False  # the last scan was too sparse to use
        self.at_viewpoint = False  # the next scan is worth a keyframe, even near another
        self._may_be_carried = may_be_carried
        self._last_scan: tuple[Array, Pose] | None = None
        self._searching: tuple[Future[Match | None], Pose] | None = None
        self._background = background
        self._odometry: Pose | None = None
        self._unmatched_m = self._unmatched_rad = 0.0
        self._anchors: deque[int] = deque(maxlen=4)  # the keyframes passed last, newest at the end
        self._members: Array = np.empty(0, int)
        self.local: SurfelIndex | None = None  # the keyframes nearby
        self._improving: Future[tuple[Loop | None, Array | None] | None] | None = None
        self._optimised_count = len(self.graph.poses)
        if self.graph.keyframes:
            self._anchor_to(self.graph.pin(start).keyframe)

    @property
    def place(self) -> Place:
        anchor = self._anchors[-1]
        return Place(anchor, self.graph.pose(anchor).to(self.pose))

    def predict(self, odometry: Pose) -> None:
        """The transition model: move as the wheels say."""
        if not all(map(math.isfinite, odometry)):
            return
        if self._odometry is not None:
            step = self._odometry.to(odometry)
            self.pose = self.pose.then(step)
            self._unmatched_m += math.hypot(step.x, step.y)
            self._unmatched_rad += abs(step.yaw)
        self._odometry = odometry

    def correct(self, cloud: Cloud) -> None:
        """The sensor model: move to where the scan fits the keyframes nearby."""
        self.take_improvement()
        surfels = fit_surfels(cloud.points, *cloud.sensor)
        self.starved = len(surfels) < MIN_SURFELS
        if self.starved:
            return
        if self.local is None:
            self._anchor_to(self.graph.add(Keyframe(cloud, surfels, 0), self.pose))
            return
        if self.lost:
            self._search(surfels)
            return
        match = self._track(self.local, surfels)
        if self._may_be_carried and self._has_jumped(match, surfels):
            self.lost = True
            return
        self._last_scan = surfels, match.pose
        self.pose, self.fit = match.pose, match.fit
        self._unmatched_m = self._unmatched_rad = 0.0
        apart_m = self._views_apart_m(self._members, cloud.all_round)
        nearest, nearest_m = int(self._members[k := apart_m.argmin()]), apart_m[k]
        novel, self.at_viewpoint = self.at_viewpoint or match.fit < NOVEL_FIT, False
        if nearest_m > KEYFRAME_SPACING_M * (0.3 if novel else 1):
            self._add_keyframe(Keyframe(cloud, surfels, self._anchors[-1]))
        elif nearest != self._anchors[-1] and apart_m[self._members == self._anchors[-1]] > nearest_m + 0.15:
            self._anchor_to(nearest)
        else:
            return
        self._start_improvement()

    def follow(self, pose: Pose, cloud: Cloud) -> None:
        """In place of `correct`, where another localiser knows the pose. Keyframes then only tie things to places."""
        self.pose, self.lost, self.fit = pose, False, 1.0
        surfels = fit_surfels(cloud.points, *cloud.sensor)
        self.starved = len(surfels) < MIN_SURFELS
        if not self.starved and not (self.graph.straight_m(pose) < KEYFRAME_SPACING_M).any():
            parent = self._anchors[-1] if self._anchors else 0
            if new := self.graph.add(Keyframe(cloud, surfels, parent), pose):
                self.graph.link(parent, new, self.graph.pose(parent).to(pose), DRIVEN_INFORMATION)
        if self.graph.keyframes and [self.graph.pin(pose).keyframe] != list(self._anchors):
            self._move_to(pose)

    def take_hint(self, pose: Pose, cloud: Cloud) -> bool:
        """The owner's word for where the robot is. False if the scan fits nowhere near that."""
        surfels = fit_surfels(cloud.points, *cloud.sensor)
        nearby = self.graph.index(np.argsort(self.graph.straight_m(pose))[:LOCAL_KEYFRAMES])
        match, _ = search(nearby, surfels, pose, HINT_M, HINT_RAD)
        if match.fit >= TRACKING_FIT:
            self._move_to(match.pose)
            self.lost, self.fit, self._last_scan, self._searching = False, match.fit, None, None
        return match.fit >= TRACKING_FIT

    def recognise(self, cloud: Cloud) -> float:
        """If the scan was taken near the present pose in this map, move there and return its fit. Otherwise 0."""
        surfels = fit_surfels(cloud.points, *cloud.sensor)
        if self.local is None or len(surfels) < MIN_SURFELS:
            return 0.0
        match = align(self.local, surfels, self.pose)
        if match.fit < 0.9:
            match = max(match, search(self.local, surfels, self.pose, 1.0, 0.5)[0], key=lambda m: m.fit)
        # Some corner of most homes fits fairly well, so a match away from the expected pose must be better.
        if match.fit < (RECOGNISED_FIT if self.pose.distance_m(match.pose) < 0.1 else MOVED_FIT):
            return 0.0
        self.pose = match.pose
        return match.fit

    def find(self, cloud: Cloud) -> float:
        """As `recognise`, for anywhere in this map. It takes a while."""
        surfels = fit_surfels(cloud.points, *cloud.sensor)
        if not (match := len(surfels) >= MIN_SURFELS and relocalise(self.graph, surfels)):
            return 0.0
        self._move_to(match.pose)
        return match.fit

    def turn_lidar(self, sensor: Point, angle_rad: float, with_map: bool) -> None:
        """The LiDAR has turned out to point elsewhere. A map that was begun in that error can be put right too."""
        turn = Pose(*sensor, angle_rad).then(Pose(-sensor[0], -sensor[1]))
        (anchor, offset), self._last_scan = self.place, None
        if with_map:
            turned, self._improving, offset = self.graph.turned(turn), None, turn.then(offset)
            self.graph.keyframes, self.graph.poses, self.graph.links = turned.keyframes, turned.poses, turned.links
            self._anchor_to(anchor)
        self.pose = self.graph.locate(Place(anchor, offset.then(turn.to(Pose()))))

    def _move_to(self, pose: Pose) -> None:
        self.pose = pose
        self._anchors.clear()
        self._anchor_to(self.graph.pin(pose).keyframe)

    def take_improvement(self) -> None:
        """Adopt the loop closure and optimised poses that the background has ready, if any."""
        if not (self._improving and self._improving.done()):
            return
        (loop, poses), self._improving = self._improving.result() or (None, None), None
        if loop:
            self.graph.link(*loop)
            self.loops_closed += 1
        if poses is not None:
            self.adopt(poses)

    def adopt(self, poses: Array) -> None:
        """Move the keyframes to `poses`. Newer keyframes and the robot move along."""
        place, old = self.place, copy.copy(self.graph)
        self._optimised_count = len(poses)
        for k in range(len(poses), len(old.poses)):
            parent = old.keyframes[k].parent
            poses = np.vstack([poses, Pose(*poses[parent]).then(old.pose(parent).to(old.pose(k)))])
        self.graph.poses = poses
        self.pose = self.graph.locate(place)
        self._anchor_to(place.keyframe)

    def _has_jumped(self, match: Match, surfels: Array) -> bool:
        """New floor also fits the map badly, but it comes into view bit by bit."""
        if match.fit > max(self.fit - JUMP_FIT, LOST_FIT) or not self._last_scan:
            return False
        before = build_index(moved(*self._last_scan))
        return align(before, surfels, match.pose).fit < SAME_VIEW_FIT

    def _search(self, surfels: Array) -> None:
        if self._searching is None:
            graph, expected = copy.copy(self.graph), self.pose
            self._searching = (
                self._background.attempt("relocalising", lambda: relocalise(graph, surfels, expected)),
                expected,
            )
        elif self._searching[0].done():
            (future, then), self._searching = self._searching, None
            if match := future.result():
                self._move_to(match.pose.then(then.to(self.pose)))
                self.lost, self.fit, self._last_scan = False, match.fit, None

    def _track(self, local: SurfelIndex, surfels: Array) -> Match:
        sigma_m = 0.005 + 0.1 * self._unmatched_m + 0.03 * self._unmatched_rad
        sigma_rad = 0.02 + 0.3 * self._unmatched_rad + 0.1 * self._unmatched_m
        match = align(local, surfels, self.pose, sigma_m, sigma_rad)
        if match.fit < TRACKING_FIT or match.fit < self.fit - 0.25:
            wider, _ = search(local, surfels, self.pose, 0.3, 0.3)
            match = wider if wider.fit > match.fit + 0.15 else match
        # A wheel that catches on a low foot spins the robot round. A log's sparse scans drop in fit for other reasons.
        if self._may_be_carried and match.fit < self.fit - SPUN_FIT:
            turned, _ = search(local, surfels, self.pose, 0.3, SPUN_RAD)
            match = turned if turned.fit > self.fit - JUMP_FIT else match
        return match

    def _views_apart_m(self, keyframes: Array, all_round: bool) -> Array:
        x, y, yaw = self.graph.poses.take(keyframes, axis=0).T
        apart_m = np.hypot(x - self.pose.x, y - self.pose.y)
        return apart_m if all_round else np.hypot(apart_m, (yaw + (np.pi - self.pose.yaw)) % math.tau - np.pi)

    def _add_keyframe(self, keyframe: Keyframe) -> None:
        graph = self.graph
        new = graph.add(keyframe, self.pose)
        graph.link(keyframe.parent, new, graph.pose(keyframe.parent).to(self.pose), DRIVEN_INFORMATION)
        order = np.argsort(self._views_apart_m(self._members, keyframe.cloud.all_round))
        for old in self._members[order[:LINKS_PER_KEYFRAME]].tolist():
            guess = graph.pose(old).to(self.pose)
            match = align(build_index(graph.keyframes[old].surfels), keyframe.surfels, guess, 0.03, 0.03)
            if match.fit > 0.35:
                graph.link(old, new, match.pose, match.information)
        self._anchor_to(new)

    def _anchor_to(self, keyframe: int) -> None:
        if keyframe in self._anchors:
            self._anchors.remove(keyframe)
        self._anchors.append(keyframe)
        linked_m = self.graph.linked_m(keyframe)
        everyone = np.arange(len(linked_m))
        apart_m = self._views_apart_m(everyone, self.graph.keyframes[keyframe].cloud.all_round) + linked_m / 4
        nearest = np.argsort(apart_m)[:LOCAL_KEYFRAMES]
        self._members = np.union1d(nearest[linked_m[nearest] < TRUSTED_M + 4], self._anchors)
        self.local = self.graph.index(self._members)

    def _start_improvement(self) -> None:
        if self._improving is None:
            graph, keyframe = copy.copy(self.graph), self._anchors[-1]
            due = len(graph.poses) - self._optimised_count >= OPTIMISE_EVERY
            self._improving = self._background.attempt("closing loops", lambda: _improve(graph, keyframe, due))


def _improve(graph: PoseGraph, keyframe: int, due: bool) -> tuple[Loop | None, Array | None]:
    loop = find_loop(graph, keyframe)
    if loop:
        graph.link(*loop)
    return loop, graph.optimised(new_loop=bool(loop)) if loop or due else None
