"""The outlines of what moves: whatever the LiDAR finds on floor that was clear, or the camera calls alive."""

import numpy as np

from robot_agent.belief.occupancy import Occupancy
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Point, Pose
from robot_agent.perception.scan import within

RANGE_M = 5.0
MIN_POINTS = 3
CLEAR_CELLS = 3  # around a return, so that noise at a wall is not news
MIN_PASSES = 5
FOLLOW_M = 0.15
SPREAD_M = 0.3  # from where it was seen to move; unbounded, a brush against a wall would bring it all to life
UNSEEN_S = 1.0
STILL_S = 20.0  # what has not moved for this long is taken for furniture, unless the camera says otherwise


@compiled("b1[::1](u1[:,:,::1], f8[:,::1])")
def _on_clear_floor(counts: Array, cells: Array) -> Array:
    news = np.zeros(len(cells), np.bool_)
    for i in range(len(cells)):
        u, v, r = round(cells[i, 0]), round(cells[i, 1]), CLEAR_CELLS
        if r <= u < counts.shape[1] - r and r <= v < counts.shape[0] - r:
            news[i] = True
            for row in range(v - r, v + r + 1):
                if not news[i]:
                    break
                for column in range(u - r, u + r + 1):
                    passes, hits = counts[row, column, 0], counts[row, column, 1]
                    news[i] &= passes >= MIN_PASSES and 3 * hits < passes
    return news


class Movers:
    """`points` outline them, in the map's frame."""

    def __init__(self) -> None:
        self._rows: Array = np.empty((0, 6))  # x, y, when last seen, and when and where last seen to be alive

    @property
    def points(self) -> Array:
        return self._rows[:, :2]

    def scan(self, scan_points: Array, pose: Pose, occupancy: Occupancy, now_s: float) -> Array:
        """Before the scan goes into the map. Returns rows of x, y and when last seen to be alive, for this scan."""
        near = within(scan_points, *pose.xy, RANGE_M)
        news = _on_clear_floor(occupancy.counts, occupancy.frame.coordinates(near))
        if news.sum() < MIN_POINTS and not len(self._rows):
            return np.empty((0, 3))
        rows = np.column_stack([near, np.tile((now_s, -np.inf), (len(near), 1)), near])
        if len(self._rows) and len(near):
            # Far off, the beams are further apart than a body's points would otherwise be allowed to drift.
            close = _apart_m(near, self._rows) < np.maximum(0.3 * FOLLOW_M, 0.018 * _apart_m(near, np.array([pose.xy])))
            alive_s = np.where(close & (_apart_m(near, self._rows[:, 4:]) < SPREAD_M), self._rows[:, 3], -np.inf)
            rows[:, 3], rows[:, 4:] = alive_s.max(axis=1), self._rows[alive_s.argmax(axis=1), 4:]
        if news.any():
            bunched = near[news][(_apart_m(near[news], near[news]) < FOLLOW_M).sum(axis=1) >= MIN_POINTS]
            moving = (_apart_m(near, bunched) < FOLLOW_M).any(axis=1)
            rows[moving, 3], rows[moving, 4:] = now_s, near[moving]
        fresh = rows[rows[:, 3] > now_s - STILL_S]
        old = self._rows[self._rows[:, 2] > now_s - UNSEEN_S]
        self._rows = np.concatenate([fresh, old[~(_apart_m(old, fresh) < FOLLOW_M).any(axis=1)]])
        return fresh[:, [0, 1, 3]]

    def keep_alive(self, point: Point, radius_m: float, alive_s: float) -> None:
        """For someone who is known to be there, though keeping still."""
        near = _apart_m(self._rows, np.array([point]))[:, 0] < radius_m
        self._rows[near, 3], self._rows[near, 4:] = np.maximum(self._rows[near, 3], alive_s), self._rows[near, :2]

    def saw(self, point: Point, scan_points: Array, now_s: float) -> None:
        """The camera's word holds for a while even where the LiDAR finds nothing, as for a cat lying flat."""
        body = within(scan_points, *point, FOLLOW_M)
        points = np.vstack([point, body])
        self._rows = np.concatenate(
            [self._rows, np.column_stack([points, np.tile((now_s + STILL_S / 4, now_s), (len(points), 1)), points])]
        )


def _apart_m(these: Array, those: Array) -> Array:
    return np.hypot(these[:, :1] - those[:, 0], these[:, 1:2] - those[:, 1])
