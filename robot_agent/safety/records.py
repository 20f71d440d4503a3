"""What goes into the safety filter, and what comes out."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from robot_agent.body import Command, Power
from robot_agent.geometry import Array, Pose
from robot_agent.perception.scan import Correction
from robot_agent.safety.limits import Weights
from robot_agent.safety.wheels import Wheels


@dataclass(frozen=True)
class Wish:
    """What the agent would like the wheels, the vacuum and any other actuators to do."""

    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    power: Power = "off"
    homing: bool = False
    leaving: bool = False  # the way out of a keep-out that has closed round the robot
    actuators: dict[str, float] = field(default_factory=dict, hash=False)
    manoeuvre: Literal["", "dock", "undock"] = ""  # for a base that drives these by itself


SELF_DOCKING = "docking of its own"  # among a profile's extras
NOWHERE = np.empty((0, 2))
_WISH = TypeAdapter(Wish)
_LEARNED: dict[str, TypeAdapter[Any]] = {"wheels": TypeAdapter(Wheels), "correction": TypeAdapter(Correction)}


class Surroundings(NamedTuple):
    """What to keep off besides the scan, as points in the map's frame."""

    cliffs: Array = NOWHERE
    bumps: Array = NOWHERE
    clutter: Array = NOWHERE
    avoided: Array = NOWHERE  # the outlines of rooms and things
    living: Array = NOWHERE


@dataclass(frozen=True)
class Snapshot:
    """The little that safety takes from the belief."""

    time_s: float
    pose: Pose
    odometry: Pose  # as it read at `pose`, so that safety can carry the pose forward itself
    reserve_percent: float = 0.0
    around: Surroundings = field(default_factory=Surroundings)
    lost: bool = False
    stopped: bool = False  # by the emergency stop
    in_keep_out: bool = False
    mask_applies: bool = True  # a keep-out mask belongs to one floor
    degraded: str | None = None  # why the robot must go slowly: its camera or a background worker has failed
    speed_m_s: float = 1.0  # the owner's limit, or a skill's if that is lower
    quiet: bool = False
    weights: Weights = field(default_factory=Weights)
    wheels: Wheels = field(default_factory=Wheels)
    correction: Correction = field(default_factory=Correction)


@dataclass(frozen=True)
class Verdict:
    """What the wheels may do, and why that is not what was wished."""

    command: Command
    reason: str | None = None  # the constraint that ruled the wish out, if one did


def to_json(wish: Wish, snapshot: Snapshot) -> str:
    """For a safety filter in another process."""
    near = [points[np.hypot(*(points - snapshot.pose.xy).T) < 2].round(4).tolist() for points in snapshot.around]
    return json.dumps([vars(wish), vars(snapshot) | {"around": near, "weights": snapshot.weights.model_dump()}])


def from_json(text: str) -> tuple[Wish, Snapshot]:
    """Raises ValueError."""
    try:
        wish, fields = json.loads(text)
        numbers = {name: float(fields[name]) for name in ("time_s", "reserve_percent", "speed_m_s")}
        poses = {name: Pose(*map(float, fields[name])) for name in ("pose", "odometry")}
        around = Surroundings(*(np.array(points, float).reshape(-1, 2) for points in fields["around"]))
        learned = {name: kind.validate_python(fields.get(name, ())) for name, kind in _LEARNED.items()}
        snapshot = Snapshot(
            **fields | numbers | poses | learned | {"around": around, "weights": Weights(**fields["weights"])}
        )
        return _WISH.validate_python(wish), snapshot
    except (TypeError, LookupError, RecursionError, OverflowError) as error:
        raise ValueError(error) from None
