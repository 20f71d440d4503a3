"""Plans one path over the floor that is still to be cleaned.

Strokes along the edges and in lanes are put in order and joined up. That path is pulled tight, cut into strokes
again without the lines that sweep nothing new, and put in order again, a few times over.
"""

from typing import Literal

import numpy as np
from scipy import ndimage

from robot_agent.belief.routes import EDGE_GAP_M
from robot_agent.belief.trail import erase
from robot_agent.geometry import Array, Point, length_m, resample
from robot_agent.motion.distances import Distances
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.follow import HUG_AHEAD, Path
from robot_agent.motion.ordering import in_order, joined
from robot_agent.motion.route import STEP_M
from robot_agent.motion.strokes import WORTH_M2_PER_M, edge_strokes, lane_strokes, patch_strokes, runs, without_slivers
from robot_agent.motion.tighten import tighten

Phase = Literal["edges", "all"]
ROUNDS = 3
LONG_LANE_M = 1.2  # these are laid first, so that what they leave may get lanes the other way
WORTH_A_TRIP_M2 = 0.2
HUG_M = 0.045  # a path this near to the edge is steered by the scan
OVERSTEER = 0.5
SEEN_FROM_M, OPEN_M, SKIRTED_M = 0.5, 0.08, 0.15


def plan_cover(floor: Floor, region: Array, since: int, phase: Phase, onward: Point | None = None) -> Path | None:
    """A path for the region's floor not swept since that row of the trail, or None if none is worth it.

    `onward` is where the robot is likely to go afterwards.
    """
    unswept = floor.unswept(region, since)
    if not (todo := without_slivers(unswept)).any():
        return None
    strokes = edge_strokes(floor, region, todo)
    if phase == "all":
        strokes += lane_strokes(floor, region, todo, LONG_LANE_M) + lane_strokes(floor, region, todo)
        strokes += patch_strokes(floor, todo)
    else:
        unswept &= floor.clear_m < floor.profile.swath_m
    distances, corners = Distances(floor), np.array([floor.start])
    for _ in range(ROUNDS):
        if strokes := in_order(floor, strokes, distances, onward):
            corners, strokes = tighten(floor, unswept, joined(floor, strokes))
    points = resample(corners, STEP_M)
    gain_m2 = erase(without_slivers(unswept), floor.frame, points, floor.profile.swath_m / 2).sum()
    direct_m, after_m = distances.between_m(np.array([onward]), points[[0, -1]])[0] if onward else (0.0, 0.0)
    if len(points) < 2 or gain_m2 <= min(
        WORTH_M2_PER_M * max(length_m(points) + after_m - direct_m, STEP_M), WORTH_A_TRIP_M2
    ):
        return None
    points = _oversteered(floor, points)
    return Path(points, floor.clear_m[floor.frame.index(points)] < floor.profile.radius_m + EDGE_GAP_M + HUG_M)


def known_part(floor: Floor, path: Path) -> Path:
    """Up to where it first skirts floor that has not been seen yet. From there the robot can see, and plan again."""
    unknown = ~(floor.grid.free | floor.grid.occupied)
    erase(unknown, floor.frame, np.vstack([floor.trail[::8, :2], floor.start]), SEEN_FROM_M)
    cells, radius_m = floor.frame.index(path.points), floor.profile.radius_m
    skirts = path.hug & (distance_m(floor.frame, unknown)[cells] < radius_m + OPEN_M)
    if not skirts.any():
        return path
    skirts &= distance_m(floor.frame, floor.grid.occupied)[cells] > radius_m + OPEN_M
    end = next((first for first, end in runs(skirts) if end - first >= SKIRTED_M / STEP_M and first > 2), None)
    return Path(path.points[:end], path.hug[:end])


def _oversteered(floor: Floor, points: Array) -> Array:
    """Pure pursuit cuts corners, so each is pushed outwards where there is room."""
    padded = np.pad(points, ((HUG_AHEAD, HUG_AHEAD), (0, 0)), "reflect", reflect_type="odd")
    cut = ndimage.uniform_filter1d(padded, 2 * HUG_AHEAD + 1, axis=0)[HUG_AHEAD:-HUG_AHEAD]
    pushed = points + OVERSTEER * (points - cut)
    return np.where(floor.roomy[floor.frame.index(pushed)][:, None], pushed, points)
