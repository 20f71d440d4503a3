"""Rough driving distances between many places at once, for choosing an order."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from robot_agent.geometry import Array
from robot_agent.motion.floor import Floor

STEP_SHARE = 0.8  # of the robot's radius, so that no step crosses a wall
BATCH = 64  # starts, which bounds the memory


class Distances:
    """Driving distances between many points at once."""

    def __init__(self, floor: Floor) -> None:
        block = max(int(STEP_SHARE * floor.profile.radius_m / floor.frame.cell_m), 1)
        rows, columns = (np.arange(0, size, block) for size in floor.frame.shape)
        blocks = np.logical_or.reduceat(np.logical_or.reduceat(floor.reachable, rows, 0), columns, 1)
        self.points = points = floor.frame.points(np.argwhere(blocks)[:, ::-1] * block + (block - 1) / 2)
        self._tree = cKDTree(points)
        pairs = self._tree.query_pairs(1.01 * math.sqrt(2) * block * floor.frame.cell_m, output_type="ndarray")
        lengths_m = np.hypot(*(points[pairs[:, 0]] - points[pairs[:, 1]]).T)
        one_way = sparse.csr_matrix((lengths_m, pairs.T), shape=(len(points),) * 2)
        self._steps = one_way + one_way.T

    def between_m(self, starts: Array, ends: Array, most_m: float = math.inf) -> Array:
        """A row for each start. A place out of reach counts as the nearest within it. Past `most_m` is infinite."""
        targets = self._tree.query(ends)[1]
        sources, which = np.unique(self._tree.query(starts)[1], return_inverse=True)
        batches = (sources[first : first + BATCH] for first in range(0, len(sources), BATCH))
        return np.vstack([dijkstra(self._steps, True, batch, limit=most_m)[:, targets] for batch in batches])[which]

    def between_areas_m(self, areas: list[Array]) -> Array:
        """The shortest way from each set of points to each."""
        nodes = [self._tree.query(points)[1] for points in areas]
        rows = (dijkstra(self._steps, True, sources, min_only=True) for sources in nodes)
        return np.array([[row[targets].min() for targets in nodes] for row in rows])
