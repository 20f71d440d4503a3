"""Named things in the home, each with a chance of being there, and obstacles that the robot found by touch."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from robot_agent.belief.slam.graph import Place, PoseGraph
from robot_agent.body import Percept, RobotProfile
from robot_agent.geometry import Array, Pose

SAME_SPOT_M = 0.03
WANDER_S = 900.0
SEEN_IF_THERE, SEEN_IF_NOT = 0.6, 0.05
UNSEEN_CHANCE, BELIEVED_CHANCE = 0.1, 0.5
CLIFF_SENSOR_INSET_M = 0.015


@dataclass(frozen=True)
class Thing:
    """A named thing, pet or person, and where it was last."""

    name: str
    place: Place
    seen_s: float
    chance: float = 1.0  # that it is there, as of `seen_s`
    kind: Literal["placed", "seen", "living"] = "placed"  # what the owner placed is taken to stay
    label: str = ""  # if the camera named it unaided. A second shoe has the name "shoe 2" and the label "shoe"
    view: str = ""  # the key of the view that shows it best

    @property
    def is_low(self) -> bool:
        """Whether the floor check found it."""
        return bool(self.label) and self.view.startswith("close")

    def chance_at(self, now_s: float) -> float:
        """The transition model: pets wander off, and other things stay put."""
        return self.chance * (math.exp(-max(now_s - self.seen_s, 0) / WANDER_S) if self.kind == "living" else 1)

    def sighted(self, seen: bool) -> "Thing":
        """The sensor model, for a frame in which its place is in plain view."""
        if_there, if_not = (SEEN_IF_THERE, SEEN_IF_NOT) if seen else (1 - SEEN_IF_THERE, 1 - SEEN_IF_NOT)
        chance = self.chance * if_there / (self.chance * if_there + (1 - self.chance) * if_not)
        return replace(self, chance=min(chance, 0.99))


@dataclass
class Hazards:
    """What the LiDAR cannot see, as rows of keyframe, x, y, yaw.

    Cliffs last. Bumps are forgotten after the run, since low things get tidied away.
    """

    cliffs: Array = field(default_factory=lambda: np.empty((0, 4)))
    bumps: Array = field(default_factory=lambda: np.empty((0, 4)))
    confirmed: Array = field(default_factory=lambda: np.empty((0, 4)))  # cliffs that the owner says are real

    def __len__(self) -> int:
        return len(self.cliffs) + len(self.bumps)

    def sense(self, percept: Percept, scan_points: Array, profile: RobotProfile, graph: PoseGraph, pose: Pose) -> None:
        for bearing, over_air in zip(profile.cliff_bearings_rad, percept.cliffs, strict=False):
            if over_air:
                self.cliffs = _marked(self.cliffs, graph, pose, bearing, profile.radius_m - CLIFF_SENSOR_INSET_M)
        if percept.bump_rad is None or percept.docked:
            return
        toward = scan_points @ (math.cos(percept.bump_rad), math.sin(percept.bump_rad))
        if not ((np.hypot(*scan_points.T) < profile.radius_m + 0.015) & (toward > 0.7 * profile.radius_m)).any():
            # A bumper's bearing is rough.
            for spread in (-0.3, 0.0, 0.3):
                self.bumps = _marked(self.bumps, graph, pose, percept.bump_rad + spread, profile.radius_m + 0.005)


def _marked(marks: Array, graph: PoseGraph, pose: Pose, bearing_rad: float, range_m: float) -> Array:
    spot = pose.then(Pose(range_m * math.cos(bearing_rad), range_m * math.sin(bearing_rad)))
    if (np.hypot(*(graph.locate_all(marks)[:, :2] - spot.xy).T) < SAME_SPOT_M).any():
        return marks
    keyframe, offset = graph.pin(spot)
    return np.vstack([marks, (keyframe, *offset)])
