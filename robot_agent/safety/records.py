"""What goes into the safety filter, and what comes out."""

import json
from dataclasses import astuple, dataclass, field

import numpy as np

from robot_agent.body import Command, Power
from robot_agent.geometry import Array, Pose


@dataclass(frozen=True)
class Wish:
    """What the agent would like the wheels to do."""

    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    power: Power = "off"
    homing: bool = False


@dataclass(frozen=True)
class Snapshot:
    """The little that safety takes from the belief. Points are in the map's frame."""

    time_s: float
    pose: Pose
    odometry: Pose  # as it read at `pose`, so that safety can carry the pose forward itself
    reserve_percent: float = 0.0
    cliffs: Array = field(default_factory=lambda: np.empty((0, 2)))
    bumps: Array = field(default_factory=lambda: np.empty((0, 2)))


@dataclass(frozen=True)
class Verdict:
    command: Command
    reason: str | None = None  # the constraint that ruled the wish out, if one did


def to_json(wish: Wish, snapshot: Snapshot) -> str:
    """For a safety filter in another process."""
    return json.dumps([astuple(wish), astuple(snapshot)], default=np.ndarray.tolist)


def from_json(text: str) -> tuple[Wish, Snapshot]:
    """Raises ValueError."""
    try:
        (speed, turn, power, homing), (time_s, pose, odometry, reserve, *marks) = json.loads(text)
        poses = (Pose(*map(float, each)) for each in (pose, odometry))
        cliffs, bumps = (np.array(points, float).reshape(-1, 2) for points in marks)
        wish = Wish(float(speed), float(turn), power if power in ("quiet", "normal", "max") else "off", bool(homing))
        return wish, Snapshot(float(time_s), next(poses), next(poses), float(reserve), cliffs, bumps)
    except (TypeError, RecursionError, OverflowError) as error:
        raise ValueError(error) from None
