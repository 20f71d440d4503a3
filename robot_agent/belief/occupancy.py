"""The map: how often beams ended in each cell, against how often they passed through."""

import math

import cv2
import numpy as np

from robot_agent.belief.mirrors import Mirror, clipped
from robot_agent.belief.slam.graph import PoseGraph
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import Frame, GridMap
from robot_agent.perception.scan import Cloud

CELL_M = 0.025
RANGE_M = 6.0
OCCUPIED_SHARE = 0.3
MEMORY = 60  # beams a cell remembers, so that moved furniture fades
SURE_HITS, NOISE_CELLS = 15, 3
BORDER_M = 0.5
GIVEN_BEAMS = 2


@compiled("void(u1[:,:,::1], f8, f8, f8[:,::1], f8)", fastmath=True)
def _trace(counts: Array, u0: float, v0: float, ends: Array, reach: float) -> None:
    for i in range(len(ends)):
        du, dv = ends[i, 0] - u0, ends[i, 1] - v0
        steps = max(int(max(abs(du), abs(dv))), 1)
        within = min(steps, int(steps * reach / max(math.hypot(du, dv), 1e-9)))
        du, dv = du / steps, dv / steps
        behind_wall = False
        for k in range(within + 1):
            u, v = int(u0 + du * k), int(v0 + dv * k)
            if not (0 <= v < counts.shape[0] and 0 <= u < counts.shape[1]):
                break
            passes, hits = counts[v, u, 0], counts[v, u, 1]
            # No beam ever clears the cells behind a wall, so range noise would thicken it run after run.
            if behind_wall and passes + hits == 0:
                break
            behind_wall |= k >= steps - NOISE_CELLS and hits >= SURE_HITS and hits > passes
            if passes + hits >= MEMORY:
                counts[v, u, 0], counts[v, u, 1] = passes * 3 // 4, hits * 3 // 4
            counts[v, u, 1 if k == steps else 0] += 1


@compiled("UniTuple(f8, 4)(f8[:,::1], f8, f8, f8)")
def _extent(ends: Array, x: float, y: float, reach_m: float) -> tuple[float, float, float, float]:
    """Left, bottom, right and top of the beams, as far as they are traced."""
    left, bottom, right, top = x, y, x, y
    for k in range(len(ends)):
        left, right = min(left, ends[k, 0]), max(right, ends[k, 0])
        bottom, top = min(bottom, ends[k, 1]), max(top, ends[k, 1])
    return max(left, x - reach_m), max(bottom, y - reach_m), min(right, x + reach_m), min(top, y + reach_m)


class Occupancy:
    """`counts` holds passes and hits. It grows as the robot sees more."""

    def __init__(self, cell_m: float = CELL_M, range_m: float = RANGE_M) -> None:
        self.frame = Frame(Pose(), cell_m, (0, 0))
        self.counts = np.zeros((0, 0, 2), np.uint8)
        self._range_m = range_m

    @classmethod
    def of_keyframes(cls, graph: PoseGraph, mirrors: tuple[Mirror, ...] = ()) -> "Occupancy":
        occupancy = cls()
        for k, keyframe in enumerate(graph.keyframes):
            occupancy.add(clipped(keyframe.cloud, graph.pose(k), mirrors, graph), graph.pose(k))
        return occupancy

    def fill_in(self, grid: GridMap) -> None:
        """Cells that no beam has reached take the grid's word, weakly, so that a few beams put them right."""
        if not len(known := grid.frame.centres(grid.free | grid.occupied)):
            return
        self._include(*known.min(axis=0).tolist(), *known.max(axis=0).tolist())
        thicker = np.ones((math.ceil(CELL_M / grid.frame.cell_m),) * 2, np.uint8)  # or a thin wall is lost
        walls, unseen = cv2.dilate(grid.occupied.astype(np.uint8), thicker), ~self.counts.any(axis=2)
        for k, layer in enumerate((grid.free & (walls == 0), walls)):
            self.counts[unseen & (grid.frame.sample(layer.astype(np.uint8), self.frame) > 0), k] = GIVEN_BEAMS

    def add(self, cloud: Cloud, pose: Pose) -> None:
        if not len(cloud.points):
            return
        x, y, _ = pose.then(Pose(*cloud.sensor))
        ends = pose.outward(cloud.points)
        self._include(*_extent(ends, x, y, self._range_m))
        origin, cell_m = self.frame.origin, self.frame.cell_m
        u, v = (x - origin.x) / cell_m, (y - origin.y) / cell_m
        _trace(self.counts, u, v, (ends - origin.xy) / cell_m, self._range_m / cell_m)

    def copy(self) -> "Occupancy":
        twin = Occupancy(self.frame.cell_m, self._range_m)
        twin.frame, twin.counts = self.frame, self.counts.copy()
        return twin

    def grid(self) -> GridMap:
        passes, hits = self.counts[..., 0], self.counts[..., 1]
        occupied = hits > np.float32(OCCUPIED_SHARE) * (passes + hits)
        return GridMap(self.frame, (passes > 0) & ~occupied, occupied)

    def _include(self, left: float, bottom: float, right: float, top: float) -> None:
        (x, y, _), cell_m, (rows, columns) = self.frame.origin, self.frame.cell_m, self.frame.shape
        if not rows * columns:
            x, y = math.floor(left / cell_m) * cell_m, math.floor(bottom / cell_m) * cell_m
        beyond_m = (x - left, y - bottom, right - x - columns * cell_m, top - y - rows * cell_m)
        if max(beyond_m) <= -BORDER_M:
            return
        short = np.reshape(beyond_m, (2, 2)) + BORDER_M
        before, after = np.where(short > 0, np.ceil((short + BORDER_M) / cell_m), 0).astype(int)
        self.counts = np.pad(self.counts, ((before[1], after[1]), (before[0], after[0]), (0, 0)))
        rows, columns, _ = self.counts.shape
        self.frame = Frame(Pose(*((x, y) - before * cell_m).tolist()), cell_m, (rows, columns))
