"""Rough driving distances between many places at once, for choosing an order."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from robot_agent.geometry import Array
from robot_agent.motion.floor import Floor

STEP_SHARE = 0.8  # of the robot's radius, so that no step crosses a wall


class Distances:
    """Driving distances between many points at once."""

    def __init__(self, floor: Floor) -> None:
        block = max(int(STEP_SHARE * floor.profile.radius_m / floor.frame.cell_m), 1)
        rows, columns = (np.arange(0, size, block) for size in floor.frame.shape)
        blocks = np.logical_or.reduceat(np.logical_or.reduceat(floor.reachable, rows, 0), columns, 1)
        points = floor.frame.points(np.argwhere(blocks)[:, ::-1] * block + (block - 1) / 2)
        self._tree = cKDTree(points)
        pairs = self._tree.query_pairs(1.01 * math.sqrt(2) * block * floor.frame.cell_m, output_type="ndarray")
        lengths_m = np.hypot(*(points[pairs[:, 0]] - points[pairs[:, 1]]).T)
        self._steps = sparse.csr_matrix((lengths_m, pairs.T), shape=(len(points),) * 2)

    def between_m(self, starts: Array, ends: Array) -> Array:
        """A row for each start. A place out of reach counts as the nearest within it."""
        targets = self._tree.query(ends)[1]
        return np.array([dijkstra(self._steps, False, start)[targets] for start in self._tree.query(starts)[1]])
