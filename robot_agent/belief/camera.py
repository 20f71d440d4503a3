"""Brings what the camera sees into the belief. It works beside the tick, and drops frames while it is busy."""

import math
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.clutter import Clutter
from robot_agent.body import CameraMount, Percept
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Point, Pose, wrap
from robot_agent.perception.floorview import PATCH_M, to_pixels
from robot_agent.perception.naming import Namer, square_crop
from robot_agent.perception.vision import Found, Sight, Vision

LOOK_EVERY_M, LOOK_EVERY_RAD, LOOK_EVERY_S = 0.08, 0.4, 1.0
DETECT_EVERY_M = 3.0  # in simulation, where frames come by distance; a live robot detects once a second
REMOTE_DETECTION_S = 2.0
SILENT_M = 0.8
JOINED_M = 2.2 * PATCH_M
NAMING_RANGE_M = 0.8
MAX_NAMED = 2  # a frame


class Sighting(NamedTuple):
    """Something on the floor, as one frame showed it."""

    point: Point
    range_m: float
    photo: Array
    name: str | None
    cosine: float


class Detected(NamedTuple):
    """What the detector has named in one frame, in the map's frame."""

    label: str
    point: Point
    score: float = 1.0
    believed: bool = True
    seen_from: Point | None = None
    time_s: float | None = None  # of the frame


@dataclass
class News:
    """What one frame added. Points are in the map's frame."""

    sightings: list[Sighting] = field(default_factory=list)
    found: list[Detected] = field(default_factory=list)
    plain: Array = field(default_factory=lambda: np.empty((0, 2)))  # floor with nothing on it
    frame: Array | None = None  # if it is sound
    pose: Pose = field(default_factory=Pose)
    scan_points: Array = field(default_factory=lambda: np.empty((0, 2)))  # in the robot's frame


def groups(points: Array, joined_m: float = JOINED_M) -> list[Array]:
    """The indices of each bunch of marks."""
    labels = _label_groups(np.ascontiguousarray(points, float), joined_m)
    return [np.flatnonzero(labels == k) for k in range(labels.max(initial=-1) + 1)]


@compiled("i8[::1](f8[:,::1], f8)")
def _label_groups(points: Array, joined_m: float) -> Array:
    """It runs on every scan that shows a walker, where SciPy's graphs take a millisecond just to set up."""
    labels, count = np.full(len(points), -1), 0
    for first in range(len(points)):
        if labels[first] >= 0:
            continue
        labels[first], waiting, count = count, [first], count + 1
        while waiting:
            x, y = points[waiting.pop()]
            for k in range(first, len(points)):
                if labels[k] < 0 and (points[k, 0] - x) ** 2 + (points[k, 1] - y) ** 2 <= joined_m**2:
                    labels[k] = labels[first]
                    waiting.append(k)
    return labels


