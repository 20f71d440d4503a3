"""The pieces of a cleaning plan: edges, lanes, and dabs at the patches between them.

Each function clears from `todo` the floor that its strokes will sweep.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy import ndimage

from robot_agent.belief.trail import erase
from robot_agent.geometry import Array, Pose, length_m, resample
from robot_agent.gridmap import Frame
from robot_agent.motion.floor import Floor
from robot_agent.motion.route import STEP_M

WORTH_M2_PER_M = 0.045  # a metre of driving must sweep this much new floor
LANE_OVERLAP_M = 0.005
LANE_ROWS = 12
LANE_TURN_M = 0.35  # what starting another lane costs
LANE_TRIM_M = 0.07  # the round nozzle reaches past a lane's end
LANE_END_M = 0.2  # that may be bent
SHAPE_M = 0.008
BRIDGE_M = 0.2
MIN_PATCH_M2 = 0.01


@dataclass(frozen=True)
class Stroke:
    """One unbroken piece of a cleaning path."""

    corners: Array
    pinned: Array  # the corners that must not be moved, which keeps lanes straight and parallel
    gain_m2: float = math.inf

    @staticmethod
    def of(points: Array, gain_m2: float = math.inf) -> "Stroke":
        """With no more corners than its shape needs."""
        if len(points) > 2:
            # In two halves, or OpenCV would take a loop's two ends for one point.
            halves = (points[: len(points) // 2 + 1], points[len(points) // 2 :])
            first, second = (cv2.approxPolyDP(half.astype(np.float32), SHAPE_M, False)[:, 0] for half in halves)
            points = np.concatenate([first, second[1:]], dtype=float)
        return Stroke(points, np.zeros(len(points), bool), gain_m2)

    def part(self, corners: slice) -> "Stroke":
        return Stroke(self.corners[corners], self.pinned[corners], self.gain_m2)

    def pieces(self, piece_m: float) -> list["Stroke"]:
        """Cut at corners about that far apart. Each has the gain of the whole."""
        along_m = np.hypot(*np.diff(self.corners[:-1], axis=0, prepend=self.corners[:1]).T).cumsum()
        cuts = [0, *(1 + np.flatnonzero(np.diff(along_m // piece_m))), len(self.corners) - 1]
        return [self.part(slice(first, last + 1)) for first, last in pairwise(cuts)]


def edge_strokes(floor: Floor, region: Array, todo: Array) -> list[Stroke]:
    frame, reach_m = floor.frame, floor.profile.swath_m / 2
    contours, _ = cv2.findContours(floor.roomy.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    strokes = []
    for contour in sorted(contours, key=len, reverse=True):
        if not region[contour[:, 0, 1], contour[:, 0, 0]].any():
            continue
        smooth = ndimage.uniform_filter1d(contour[:, 0].astype(float), 3, axis=0, mode="wrap")
        points = resample(frame.points(np.vstack([smooth, smooth[:1]])), STEP_M)
        inside = region[frame.index(points)]
        gains_m2 = np.zeros(len(points))
        gains_m2[inside] = erase(todo.copy(), frame, points[inside], reach_m)
        rate = ndimage.uniform_filter1d(gains_m2, 9, mode="wrap") / STEP_M
        wanted = inside & (rate > WORTH_M2_PER_M)
        bridge = round(BRIDGE_M / STEP_M) | 1
        wanted = ndimage.minimum_filter1d(ndimage.maximum_filter1d(wanted, bridge, mode="wrap"), bridge, mode="wrap")
        shift = int(wanted.argmin())
        points, wanted = np.roll(points, -shift, axis=0), np.roll(wanted, -shift)
        for first, end in runs(wanted):
            gain_m2 = erase(todo, frame, points[first:end], reach_m).sum()
            strokes.append(Stroke.of(points[first:end], gain_m2))
    return strokes


def lane_strokes(floor: Floor, region: Array, todo: Array, least_m: float = 0.0) -> list[Stroke]:
    """Each open stretch gets lanes along or across the room, whichever is the shorter drive."""
    direction_rad = _direction(floor, region)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(without_slivers(todo).astype(np.uint8), connectivity=4)
    strokes = []
    for k in range(1, count):
        if stats[k, cv2.CC_STAT_AREA] * floor.frame.cell_m**2 < 3 * MIN_PATCH_M2:
            continue
        left, bottom, width, height, _ = stats[k]
        part = (parts[bottom : bottom + height, left : left + width] == k) & todo[
            bottom : bottom + height, left : left + width
        ]
        frame = Frame(
            floor.frame.origin.then(Pose(left * floor.frame.cell_m, bottom * floor.frame.cell_m)),
            floor.frame.cell_m,
            part.shape,
        )
        if not part.any():
            continue
        options = [_lanes(floor, frame, part, yaw) for yaw in (direction_rad, direction_rad + math.pi / 2)]
        for lane in max(options, key=lambda option: option[0])[1]:
            if (lane_m := length_m(lane)) >= least_m:
                gain_m2 = erase(todo, floor.frame, resample(lane, STEP_M), floor.profile.swath_m / 2).sum()
                if lane_m > 3 * LANE_END_M:
                    inwards = (lane[::-1] - lane) * LANE_END_M / lane_m
                    lane = np.vstack([lane[0], lane + inwards, lane[1]])
                strokes.append(Stroke(lane, np.isin(np.arange(len(lane)), (1, 2)) & (len(lane) == 4), gain_m2))
    return strokes


def patch_strokes(floor: Floor, todo: Array) -> list[Stroke]:
    left = without_slivers(todo)
    if not left.any():
        return []
    cell_m, reach_m = floor.frame.cell_m, floor.profile.swath_m / 2
    # The robot turns back a little short of a dab.
    nozzle = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(reach_m / cell_m - 0.5) + 1,) * 2)
    x, y, width, height = cv2.boundingRect(left.astype(np.uint8))
    pad = len(nozzle)
    window = np.s_[max(y - pad, 0) : y + height + pad, max(x - pad, 0) : x + width + pad]
    gains_m2 = cv2.filter2D(left[window].astype(np.float32), -1, nozzle * cell_m**2) * floor.roomy[window]
    # Of equally good places, take the middle one.
    score = gains_m2 + 0.1 * cv2.blur(gains_m2, (7, 7))
    peaks = np.argwhere((gains_m2 >= MIN_PATCH_M2) & (score >= cv2.dilate(score, np.ones((3, 3), np.uint8))))
    strokes = []
    for row, column in peaks[np.argsort(-score[tuple(peaks.T)], kind="stable")]:
        point = floor.frame.points(np.array([[column + window[1].start, row + window[0].start]], float))
        if (gain_m2 := erase(left, floor.frame, point, reach_m).sum()) >= MIN_PATCH_M2:
            erase(todo, floor.frame, point, reach_m)
            strokes.append(Stroke.of(point, gain_m2))
    return strokes


def without_slivers(mask: Array) -> Array:
    """Strips one cell wide are as likely rounding as missed floor."""
    square = np.ones((2, 2), np.uint8)
    return cv2.dilate(cv2.erode(mask.astype(np.uint8), square, anchor=(0, 0)), square, anchor=(1, 1)) > 0


def runs(mask: Array) -> Array:
    """The first index of each stretch that is true, and the one after its last."""
    return np.flatnonzero(np.diff(np.concatenate([[False], mask, [False]]))).reshape(-1, 2)


def _direction(floor: Floor, region: Array) -> float:
    """The way that most of the region's walls run, modulo a right angle."""
    x, y, width, height = cv2.boundingRect(region.astype(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    smooth = cv2.GaussianBlur(floor.clear_m[window], (0, 0), 3)
    slopes = (cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1))[region[window]]
    bins = (np.degrees(np.angle(slopes)) % 90 * 2 + 0.5).astype(int) % 180
    votes = ndimage.gaussian_filter1d(np.bincount(bins, np.abs(slopes) ** 2, 180), 3, mode="wrap")
    return floor.frame.origin.yaw + math.radians(votes.argmax() / 2)


def _lanes(floor: Floor, frame: Frame, part: Array, yaw: float) -> tuple[float, list[Array]]:
    """The best lanes at this heading, and what they are worth in metres."""
    cell_m = (floor.profile.swath_m - LANE_OVERLAP_M) / LANE_ROWS
    turned = Pose(0, 0, yaw).inward(frame.centres(part))
    low = turned.min(axis=0) - floor.profile.swath_m
    columns, rows = ((turned.max(axis=0) + floor.profile.swath_m - low) / cell_m).astype(int).tolist()
    lanes = Frame(Pose(0, 0, yaw).then(Pose(*low.tolist())), cell_m, (rows, columns))
    # A lane runs along a row's lower edge, with half its rows on either side.
    centres = Frame(lanes.origin.then(Pose(0, -cell_m / 2)), cell_m, lanes.shape)
    under = cv2.boxFilter(frame.sample(part.astype(np.uint8), lanes), -1, (1, LANE_ROWS), normalize=False)
    drivable = floor.frame.sample(floor.roomy.view(np.uint8), centres)
    bridge = np.ones((1, round(BRIDGE_M / cell_m) | 1), np.uint8)
    wanted = (under * cell_m > WORTH_M2_PER_M).astype(np.uint8) & drivable
    driven = cv2.morphologyEx(wanted, cv2.MORPH_CLOSE, bridge) & drivable > 0
    starts = (driven[:, 1:] & ~driven[:, :-1]).sum(axis=1)
    worth_m = (driven * (under * cell_m / WORTH_M2_PER_M - 1)).sum(axis=1) * cell_m - starts * LANE_TURN_M

    best = np.zeros(rows + LANE_ROWS)
    for row in range(rows):
        best[row + LANE_ROWS] = max(best[row + LANE_ROWS - 1], best[row] + worth_m[row])
    paths, row = [], rows - 1
    while row >= 0:
        if best[row + LANE_ROWS] == best[row + LANE_ROWS - 1]:
            row -= 1
            continue
        for first, end in runs(driven[row]):
            trim = min(LANE_TRIM_M / cell_m, (end - 1 - first) / 2)
            paths.append(centres.points(np.array([(first + trim, row), (end - 1 - trim, row)])))
        row -= LANE_ROWS
    return float(best[-1]), paths
