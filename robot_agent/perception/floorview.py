"""The floor ahead as seen from above, in patches that each have a feature vector."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import grey_opening

from robot_agent.body import CameraMount
from robot_agent.geometry import Array
from robot_agent.perception.colours import colour_bins
from robot_agent.perception.models.sessions import as_pixels, network

PIXEL_M = 0.005
PATCH_PX = 8
PATCH_M = PIXEL_M * PATCH_PX
SIZE_PX = (112, 160)  # ahead, and across
WALL_MARGIN_M = 0.035
BEARING_BINS = 180
COLOUR_WEIGHT = 1.5


class Patches(NamedTuple):
    """Points of the floor in the robot's frame, and how each looks."""

    points: Array  # in the robot's frame
    features: Array
    colours: Array  # the bin of each pixel


def focal_px(mount: CameraMount, width: int) -> float:
    return width / 2 / math.tan(mount.fov_rad / 2)


def to_pixels(mount: CameraMount, shape: tuple[int, ...], points: Array, height_m: float = 0.0) -> Array:
    """Where points of the robot's frame appear in the image."""
    ahead, left, down = points[..., 0] - mount.x_m, points[..., 1], mount.height_m - height_m
    c, s = math.cos(mount.pitch_rad), math.sin(mount.pitch_rad)
    scale = focal_px(mount, shape[1]) / np.maximum(c * ahead + s * down, 1e-3)
    return np.stack([shape[1] / 2 - 0.5 - left * scale, shape[0] / 2 - 0.5 + (c * down - s * ahead) * scale], axis=-1)


def to_floor(mount: CameraMount, shape: tuple[int, ...], x_px: float, y_px: float, max_m: float) -> Array:
    """The point of the floor that a pixel shows, or the point `max_m` along its ray if that is nearer."""
    focal = focal_px(mount, shape[1])
    left, below = (shape[1] / 2 - x_px) / focal, (y_px - shape[0] / 2) / focal
    c, s = math.cos(mount.pitch_rad), math.sin(mount.pitch_rad)
    along = min(mount.height_m / max(s + c * below, 1e-6), max_m)
    return np.array([mount.x_m + along * (c - s * below), along * left])


class FloorView:
    """Cuts the floor in a frame into patches."""

    def __init__(self, mount: CameraMount) -> None:
        self._mount, self._session = mount, network("floor")
        self._shape: tuple[int, ...] = ()

    def patches(self, frame: Array, scan_points: Array) -> Patches:
        """Only floor in front of what the LiDAR sees, so that walls and furniture are not news."""
        if frame.shape != self._shape:
            self._prepare(frame.shape)
        valid = (self._in_frame & (self._range_m < self._clear_m(scan_points)[self._bins])).astype(np.float32)
        above = cv2.remap(frame, self._map, None, cv2.INTER_LINEAR).astype(np.float32)
        # Fill the rest with the floor beside it, or its outline would show in the features.
        weight = cv2.blur(valid, (41, 41))[..., None]
        filler = cv2.blur(above * valid[..., None], (41, 41)) / np.maximum(weight, 1e-4)
        above = np.where(valid[..., None] > 0, above, filler)
        [texture] = self._session.run(None, {"pixels": as_pixels(above)})
        texture = texture[0].transpose(1, 2, 0)
        size = texture.shape[1::-1]
        colour = np.log(cv2.resize(above, size, interpolation=cv2.INTER_AREA).clip(0) + 20)
        shade = colour.mean(axis=2, keepdims=True)  # light changes this more than it does the hue
        texture /= np.maximum(np.linalg.norm(texture, axis=2, keepdims=True), 1e-6)
        features = np.concatenate([texture, COLOUR_WEIGHT * (colour - 0.75 * shade)], axis=2)
        whole = cv2.resize(valid, size, interpolation=cv2.INTER_AREA) > 0.95
        bins = cv2.remap(colour_bins(frame), self._map, None, cv2.INTER_NEAREST) * (valid > 0)
        bins = bins.reshape(size[1], PATCH_PX, size[0], PATCH_PX).swapaxes(1, 2).reshape(*whole.shape, -1)
        points = cv2.resize(self._points, size, interpolation=cv2.INTER_AREA)
        return Patches(points[whole], features[whole].astype(np.float32), bins[whole])

    def _prepare(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        nearest_m = to_floor(self._mount, shape, shape[1] / 2, shape[0], 1.0)[0]
        ahead, across = np.mgrid[: SIZE_PX[0], : SIZE_PX[1]] + 0.5
        self._points = np.stack([nearest_m + ahead * PIXEL_M, (across - SIZE_PX[1] / 2) * PIXEL_M], axis=-1)
        self._map = to_pixels(self._mount, shape, self._points).astype(np.float32)
        self._in_frame = ((self._map >= 0) & (self._map <= (shape[1] - 1, shape[0] - 1))).all(axis=-1)
        self._range_m, self._bins = self._polar(self._points)

    def _polar(self, points: Array) -> tuple[Array, Array]:
        x, y = points[..., 0] - self._mount.x_m, points[..., 1]
        return np.hypot(x, y), ((np.arctan2(y, x) / math.pi + 0.5) * BEARING_BINS).astype(int).clip(0, BEARING_BINS - 1)

    def _clear_m(self, scan_points: Array) -> Array:
        """For each bearing from the camera, how far it is to within a margin of something solid."""
        near = scan_points[(scan_points[:, 0] > self._mount.x_m - WALL_MARGIN_M) & (np.hypot(*scan_points.T) < 1.5)]
        x, y = near[:, :1] - self._mount.x_m, near[:, 1:]
        bearings = ((np.arange(BEARING_BINS) + 0.5) / BEARING_BINS - 0.5) * math.pi
        along, aside = x * np.cos(bearings) + y * np.sin(bearings), y * np.cos(bearings) - x * np.sin(bearings)
        entry_m = along - np.sqrt(np.maximum(WALL_MARGIN_M**2 - aside**2, 0))
        clear_m = np.where((np.abs(aside) < WALL_MARGIN_M) & (along > 0), entry_m, np.inf).min(axis=0, initial=np.inf)
        return grey_opening(clear_m, 9)  # a few lost beams are no gap in the wall
