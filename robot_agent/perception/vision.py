"""A camera frame in; out come the floor's patches, the people and pets, and whether the camera is sound."""

import io
import zlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from robot_agent.body import CameraMount
from robot_agent.geometry import Array, Pose
from robot_agent.perception import images
from robot_agent.perception.detectors import MIN_SIDE_PX, Detector, Detr
from robot_agent.perception.exports import ExportedDetector
from robot_agent.perception.floorview import FloorView, Patches, to_floor, to_pixels
from robot_agent.perception.labels import LIVING

DARK = 14  # mean brightness, of 255
MAX_WIDTH_PX = 400
FAR_M = 4.0
FEET_TELL_M = 1.2  # from a camera near the floor, feet further off are too near the horizon to give a range
SAME_SURFACE_M = 0.15
NO_MODELS = "the vision models are missing"
NO_PATCHES = Patches(np.empty((0, 2)), np.empty((0, 0)), np.empty((0, 0)))


class Found(NamedTuple):
    """A detection, placed on the floor."""

    label: str
    x_m: float  # in the robot's frame
    y_m: float
    score: float = 1.0
    believed: bool = True  # enough to go on the map. The default detector is not, about things


class Sight(NamedTuple):
    """All that perception has made of one frame."""

    odometry: Pose
    frame: Array
    patches: Patches
    fault: str = ""
    found: tuple[Found, ...] = ()

    @staticmethod
    def failed(odometry: Pose, fault: str) -> "Sight":
        return Sight(odometry, np.zeros((8, 8, 3), np.uint8), NO_PATCHES, fault)

    def to_bytes(self) -> bytes:
        data, photo = io.BytesIO(), np.frombuffer(images.encode(self.frame), np.uint8)
        labels, places = [f.label for f in self.found], [f[1:] for f in self.found]
        np.savez(data, self.odometry, photo, *self.patches, self.fault, labels, places)
        return data.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Sight":
        with np.load(io.BytesIO(data)) as content:
            odometry, photo, points, features, colours, fault, labels, places = content.values()
        rows = zip(labels, places.tolist(), strict=True)
        found = tuple(Found(str(label), x_m, y_m, score, bool(believed)) for label, (x_m, y_m, score, believed) in rows)
        return Sight(
            Pose(*odometry.tolist()),
            images.decode(photo.tobytes()),
            Patches(points, features, colours),
            str(fault),
            found,
        )


def open_detector(file: Path | None) -> Detector:
    return ExportedDetector(file) if file else Detr()


def frame_of(image: Array | bytes) -> Array:
    """Of a frame, or of a sight from a perception process."""
    return Sight.from_bytes(image).frame if isinstance(image, bytes) else image


class Vision:
    """`look` is quick and `detect` is slow. Each may have a thread of its own."""

    def __init__(self, mount: CameraMount, detector_file: Path | None = None) -> None:
        self._mount, self._floor = mount, FloorView(mount)
        self._detector, self._own_detector = open_detector(detector_file), detector_file is not None
        self._last = (0, Pose())

    def look(self, frame: Array, scan_points: Array, odometry: Pose) -> Sight:
        (checksum, before), self._last = self._last, (zlib.crc32(np.ascontiguousarray(frame).data), odometry)
        frame = _shrunk(frame)
        frozen = checksum == self._last[0] and before != odometry
        if fault := "the camera is dark" if frame.mean() < DARK else "the camera is frozen" if frozen else "":
            return Sight(odometry, frame, NO_PATCHES, fault)
        return Sight(odometry, frame, self._floor.patches(frame, scan_points))

    def detect(self, frame: Array, scan_points: Array) -> tuple[Found, ...]:
        frame, found = _shrunk(frame), []
        ahead = scan_points[scan_points[:, 0] > self._mount.x_m + 0.02]
        ahead = ahead[np.argsort(np.arctan2(ahead[:, 1], ahead[:, 0]))]
        columns = to_pixels(self._mount, frame.shape, ahead)[:, 0]
        for label, score, (x, y, width, height) in self._detector.detect(frame, max(frame.shape[1], MIN_SIDE_PX)):
            # What the LiDAR finds in that direction, unless its feet clearly meet the floor in front of that.
            feet = to_floor(self._mount, frame.shape, x + width / 2, y + height, FAR_M)
            behind = ahead[_of_the_box(ahead, np.abs(columns - x - width / 2) / max(width, 1))]
            ranked = behind[np.argsort(np.hypot(*behind.T))]
            # Not the very nearest, which may be a stray.
            options = ranked[len(ranked) // 4 :][:1]
            if not len(options) or np.hypot(*feet) < FEET_TELL_M:
                options = np.vstack([feet, options])
            x_m, y_m = options[np.hypot(*options.T).argmin()].tolist()
            found.append(Found(label, x_m, y_m, score, label in LIVING or self._own_detector))
        return tuple(found)


def _of_the_box(points: Array, aside: Array) -> Array:
    """Which points, in order of bearing, are of a thing. `aside` is their offset from its box's middle, in widths.

    A surface that runs on past the box is the wall behind the thing, or a door frame that it is seen past.
    """
    surfaces = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T) > SAME_SURFACE_M)
    own = (aside < 0.5) & ~np.isin(surfaces, surfaces[aside > 0.8])
    return own if own.any() else aside < 0.4


def _shrunk(frame: Array) -> Array:
    zoom = MAX_WIDTH_PX / frame.shape[1]
    return frame if zoom >= 1 else cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
