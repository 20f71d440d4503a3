"""Where a dock that has been moved could stand, and which of those places its beacon points to."""

import cv2
import numpy as np

from robot_agent.geometry import Array, Point, Pose
from robot_agent.motion.floor import Floor

WALL_GAP_M = 0.03  # of a docked robot's rim
BEAM_M, BEAM_RAD, BEAM_ORIGIN_M = 2.0, 0.75, 0.22  # generous, since makers' beacons differ
AXIS_M = 0.06
MIN_READINGS = 3
NEWEST = 150
KEEP_SHARE = 0.85  # the known place is kept while it explains this share of what the best one does
MOVED_M = 1.1
PROBE_EVERY_M = 0.055


def by_beacon(floor: Floor, readings: Array, known: Pose | None) -> Pose | None:
    """`readings` has rows of x, y and the beam, the newest last."""
    readings = readings[-NEWEST:]
    if len(readings) < MIN_READINGS or not len(sites := _sites(floor, tuple(readings[:, :2].mean(axis=0)), BEAM_M)):
        return known
    scores = _explained(sites, readings)
    if known and _explained(np.array([known]), readings)[0] >= KEEP_SHARE * scores.max():
        return known
    return Pose(*sites[scores.argmax()].tolist())


def to_probe(floor: Floor, known: Pose) -> list[Pose]:
    """For a dock with no beacon: places along the same wall, the nearest first."""
    sites = _sites(floor, known.xy, MOVED_M)
    sites = sites[np.cos(sites[:, 2] - known.yaw) > 0.95]
    x, y = known.inward(sites[:, :2]).T
    steps = np.rint(y / PROBE_EVERY_M)
    ranked = sorted((step for step in set(steps.tolist()) if abs(step) > 1), key=lambda step: (abs(step), step))
    return [known.then(Pose(float(np.median(x[steps == step])), step * PROBE_EVERY_M)) for step in ranked]


def _sites(floor: Floor, centre: Point, within_m: float) -> Array:
    """Rows of x, y and yaw, each facing a wall."""
    cell_m, gap_m = floor.frame.cell_m, floor.clear_m - floor.profile.radius_m
    smooth_m = cv2.GaussianBlur(floor.clear_m, (0, 0), 2)
    north, east = np.gradient(smooth_m, cell_m)
    cells = floor.reachable & floor.disc(centre, within_m) & (np.abs(gap_m - WALL_GAP_M) < 0.6 * cell_m)
    cells &= np.hypot(north, east) > 0.8
    return np.column_stack([floor.frame.centres(cells), np.arctan2(-north[cells], -east[cells])])


def _explained(sites: Array, readings: Array) -> Array:
    offsets = (readings[:, 0] + 1j * readings[:, 1] - (sites[:, :1] + 1j * sites[:, 1:2])) * np.exp(-1j * sites[:, 2:])
    x, y, beams = offsets.real, offsets.imag, readings[:, 2]
    off_rad = np.abs(np.arctan2(y, BEAM_ORIGIN_M - x))
    right_side = np.where(beams == 0, np.abs(y) < AXIS_M, beams * y > -AXIS_M / 3)
    # Of two places that explain as much, the one with the readings nearer to its axis wins.
    return (((x > -BEAM_M) & (off_rad < BEAM_RAD) & right_side) * (1 - 0.2 * off_rad**2)).sum(axis=1)
