"""What lies on the floor and isn't floor.

Floor is what has been driven over, or looks like many other places: a pattern repeats, and a sock does not. A patch
is marked if its texture is strange and it holds a foreign colour; a rug's border is only the first. Nothing is
trained, and the thresholds are set by this floor in this light.
"""

import numpy as np
from scipy.spatial import cKDTree

from robot_agent.belief.floormemory import FloorMemory
from robot_agent.geometry import Array, Point, Pose
from robot_agent.perception.floorview import PATCH_M, Patches
from robot_agent.safety.records import NOWHERE

TIMES_TYPICAL = 1.3  # of the strangeness of the frame's other patches
MIN_STRANGENESS = 0.2
FOREIGN_PIXELS = 4  # of a patch's 64
SEEN, NOT_SEEN, SURE = 1.0, -0.6, 4.0  # log odds
# What is seen at someone's feet is most likely a shoe or a paw. It is kept off only while the robot is so near that
# it might not get another look.
AT_FEET, FEET_M, SHADOW_M, FORGET_M = 0.1, 0.25, 0.6, 0.65
SAME_M = 0.7 * PATCH_M
RECHECK_M = 2.5
MAX_MARKS = 1000


class Clutter:
    """Marks in the map's frame, each with the log odds that something is there. One thread at a time."""

    def __init__(self) -> None:
        self.points: Array = np.empty((0, 2))
        self._log_odds: Array = np.empty(0)
        self.colours: Array = np.empty((0, 64), np.uint16)
        self._floor = FloorMemory()

    @property
    def chances(self) -> Array:
        return 1 / (1 + np.exp(-self._log_odds))

    def recall(self, points: Array, colours: Array) -> None:
        self.points, self.colours, self._log_odds = points, colours, np.full(len(points), 2 * SEEN)

    def update(
        self, patches: Patches, pose: Pose, camera: Point, driven: Array, living: Array = NOWHERE
    ) -> tuple[Array, Array]:
        """`driven` holds the robot's positions since the last frame. Returns the strange points, and the plain."""
        points, floor = pose.outward(patches.points), self._floor
        if len(points):
            floor.add(points, patches)
        floor.drove(driven, self.points)
        if len(points) < 4 or not floor.ready:
            return points[:0], points[:0]
        strangeness, foreign = floor.strangeness(patches.features), floor.foreign_pixels(points, patches.colours)
        # A thing that fills most of the view would set its own threshold, but the nearest row is still floor.
        nearest = patches.points[:, 0] < patches.points[:, 0].min() + PATCH_M / 2
        typical = float(min(np.median(strangeness), np.median(strangeness[nearest])))
        threshold = max(TIMES_TYPICAL * typical, MIN_STRANGENESS)
        strange = (strangeness > threshold) & (foreign >= FOREIGN_PIXELS)
        front = strange & ~_behind(patches.points - camera, strange)
        # Out of view is not gone: only a look at plain floor all round a mark counts against it.
        plain = points[(foreign == 0) & (cKDTree(points[foreign > 0]).query(points)[0] > 1.1 * PATCH_M)]
        self._log_odds[cKDTree(plain).query(self.points)[0] < 0.6 * PATCH_M] += NOT_SEEN
        at_feet = front & _at_feet(patches.points - camera, pose.inward(living) - camera)
        self._confirm(points[front & ~at_feet], patches.colours[front & ~at_feet], first=SEEN, again=SEEN)
        self._confirm(points[at_feet], patches.colours[at_feet], first=AT_FEET, again=0.0)
        away_m = np.hypot(*(self.points - pose.xy).T)
        self._log_odds[(self._log_odds <= AT_FEET) & (away_m > FORGET_M)] = 0
        # A rug is foreign only until enough of it has been seen.
        near = np.flatnonzero(away_m < RECHECK_M)
        self._log_odds[near[floor.foreign_pixels(self.points[near], self.colours[near]) < FOREIGN_PIXELS]] = 0
        kept = np.flatnonzero(self._log_odds > 0)[-MAX_MARKS:]
        self.points, self._log_odds, self.colours = self.points[kept], self._log_odds[kept], self.colours[kept]
        return points[front & ~at_feet], plain

    def _confirm(self, points: Array, colours: Array, first: float, again: float) -> None:
        """A new mark gets the log odds `first`, and an old one gains `again`."""
        apart_m, nearest = cKDTree(self.points).query(points)
        old, new = nearest[apart_m < SAME_M], apart_m >= SAME_M
        self._log_odds[old] = np.minimum(self._log_odds[old] + again, SURE)
        self.points = np.concatenate([self.points, points[new]])
        self._log_odds = np.concatenate([self._log_odds, np.full(new.sum(), first)])
        self.colours = np.concatenate([self.colours, colours[new]])


def _at_feet(offsets: Array, living: Array) -> Array:
    """Both are from the camera. A leg hides the floor behind it, and is taken for marks there."""
    beyond_m, aside_m = _along_rays(offsets, living)
    return np.asarray(((aside_m < FEET_M) & (beyond_m < FEET_M) & (beyond_m > -SHADOW_M)).any(axis=1))


def _behind(offsets: Array, strange: Array) -> Array:
    """A thing with height is smeared away from the camera, so only its near side tells where it stands."""
    beyond_m, aside_m = _along_rays(offsets, offsets[strange])
    return np.asarray(((aside_m < PATCH_M / 2) & (beyond_m < -1.6 * PATCH_M)).any(axis=1))


def _along_rays(offsets: Array, others: Array) -> tuple[Array, Array]:
    """For the camera's ray to each offset: how far each other point is beyond its end, and how far to its side."""
    range_m = np.hypot(*offsets.T)[:, None]
    rays = offsets / range_m
    return rays @ others.T - range_m, np.abs(rays[:, :1] * others[:, 1] - rays[:, 1:] * others[:, 0])
