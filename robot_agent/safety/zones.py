"""Keep-out zones: floor that the robot's body must never touch."""

import hashlib
import math

import cv2
import numpy as np
from scipy.spatial import cKDTree

from robot_agent.geometry import Array, Point, Pose
from robot_agent.gridmap import Frame, GridMap

MARGIN_M = 0.06  # for error in the pose
OUTLINE_STEP_M = 0.025


class KeepOut:
    """The black cells of a map_server mask, or nothing."""

    def __init__(self, mask: GridMap | None = None) -> None:
        self.frame = mask.frame if mask else Frame(Pose(), 1.0, (1, 1))
        self.cells = mask.occupied.astype(np.uint8) if mask else np.zeros((1, 1), np.uint8)
        self.outline = _outline(self.frame, self.cells)
        self.digest = hashlib.sha256(self.outline.round(3).tobytes()).hexdigest()[:16] if len(self.outline) else ""
        self._tree = cKDTree(self.outline)

    def on(self, frame: Frame) -> Array:
        """The zones as a mask on another grid. The outline keeps zones thinner than its cells."""
        mask = self.frame.sample(self.cells, frame).astype(bool)
        cells = np.rint(frame.coordinates(self.outline)).astype(int)
        cells = cells[((cells >= 0) & (cells < frame.shape[::-1])).all(axis=1)]
        mask[cells[:, 1], cells[:, 0]] = True
        return mask

    def near(self, point: Point, reach_m: float) -> Array:
        return self.outline[self._tree.query_ball_point(point, reach_m)] if len(self.outline) else self.outline

    def touches(self, point: Point, radius_m: float) -> bool:
        if not len(self.outline):
            return False
        column, row = np.rint(self.frame.coordinates(np.array(point)))
        inside = 0 <= row < self.frame.shape[0] and 0 <= column < self.frame.shape[1]
        return bool(inside and self.cells[int(row), int(column)]) or len(self.near(point, radius_m)) > 0


def _outline(frame: Frame, cells: Array) -> Array:
    """Points around the cells at the zones' borders."""
    border = cells > cv2.erode(cells, np.ones((3, 3), np.uint8), borderValue=0)
    ticks = np.linspace(-0.5, 0.5, math.ceil(frame.cell_m / OUTLINE_STEP_M) + 1)
    rim = np.array([(u, v) for u in ticks for v in ticks if max(abs(u), abs(v)) == 0.5])
    corners = (np.argwhere(border)[:, None, ::-1] + rim).reshape(-1, 2)
    return frame.points(np.unique(corners.round(3), axis=0))
