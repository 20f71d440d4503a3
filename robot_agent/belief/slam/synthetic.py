"""A pose graph for a map that has no scans. Each keyframe holds what a LiDAR would see from there."""

import math

import cv2
import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from robot_agent.belief.slam.graph import LINK, UNDRIVEN, Keyframe, PoseGraph
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import GridMap
from robot_agent.perception.scan import Cloud

SPACING_M, NEIGHBOURS_M, CLEAR_M = 0.7, 1.3, 0.15
RANGE_M, BEAMS = 6.0, 360
UNSEEN_M = 0.1  # a beam goes on through this much unknown space, as walls often have a grey fringe
RIGID = np.eye(3) * 1e7  # so that closing a loop never bends the user's map


def graph_of(grid: GridMap) -> PoseGraph:
    """Empty if no floor has walls in sight."""
    cells = grid.free + 2 * grid.occupied.astype(np.uint8)
    seen = ((place, _scan(grid, cells, place)) for place in _places(grid))
    keyframes = [
        (place, Keyframe.of(Cloud(points, (0.0, 0.0), True), UNDRIVEN)) for place, points in seen if len(points)
    ]
    if not (keyframes := [(place, keyframe) for place, keyframe in keyframes if len(keyframe.surfels)]):
        return PoseGraph()
    places = np.array([place for place, _ in keyframes])
    links = np.array([(a, b, (*(places[b] - places[a]), 0.0), RIGID) for a, b in _pairs(grid, places)], LINK)
    return PoseGraph(tuple(keyframe for _, keyframe in keyframes), np.insert(places, 2, 0, axis=1), links)


def _pairs(grid: GridMap, places: Array) -> list[tuple[int, int]]:
    """Neighbours with open floor between them, and as few others as join all into one graph."""
    apart_m = cdist(places, places)
    near = np.argwhere(np.triu(apart_m < NEIGHBOURS_M, 1))
    between = np.linspace(places[near[:, 0]], places[near[:, 1]], 40)
    clear = near[grid.free[grid.frame.index(between.reshape(-1, 2))].reshape(40, -1).all(axis=0)]
    apart_m[tuple(clear.T)] /= 100
    spanning = np.transpose(minimum_spanning_tree(np.triu(apart_m)).nonzero())
    return sorted({(min(a, b), max(a, b)) for a, b in [*clear.tolist(), *spanning.tolist()]})


def _places(grid: GridMap) -> Array:
    """One in each square of a lattice that has room for a robot, as near to its middle as can be."""
    clear_m = cv2.distanceTransform(grid.free.astype(np.uint8), cv2.DIST_L2, 5) * grid.frame.cell_m
    squares = (points := grid.frame.centres(clear_m >= CLEAR_M)) / SPACING_M
    order = np.argsort(np.hypot(*(squares % 1 - 0.5).T), kind="stable")
    return np.asarray(points[order[np.unique(np.floor(squares[order]), axis=0, return_index=True)[1]]])


def _scan(grid: GridMap, cells: Array, place: Array) -> Array:
    """`cells` are 0 for unknown, 1 for free and 2 for occupied."""
    frame, step_m = grid.frame, grid.frame.cell_m / 2
    centre, steps = tuple(frame.coordinates(place).tolist()), round(RANGE_M / step_m)
    flags = cv2.WARP_POLAR_LINEAR | cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
    rays = cv2.warpPolar(cells, (steps, BEAMS), centre, steps / 2, flags)
    hits = (rays == 2) & ((rays == 0).cumsum(axis=1) * step_m <= UNSEEN_M)
    beams = np.flatnonzero(hits.any(axis=1))
    points = step_m * hits[beams].argmax(axis=1) * np.exp(1j * math.tau * beams / BEAMS)
    return Pose(yaw=frame.origin.yaw).outward(np.column_stack([points.real, points.imag]))
