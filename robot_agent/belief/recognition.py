"""Whether a small map, made by looking round, shows a part of a stored floor.

One scan is mostly of what stands nearest, which is furniture. From several places the walls behind it outweigh that.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from robot_agent.belief.camera import groups
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.slam.relocalise import likely_matches
from robot_agent.belief.slam.surfels import moved
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import GridMap

SAME_WALL_M = 0.1
SAME_SHARE, OTHER_SHARE = 0.9, 0.62  # between the two, the place is in doubt
DOCK_BONUS = 0.2  # docks seldom move
FURNITURE_M = 1.8  # across
FURNITURE_WEIGHT, WALL_WEIGHT = 0.5, 2.0  # of what has appeared, by whether it is larger than that
MIN_LEAD = 0.05
MIN_WALL_M = 5.0  # less says nothing either way


class Likeness(NamedTuple):
    """How well the look fits a floor, with the look's starting point at `start` in it."""

    share: float
    start: Pose
    sure: bool  # enough was seen, and no other place fits as well

    @property
    def same(self) -> bool:
        return self.sure and self.share >= SAME_SHARE


def likeness(seen: FloorMap, stored: FloorMap, expected: Pose | None) -> Likeness:
    """`seen.dock` is where the look began, and `expected` is where that is likely to be in the stored floor."""
    graph, start = seen.graph, seen.dock
    surfels = np.concatenate([moved(k.surfels, start.to(graph.pose(n))) for n, k in enumerate(graph.keyframes)])
    new, old = seen.occupancy.grid(), stored.occupancy.grid()
    new_walls, old_walls = _walls(new), _walls(old)
    places = [match.pose for match in likely_matches(stored.graph, surfels, expected)]

    def share(place: Pose) -> float:
        """Of the walls that both maps could have, those that both do."""
        here, there = place.outward(start.inward(new_walls)), start.outward(place.inward(old_walls))
        both = _near(here, old_walls)
        added = ~both & (stored.explored or old.free[old.frame.index(here)])
        gone = ~_near(there, new_walls) & new.free[new.frame.index(there)]
        against = _weight(here[added]) + gone.sum()
        return both.sum() / max(both.sum() + against, 1) + DOCK_BONUS * _alike(place, expected)

    shares = [share(place) for place in places]
    best = places[int(np.argmax(shares))]
    rival = max((each for each, place in zip(shares, places, strict=True) if not _alike(place, best)), default=0.0)
    enough = len(new_walls) * SAME_WALL_M >= MIN_WALL_M
    return Likeness(max(shares), best, enough and (max(shares) - rival >= MIN_LEAD or max(shares) < SAME_SHARE))


def _walls(grid: GridMap) -> Array:
    """One point for each stretch of wall, however thickly it was drawn."""
    points = grid.frame.centres(grid.occupied)
    return points[np.unique(np.floor(points / SAME_WALL_M), axis=0, return_index=True)[1]]


def _weight(added: Array) -> float:
    pieces = (added[members] for members in groups(added, 2 * SAME_WALL_M))
    return sum(
        len(p) * (WALL_WEIGHT if np.hypot(*np.ptp(p, axis=0)) > FURNITURE_M else FURNITURE_WEIGHT) for p in pieces
    )


def _near(points: Array, others: Array) -> Array:
    return np.asarray(cKDTree(others).query(points)[0] <= SAME_WALL_M)


def _alike(a: Pose, b: Pose | None) -> bool:
    return b is not None and a.distance_m(b) < 0.25 and math.cos(a.yaw - b.yaw) > 0.98
