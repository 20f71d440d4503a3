"""To a LiDAR, a mirror is a gap in a wall with a room beyond it. That room is this one, reflected."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import cKDTree

from robot_agent.belief.slam.graph import Place, PoseGraph
from robot_agent.belief.slam.matching import align
from robot_agent.belief.slam.surfels import SurfelIndex, fit_surfels
from robot_agent.geometry import Array, Pose, as_complex
from robot_agent.perception.scan import Cloud

JUMP_M = 0.25
WIDTH_M = (0.35, 2.6)
RANGE_M = 3.5
BEHIND_M, BEHIND_SHARE = 0.05, 0.9
MIN_SURFELS, MIN_FIT = 10, 0.9
MIN_ACROSS, MANY_SURFELS = 3.0, 40
OFF_WALL_M, OFF_RAD = 0.035, 0.04  # that the glass may be from the line between the gap's ends
SAMPLES, MIN_SAMPLES = 10, 7  # of the returns through a gap, for a first look at whether it could be a mirror
EDGE_M = 0.06  # added at both ends
SPACING_M = 0.025


@dataclass(frozen=True)
class Mirror:
    """Its x axis lies along the glass, and its front is to the left.

    A doorway between two rooms that are alike looks the same, so the robot tests each by touch.
    """

    place: Place
    half_m: float
    state: Literal["seen", "testing", "unclear", "touched", "open"] = "seen"

    def outline(self, graph: PoseGraph) -> Array:
        """Points to keep off."""
        along_m = (
            np.arange(-self.half_m, self.half_m, SPACING_M) if self.state not in ("testing", "open") else np.empty(0)
        )
        return graph.locate(self.place).outward(np.column_stack([along_m, 0 * along_m]))


def clipped(cloud: Cloud, pose: Pose, mirrors: tuple[Mirror, ...], graph: PoseGraph) -> Cloud:
    """With the beams ending on the glass."""
    for mirror in (each for each in mirrors if each.state != "open"):
        glass = pose.to(graph.locate(mirror.place))
        (x, y, _), ends = glass.to(Pose(*cloud.sensor)), glass.inward(cloud.points)
        if y > 0 and len(beyond := np.flatnonzero(ends[:, 1] < -BEHIND_M)):
            along_m = x + (ends[beyond, 0] - x) * y / (y - ends[beyond, 1])
            through, points = np.abs(along_m) < mirror.half_m + EDGE_M, cloud.points.copy()
            points[beyond[through]] = glass.outward(np.column_stack([along_m, 0 * along_m])[through])
            cloud = replace(cloud, points=points)
    return cloud


def off_glass(points: Array, mirrors: tuple[Mirror, ...], graph: PoseGraph) -> Array:
    for mirror in (each for each in mirrors if each.state != "open"):
        offsets_m = np.abs(graph.locate(mirror.place).inward(points))
        points = points[(offsets_m > (mirror.half_m + 2 * EDGE_M, BEHIND_M)).any(axis=1)]
    return points


def reflections(cloud: Cloud, pose: Pose, index: SurfelIndex) -> Iterator[tuple[Pose, float]]:
    """The middle of each mirror in the scan, in the map's frame, and half its width."""
    for glass, half_m, beyond in _gaps(cloud, pose.inward(index.surfels[:, :2])):
        x, y, _ = glass.to(Pose(*cloud.sensor))
        surfels = fit_surfels(np.ascontiguousarray(beyond * (1, -1)), x, -y)
        # One short wall is like any other, so the image must show a corner, or a great deal.
        normals = surfels[surfels[:, 4] > 0.5, 2:4]
        cornered = np.linalg.eigvalsh(normals.T @ normals)[0] >= MIN_ACROSS
        if len(surfels) >= (MIN_SURFELS if cornered else MANY_SURFELS):
            match = align(index, surfels, pose.then(glass), 0.03, 0.03)
            # The image moves twice as far as the glass does.
            _, off_m, off_rad = np.array(pose.then(glass).to(match.pose)) / 2
            if match.fit >= MIN_FIT and abs(off_m) < OFF_WALL_M and abs(off_rad) < OFF_RAD:
                yield pose.then(glass).then(Pose(0.0, float(off_m), float(off_rad))), half_m


def _gaps(cloud: Cloud, mapped: Array) -> Iterator[tuple[Pose, float, Array]]:
    """Those that may show the mapped points. Each with its middle, half its width, and the view in its own frame."""
    rays = as_complex(cloud.points)[:, 0] - complex(*cloud.sensor)
    order = np.argsort(np.angle(rays))
    points, ranges_m = as_complex(cloud.points)[order, 0], np.abs(rays[order])
    starts, ends = (np.flatnonzero((np.roll(ranges_m, k) > ranges_m + JUMP_M) & (ranges_m < RANGE_M)) for k in (-1, 1))
    across, counts = points[ends] - points[starts, None], (ends - starts[:, None]) % max(len(points), 1) - 1
    widths_m = np.abs(across)
    likely = (widths_m > WIDTH_M[0]) & (widths_m < WIDTH_M[1]) & (counts >= MIN_SURFELS) & (counts < len(points) / 2)
    starts, across, counts = starts[likely.nonzero()[0], None], across[likely, None], counts[likely, None]
    middles, along = points[starts] + across / 2, across / np.abs(across)
    # A furnished room has dozens of gaps, and matching each would be most of the agent's work.
    beams = (starts + 1 + counts * np.arange(1, 2 * SAMPLES, 2) // (2 * SAMPLES)) % max(len(points), 1)
    seen = (points[beams] - middles) / along
    images = (middles + along * seen.conj())[..., None].view(float)
    off_m = cKDTree(mapped, balanced_tree=False).query(images, distance_upper_bound=JUMP_M)[0]
    fitting = (seen.imag < -BEHIND_M) & (off_m < 2 * OFF_WALL_M + 2 * OFF_RAD * np.abs(seen))
    for k in np.flatnonzero(fitting.sum(axis=1) >= MIN_SAMPLES).tolist():
        middle, beams = complex(middles[k, 0]), (starts[k] + 1 + np.arange(counts[k, 0])) % len(points)
        glass = Pose(middle.real, middle.imag, float(np.angle(along[k, 0])))
        beyond = glass.inward(cloud.points[order[beams]])
        if (behind := beyond[:, 1] < -BEHIND_M).mean() >= BEHIND_SHARE:
            yield glass, float(abs(across[k, 0])) / 2, beyond[behind]
