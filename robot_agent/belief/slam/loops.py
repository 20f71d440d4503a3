"""Recognises a place that the robot has come back to by another way."""

from typing import NamedTuple

import numpy as np

from robot_agent.belief.slam.graph import PoseGraph
from robot_agent.belief.slam.matching import search
from robot_agent.belief.slam.surfels import moved
from robot_agent.geometry import Array, Pose

TRUSTED_M = 8.0  # along links; nearer keyframes have drifted too little to need a search
DRIFT_SHARE = 0.02
MIN_FIT = 0.55
MAX_RIVAL = 0.93


class Loop(NamedTuple):
    """A link between two visits to one place."""

    start: int
    end: int
    step: Pose
    information: Array


def find_loop(graph: PoseGraph, keyframe: int) -> Loop | None:
    pose = graph.pose(keyframe)
    linked_m, straight_m = graph.linked_m(keyframe), graph.straight_m(pose)
    drift_m = np.minimum(0.3 + DRIFT_SHARE * linked_m, 5.0)
    candidates = np.flatnonzero((linked_m > TRUSTED_M + 2 * straight_m) & (straight_m < 1.5 + drift_m))
    if not len(candidates):
        return None
    old = int(candidates[straight_m[candidates].argmin()])
    around_old_m = np.where(linked_m > TRUSTED_M, graph.linked_m(old), np.inf)
    members = np.argsort(around_old_m)[:40]
    members = members[around_old_m[members] < TRUSTED_M]
    # Several keyframes together are harder to mistake for another place than one scan.
    here = moved(graph.index(np.argsort(linked_m)[:4]).surfels, pose.to(Pose()))
    reach_rad = min(0.08 + 0.002 * linked_m[old], 0.4)
    match, rival = search(graph.index(members), here, pose, drift_m[old] + 0.4, reach_rad)
    weakest, strongest = np.linalg.eigvalsh(match.information[:2, :2])
    if match.fit < MIN_FIT or rival > MAX_RIVAL or weakest < 0.05 * strongest:
        return None
    old = int(members[graph.straight_m(match.pose)[members].argmin()])
    return Loop(old, keyframe, graph.pose(old).to(match.pose), match.information / 4)
