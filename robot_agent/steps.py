"""A step is one thing that a skill has the robot do. These records say how it went."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from robot_agent.body import Power
from robot_agent.geometry import Point

Event = dict[str, Any]  # "do" and the step's arguments; for a step with a "target", also "ok"
Cause = Literal["", "shut", "stuck", "dirty", "incomplete", "budget", "absent", "barred", "kept out", "interrupted"]
NOT_TRIED = ("budget", "barred", "kept out", "interrupted")


class MapPoint(str):
    """A target that has no name. It reads as its coordinates."""

    xy: Point

    @staticmethod
    def at(x: float, y: float) -> "MapPoint":
        point = MapPoint(f"({x:.2f}, {y:.2f})")
        point.xy = float(x), float(y)
        return point


@dataclass(frozen=True)
class Result:
    """What a world says of a step."""

    ok: bool
    why: str = ""  # for the owner, when not ok
    cause: Cause = "incomplete"
    found: float | None = None  # the dirt before a clean, as measured
    left: float | None = None


class Step(BaseModel):
    """What learning keeps of a step."""

    do: str
    target: str
    at_s: float
    power: Power = "off"  # as used
    passes: int = 1
    cause: Cause = "interrupted"  # of its failure; empty if it worked
    minutes: float = 0.0  # for one pass; 0 if a recharge or a pause came between
    battery_percent: float = 0.0
    found: float | None = None  # the dirt, as measured
    left: float | None = None
    stuck_at: Point | None = None

    @property
    def failed(self) -> bool:
        return bool(self.cause) and self.cause not in NOT_TRIED


@dataclass
class Bounds:
    """What the interpreter asks of a world during a step."""

    speed_m_s: float = math.inf
    next_check_min: float = math.inf  # a world that skips time must yield by then
