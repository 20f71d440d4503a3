"""Limits that the owner sets, and that a skill may only tighten."""

from datetime import time
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from robot_agent.clock import in_span

_Weight = Annotated[float, Field(ge=0, le=100)]


class Weights(BaseModel):
    """Of the utility that chooses among safe commands. No weight can let an unsafe one through."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    progress: _Weight = 1.0  # keeping to the wished curve
    time: Annotated[float, Field(gt=0, le=100)] = 1.0  # keeping to the wished pace
    energy: _Weight = 0.05
    noise: _Weight = 0.05
    risk: _Weight = 0.6  # speed next to an obstacle


class Limits(BaseModel):
    """As the owner has set them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    speed_m_s: float = Field(1.0, ge=0.05, le=1)  # the profile's own limit holds too
    quiet_hours: tuple[time, time] | None = None
    weights: Weights = Weights()
    emergency_stop: bool = False

    def is_quiet(self, now: time) -> bool:
        return self.quiet_hours is not None and in_span(now, self.quiet_hours)