class CameraTracker:
    """With no `vision`, percepts must bring their own sights."""

    def __init__(self, mount: CameraMount, vision: Vision | None, background: Background, by_distance: bool) -> None:
        self.namer: Namer | None = None
        self.fault: str | None = None
        self.marks: Array = np.empty((0, 2))
        self.chances: Array = np.empty(0)
        self.colours: Array = np.empty((0, 64), np.uint16)
        self.took_frame = False
        self.wanted_s = math.inf  # the first frame from then on goes to the detector, whatever the usual rate
        self.detected_s = -math.inf  # when the newest frame that the detector has finished was taken
        self.newest: tuple[Array | bytes, float] | None = None  # a frame or a sight, with its time
        self._mount, self._vision, self._background, self.by_distance = mount, vision, background, by_distance
        self._clutter = Clutter()
        self._looking: Future[tuple[str, News] | None] | None = None
        self._detecting: Future[News | None] | None = None
        self._detecting_s = -math.inf
        self._driven: list[Point] = []
        self._last_pose: Pose | None = None
        self._looked = Pose(math.inf), -math.inf
        self._odometer_m, self._looked_at_m, self._detected = 0.0, 0.0, -math.inf

    def update(self, percept: Percept, pose: Pose, scan_points: Array, living: Array) -> list[News]:
        """`scan_points`, and the outlines of the `living`, are in the map's frame."""
        news = self._collect()
        if (image := percept.sight or percept.frame) is not None:
            self.newest = image, percept.time_s
            # A perception process detects at its own rate, and sends the result with a later frame.
            self.detected_s = percept.time_s - REMOTE_DETECTION_S if percept.sight else self.detected_s
        if step_m := percept.odometry.distance_m(self._last_pose or percept.odometry):
            self._odometer_m += step_m
            self._driven = [*self._driven[-100:], pose.xy]
        self._last_pose, (where, when_s) = percept.odometry, self._looked
        if self._odometer_m > self._looked_at_m + SILENT_M and not self._looking:
            self.fault = "the camera is silent"
        moved = pose.distance_m(where) > LOOK_EVERY_M or abs(wrap(pose.yaw - where.yaw)) > LOOK_EVERY_RAD
        due = (
            moved
            or percept.time_s >= self.wanted_s
            or percept.sight is not None
            or percept.time_s > when_s + LOOK_EVERY_S
        ) and not self._looking
        self.took_frame = due and (percept.frame is not None or percept.sight is not None)
        if self.took_frame:
            self._looked, self._looked_at_m = (pose, percept.time_s), self._odometer_m
            self._start(percept, pose, pose.inward(scan_points), living.copy())
        return news

    def recall(self, marks: Array, colours: Array) -> None:
        """Marks from an earlier run hold until their places are seen to be plain floor."""
        self._clutter.recall(marks, colours)
        self._copy_marks()

    def _copy_marks(self) -> None:
        self.marks, self.chances, self.colours = self._clutter.points, self._clutter.chances, self._clutter.colours

    def want_detection(self, now_s: float) -> None:
        self.wanted_s = min(self.wanted_s, now_s)

    def faces(self, pose: Pose, point: Point) -> bool:
        x, y, _ = pose.to(Pose(*point))
        return abs(math.atan2(y, x - self._mount.x_m)) < 0.45 * self._mount.fov_rad

    def _collect(self) -> list[News]:
        news = []
        if self._looking and self._looking.done():
            looked, self._looking = self._looking.result(), None
            if looked:
                self.fault = looked[0] or None
                self._copy_marks()
                news.append(looked[1])
        if self._detecting and self._detecting.done():
            news += filter(None, [self._detecting.result()])
            self._detecting, self.detected_s = None, self._detecting_s
        return news

    def _start(self, percept: Percept, pose: Pose, near: Array, living: Array) -> None:
        vision, frame, driven, self._driven = self._vision, percept.frame, np.reshape(self._driven, (-1, 2)), []

        def look() -> tuple[str, News]:
            if percept.sight:
                sight = Sight.from_bytes(percept.sight)
            else:
                assert vision and frame is not None
                sight = vision.look(frame, near, percept.odometry)
            news = self._digest(sight, then := pose.then(percept.odometry.to(sight.odometry)), driven, living)
            news.frame, news.pose = None if sight.fault else sight.frame, then
            news.scan_points = then.inward(pose.outward(near))
            return sight.fault, news

        self._looking = self._background.attempt("watching the floor", look)
        clock = self._odometer_m / DETECT_EVERY_M if self.by_distance else percept.time_s
        due = clock >= self._detected + 1 or percept.time_s >= self.wanted_s
        if vision and frame is not None and not (self._detecting or self.fault) and due:
            self._detected, self._detecting_s, self.wanted_s = clock, percept.time_s, math.inf
            self._detecting = self._background.attempt(
                "looking for people and pets",
                lambda: News(found=_placed(vision.detect(frame, near), pose, percept.time_s)),
            )

    def _digest(self, sight: Sight, pose: Pose, driven: Array, living: Array) -> News:
        strange, plain = self._clutter.update(sight.patches, pose, (self._mount.x_m, 0.0), driven, living)
        news = News([], _placed(sight.found, pose), plain)
        for rank, members in enumerate(sorted(groups(strange), key=len, reverse=True)):
            local = pose.inward(strange[members])
            range_m = float(np.hypot(*local.T).min())
            # From the floor in front of the marks to as high as a low thing stands.
            corners = [
                to_pixels(self._mount, sight.frame.shape, np.add(local, (dx, dy)), z)
                for dx, z in ((-0.02, 0), (0, 0.03))
                for dy in (-0.02, 0.02)
            ]
            low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
            column, row = (low + high) / 2
            photo = square_crop(
                sight.frame, column, row, min(max(1.6 * float((high - low).max()), 56), len(sight.frame))
            )
            whole = low[0] > 0 and high[0] < sight.frame.shape[1] and range_m < NAMING_RANGE_M
            named = self.namer.name(photo) if self.namer and whole and rank < MAX_NAMED else None
            x, y = strange[members].mean(axis=0).tolist()
            news.sightings.append(Sighting((x, y), range_m if whole else range_m + 1, photo, *(named or (None, 0.0))))
        return news


def _placed(found: tuple[Found, ...], pose: Pose, time_s: float | None = None) -> list[Detected]:
    return [Detected(f.label, pose.then(Pose(f.x_m, f.y_m)).xy, f.score, f.believed, pose.xy, time_s) for f in found]
