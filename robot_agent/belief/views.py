"""What the camera has seen, kept so that any word can be looked up in it afterwards."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robot_agent.belief.camera import groups
from robot_agent.belief.things import BELIEVED_CHANCE
from robot_agent.body import CameraMount
from robot_agent.geometry import Array, Point, Pose
from robot_agent.perception import images
from robot_agent.perception.floorview import to_pixels
from robot_agent.perception.naming import square_crop
from robot_agent.perception.regions import WHOLE, balanced, embed_regions
from robot_agent.perception.words import Shares

FORMAT = 1
UNKNOWN = "unknown"
ONLY_CLOSE = (UNKNOWN, "puddle")  # from afar, any shine or rug passes for one
CELL_M, HEADINGS = 1.0, 6  # a view replaces the one from the same cell and heading
CLOSE_CELL_M, CLOSE_SIDES = 0.2, 3
FLOOR_FROM_M = 0.3  # ahead of the camera. Nearer floor is left to the close views
TILE_SHARE = 0.55  # of the frame's width, for each of two
WINDOWS = np.vstack([WHOLE, [(x, y, 7, height) for y, height in ((0, 7), (3, 7), (0, 14)) for x in (0, 3, 7)]])
ZOOMS = (1.0, 0.65)
CROP_M = 0.25
MIDDLE = np.array([(3, 3, 8, 8)])
RANGE_M = (0.5, 6.0)  # nearer, a thing fills the frame and can't be told
SAME_PLACE_M, SAME_CLOSE_M = 0.8, 0.25
HINT_SHARE, CLOSE_SHARE = 0.05, 0.35
BEST_VIEWS = 0.25  # of all that show a place, since many show it from a poor side
MAX_CANDIDATES = 8
BEHIND_M = 2.0


@dataclass(frozen=True, eq=False)
class View:
    """A frame, or if `close` a crop of something on the floor. Each region has a vector and a point on the map."""

    pose: Pose
    seen_s: float
    close: bool
    points: Array
    vectors: Array
    photo: bytes

    @property
    def key(self) -> str:
        return view_key(self.pose, tuple(self.points[0]) if self.close else None)

    @cached_property
    def shares(self) -> Shares:
        return Shares(self.vectors)

    def to_bytes(self) -> bytes:
        data, photo = io.BytesIO(), np.frombuffer(self.photo, np.uint8)
        np.savez(data, FORMAT, self.pose, self.seen_s, self.close, self.points, self.vectors, photo)
        return data.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "View":
        with np.load(io.BytesIO(data)) as content:
            version, pose, seen_s, close, points, vectors, photo = content.values()
        if version > FORMAT:
            raise ValueError("it was saved by a newer robot_agent")
        return View(Pose(*pose.tolist()), float(seen_s), bool(close), points, vectors, photo.tobytes())


class Candidate(NamedTuple):
    """A place where a word may fit."""

    point: Point
    chance: float
    seen_s: float
    view: View  # that shows it best


def view_key(pose: Pose, close_to: Point | None = None) -> str:
    (x, y), cell_m, count = close_to or pose.xy, *((CLOSE_CELL_M, CLOSE_SIDES) if close_to else (CELL_M, HEADINGS))
    side = round(pose.yaw / math.tau * count) % count
    return f"{'close' if close_to else 'scene'}_{round(x / cell_m)}_{round(y / cell_m)}_{side}"


def scene_view(frame: Array, mount: CameraMount, pose: Pose, scan_points: Array, now_s: float) -> View:
    """`scan_points` are in the robot's frame. A region is placed at the near side of what the LiDAR finds that way."""
    width, rows = frame.shape[1], _rows_of_scene(frame, mount)
    tiles = [(x, 0, TILE_SHARE * width, rows) for x in (0, (1 - TILE_SHARE) * width)]
    boxes, vectors = embed_regions(balanced(frame), tiles, WINDOWS)
    ahead = scan_points[scan_points[:, 0] > mount.x_m + 0.02]
    ahead = ahead[np.argsort(np.hypot(*ahead.T))]
    columns, points = to_pixels(mount, frame.shape, ahead)[:, 0], np.full((len(boxes), 2), np.inf)
    for k, (x, _, across, _) in enumerate(boxes.tolist()):
        if len(behind := ahead[np.abs(columns - x - across / 2) < 0.35 * across]):
            points[k] = behind[len(behind) // 5]
    kept = (np.hypot(*points.T) > RANGE_M[0]) & (np.hypot(*points.T) < RANGE_M[1])
    return View(pose, now_s, False, pose.outward(points[kept]), vectors[kept], images.encode(frame))


def share_ahead(frame: Array, mount: CameraMount, label: str) -> float:
    """How well the word fits what stands straight ahead, large or small.

    Each crop is embedded by itself, so this check doesn't repeat the mistakes that a region takes from its neighbours.
    """
    width, rows = frame.shape[1], _rows_of_scene(frame, mount)
    sides = [min(rows, width) * share for share in ZOOMS]
    crops = [((width - side) / 2, rows - side, side, side) for side in sides]
    return float(Shares(embed_regions(balanced(frame), crops, WHOLE).vectors).of([label]).max())


def _rows_of_scene(frame: Array, mount: CameraMount) -> float:
    row = to_pixels(mount, frame.shape, np.array([mount.x_m + FLOOR_FROM_M, 0]))[1]
    return float(np.clip(row, len(frame) / 2, len(frame)))


def close_view(crop: Array, point: Point, pose: Pose, now_s: float) -> View:
    vectors = embed_regions(crop, [(0, 0, crop.shape[1], crop.shape[0])], MIDDLE).vectors
    return View(pose, now_s, True, np.array([point]), vectors, images.encode(crop))


def crop_at(frame: Array, mount: CameraMount, pose: Pose, point: Point, size_m: float = 0.0) -> Array:
    """Of what may lie on the floor there."""
    ends = pose.inward(np.array(point)) + np.array([(0, 0.5), (0, -0.5)]) * max(CROP_M, 1.5 * size_m)
    (left, row), (right, _) = to_pixels(mount, frame.shape, ends, 0.02).tolist()
    return square_crop(frame, (left + right) / 2, row, min(right - left, len(frame)))


def candidates(views: Sequence[View], label: str) -> list[Candidate]:
    """The likeliest first."""
    found = _close_by([view for view in views if view.close], label)
    low = [each.point for each in found if each.chance >= BELIEVED_CHANCE]
    far = _from_afar([view for view in views if not view.close and len(view.points)], label)
    # The LiDAR misses a low thing, so from afar that is placed at whatever stands behind it.
    found += [each for each in far if all(math.dist(each.point, point) > BEHIND_M for point in low)]
    return sorted(found, key=lambda each: -each.chance)


def _close_by(views: list[View], label: str) -> list[Candidate]:
    """The floor check has found something there, so the only doubt is its name."""
    found = []
    for members in groups(np.reshape([view.points[0] for view in views], (-1, 2)), SAME_CLOSE_M):
        own = [views[k] for k in members]
        if label == UNKNOWN:
            named = _of_the_better(np.array([view.shares.known[0, :-1] for view in own])).max() >= CLOSE_SHARE
            shares = np.full(len(own), 0.0 if named else 1 - CLOSE_SHARE)
        else:
            shares = np.array([view.shares.of([label])[0, 0] for view in own])
        if (share := float(_of_the_better(shares))) > HINT_SHARE:
            x, y = np.mean([view.points[0] for view in own], axis=0).tolist()
            chance = float(np.interp(share, (0, CLOSE_SHARE, 1), (0, 0.5, 0.99)))
            found.append(Candidate((x, y), chance, max(view.seen_s for view in own), own[int(shares.argmax())]))
    return found


def _of_the_better(shares: Array) -> Array:
    """The mean of the two best views, which are rows."""
    return np.sort(shares, axis=0)[-2:].mean(axis=0)


def _from_afar(views: list[View], label: str) -> list[Candidate]:
    """A place's chance is the word's mean share in the better of its views. One view alone gives under a half."""
    if not views or label in ONLY_CLOSE:
        return []
    points, shares = (
        np.concatenate([view.points for view in views]),
        np.hstack([v.shares.of([label])[0] for v in views]),
    )
    owners = np.repeat(np.arange(len(views)), [len(view.points) for view in views])
    found, left = list[Candidate](), shares.copy()
    while len(found) < MAX_CANDIDATES and left[best := int(left.argmax())] > HINT_SHARE:
        near = np.hypot(*(points - points[best]).T) < SAME_PLACE_M
        by_view = np.full(len(views), -1.0)
        np.maximum.at(by_view, owners[near], shares[near])
        count = max(math.ceil(BEST_VIEWS * (by_view >= 0).sum()), 2)
        better = [k for k in np.argsort(-by_view)[:count].tolist() if by_view[k] >= 0]
        x, y = np.average(points[near], axis=0, weights=shares[near] ** 4).tolist()
        chance, seen_s = min(float(by_view[better].sum()) / count, 0.99), max(views[k].seen_s for k in better)
        found.append(Candidate((x, y), chance, seen_s, views[better[0]]))
        left[near] = 0
    return found
