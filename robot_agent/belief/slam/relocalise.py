"""Finds where in the whole map a scan was taken."""

import math

import numpy as np

from robot_agent.belief.slam.graph import PoseGraph
from robot_agent.belief.slam.matching import Match, align, candidates
from robot_agent.geometry import Array, Pose

CANDIDATES = 12
UNVISITED_M = 3.0  # floor is mapped from this far off, so the robot may be put down there
MIN_FIT = 0.8
MIN_PARTIAL_FIT, MIN_PARTIAL_LEAD = 0.55, 0.1  # where a door has shut, or the map has gaps
IN_PLACE_BONUS = 0.1
MIN_LEAD = 0.03


def likely_matches(graph: PoseGraph, surfels: Array, expected: Pose | None) -> list[Match]:
    """The best places in the whole map, and last the expected one, if there is one."""
    low, high = graph.poses[:, :2].min(axis=0), graph.poses[:, :2].max(axis=0)
    index, middle = graph.index(np.arange(len(graph.poses))), Pose(*((low + high) / 2).tolist())
    reach_m = float((high - low).max()) / 2 + UNVISITED_M
    guesses = [pose for pose, _ in candidates(index, surfels, middle, reach_m, math.pi, CANDIDATES)]
    return [align(index, surfels, guess) for guess in (*guesses, *filter(None, [expected]))]


def relocalise(graph: PoseGraph, surfels: Array, expected: Pose | None = None) -> Match | None:
    """None unless one place fits clearly best. It takes a while."""
    matches = likely_matches(graph, surfels, expected)

    def same(a: Pose, b: Pose | None) -> bool:
        return b is not None and a.distance_m(b) < 0.2 and math.cos(a.yaw - b.yaw) > 0.98

    def score(match: Match) -> float:
        return match.fit + IN_PLACE_BONUS * same(match.pose, expected)

    best = max(matches, key=score)
    rival = max((score(match) for match in matches if not same(match.pose, best.pose)), default=0.0)
    lead = score(best) - rival
    # With no pose expected, the scan may be from another floor altogether.
    partly = expected is not None and best.fit >= MIN_PARTIAL_FIT and lead >= MIN_PARTIAL_LEAD
    return best if partly or (best.fit >= MIN_FIT and lead >= MIN_LEAD) else None
