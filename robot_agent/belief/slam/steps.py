"""How the LiDAR moved from one scan to another, by the scans alone."""

from typing import NamedTuple

import numpy as np

from robot_agent.belief.slam.matching import align, search
from robot_agent.belief.slam.surfels import MIN_SURFELS, build_index, fit_surfels
from robot_agent.body import Scan
from robot_agent.geometry import Array, Pose
from robot_agent.perception.scan import to_cloud
from robot_agent.perception.sync import Beams

REACH_M, REACH_RAD = 0.6, 0.9
GOOD_FIT, MIN_FIT, MIN_GAIN = 0.95, 0.45, 0.04
WEAK_SHARE = 0.02  # of the walls that face the commonest way


class Step(NamedTuple):
    """In the LiDAR's own frame at the first scan."""

    pose: Pose
    blind: complex  # the direction in which it may have moved unseen, as along a bare corridor; or 0


def surfels_of(beams: Beams) -> Array:
    """Without lone points, if it can. A wall seen at a slant gives some that move along with the robot."""
    surfels = fit_surfels(to_cloud(Scan(0.0, beams.angles_rad, beams.ranges_m), Pose()).points, 0.0, 0.0)
    return surfels[flat] if (flat := surfels[:, 4] > 0.5).sum() >= 2 * MIN_SURFELS else surfels


def step_between(before: Array, after: Array, guess: Pose) -> Step | None:
    """None if the two scans' surfels have too little in common."""
    if min(len(before), len(after)) < MIN_SURFELS:
        return None
    match = align(index := build_index(before), after, guess)
    if match.fit < GOOD_FIT:
        wider, _ = search(index, after, Pose(), REACH_M, REACH_RAD)
        match = wider if wider.fit > match.fit + MIN_GAIN else match
    if match.fit < MIN_FIT:
        return None
    normals = after[after[:, 4] > 0.5, 2:4]
    (weakest, strongest), axes = np.linalg.eigh(normals.T @ normals)
    blind = complex(*match.pose.rotation() @ axes[:, 0]) if weakest < WEAK_SHARE * strongest else 0
    return Step(match.pose, blind)
