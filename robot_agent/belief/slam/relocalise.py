"""Finds where in the whole map a scan was taken."""

import math

import numpy as np

from robot_agent.belief.slam.graph import PoseGraph
from robot_agent.belief.slam.matching import Match, align, candidates
from robot_agent.geometry import Array, Pose

CANDIDATES = 12
MIN_FIT = 0.8
MIN_FIT_IN_PLACE = 0.5  # a door that shuts beside the robot changes much of its scan
IN_PLACE_BONUS = 0.1
MIN_LEAD = 0.03


def relocalise(graph: PoseGraph, surfels: Array, expected: Pose | None = None) -> Match | None:
    """None unless one place fits clearly best. It takes a while."""
    low, high = graph.poses[:, :2].min(axis=0), graph.poses[:, :2].max(axis=0)
    index, middle = graph.index(np.arange(len(graph.poses))), Pose(*((low + high) / 2).tolist())
    guesses = [
        pose for pose, _ in candidates(index, surfels, middle, float((high - low).max()) / 2 + 1, math.pi, CANDIDATES)
    ]
    matches = [align(index, surfels, guess) for guess in (*guesses, *filter(None, [expected]))]

    def same(a: Pose, b: Pose | None) -> bool:
        return b is not None and a.distance_m(b) < 0.2 and math.cos(a.yaw - b.yaw) > 0.98

    def score(match: Match) -> float:
        return match.fit + IN_PLACE_BONUS * same(match.pose, expected)

    best = max(matches, key=score)
    rival = max((score(match) for match in matches if not same(match.pose, best.pose)), default=0.0)
    enough = best.fit >= (MIN_FIT_IN_PLACE if same(best.pose, expected) else MIN_FIT)
    return best if enough and score(best) >= rival + MIN_LEAD else None
