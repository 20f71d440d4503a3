"""What moves in a world: people and pets that walk a round, and doors that shut."""

import math
from dataclasses import dataclass, replace

import numpy as np

from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import Box

AWAY = Pose(-500, -500)  # where what is not in the home waits
PAUSE_S = 3.0
SHY_M = 0.08  # a walker stops this far from the robot, and soon turns back


def _part(x: float, y: float, size: tuple[float, float], heights: tuple[float, float], grey: float) -> Box:
    return Box(Pose(x, y), *size, *heights, (grey, 0.8 * grey, 0.65 * grey))


SHAPES = {
    "pet": [_part(0, 0, (0.34, 0.13), (0.06, 0.22), 0.6), _part(0.19, 0, (0.1, 0.1), (0.18, 0.29), 0.5)]
    + [_part(x, y, (0.035, 0.035), (0, 0.06), 0.45) for x in (-0.13, 0.13) for y in (-0.045, 0.045)],
    "person": [_part(0, 0, (0.22, 0.4), (0.85, 1.7), 0.4)]
    + [_part(0, y, (0.12, 0.11), (0, 0.85), 0.25) for y in (-0.1, 0.1)],
    "dog": [_part(0, 0, (0.4, 0.14), (0.17, 0.32), 0.6), _part(0.26, 0, (0.18, 0.12), (0.3, 0.43), 0.5)]
    + [_part(x, y, (0.05, 0.045), (0, 0.17), 0.45) for x in (-0.17, 0.135) for y in (-0.047, 0.047)],
}
SHAPES["cat"] = SHAPES["pet"]


@dataclass
class Mover:
    """A solid that can change its place."""

    parts: list[Box]  # in its own frame
    pose: Pose

    def step(self, time_s: float, seconds: float, robot: Pose, radius_m: float) -> None:
        """A plain one stands still."""

    def gap_m(self, robot: Pose, radius_m: float, at: Pose | None = None) -> float:
        """Between the robot's body and the parts low enough for it to touch."""
        x, y, _ = (at or self.pose).to(robot)
        gaps = (
            math.hypot(max(abs(x - p.pose.x) - p.length_m / 2, 0), max(abs(y - p.pose.y) - p.width_m / 2, 0))
            for p in self.parts
            if p.bottom_m < 0.1
        )
        return min(gaps) - radius_m


class Walker(Mover):
    """A person or a pet that walks a round."""

    def __init__(self, kind: str, round_: Array, speed_m_s: float) -> None:
        super().__init__(SHAPES[kind], Pose(*round_[0].tolist()))
        self.kind, self._speed_m_s = kind, speed_m_s
        self.walk(round_)

    def walk(self, round_: Array) -> None:
        """Puts it at the first point of this round, and starts it along."""
        self._round, self.pose = round_, Pose(*round_[0].tolist())
        self.walked_m = 0.0  # since it last stood, which sets how its legs are drawn
        self._target, self._way = 1 % len(round_), 1
        self._rested_s = 0.0

    def step(self, time_s: float, seconds: float, robot: Pose, radius_m: float) -> None:
        if time_s < self._rested_s:
            return
        dx, dy = (self._round[self._target] - self.pose.xy).tolist()
        left_m = math.hypot(dx, dy)
        ahead = Pose(*self.pose.xy, math.atan2(dy, dx)).then(Pose(min(self._speed_m_s * seconds, left_m)))
        blocked = self.gap_m(robot, radius_m, ahead) < min(SHY_M, self.gap_m(robot, radius_m) - 1e-6)
        if blocked or left_m < 1e-6:
            self._way *= -1 if blocked else 1
            self._target = (self._target + self._way) % len(self._round)
            self._rested_s = time_s + PAUSE_S * (0.5 if blocked else 1)
            self.walked_m = 0.0
        else:
            self.walked_m += self.pose.distance_m(ahead)
            self.pose = ahead


class Door(Mover):
    """Out of the way until its time, and then shut, as soon as the robot is clear of it."""

    def __init__(self, slab: Box, shuts_s: float) -> None:
        super().__init__([replace(slab, pose=Pose())], AWAY)
        self._shut, self._shuts_s = slab.pose, shuts_s

    def step(self, time_s: float, seconds: float, robot: Pose, radius_m: float) -> None:
        if time_s >= self._shuts_s and self.gap_m(robot, radius_m, self._shut) > 0.2:
            self.pose = self._shut


def corners_of(mover: Mover, height_m: float) -> Array:
    """The outlines that a plane at this height cuts, in the mover's own frame."""
    return np.array([part.corners() for part in mover.parts if part.bottom_m < height_m < part.top_m])
