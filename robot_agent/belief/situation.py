"""The home as a skill sees it: a summary of the belief, or a what-if from a file."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from robot_agent.names import MAX_NAME_CHARS

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]


class RoomState(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    area: float = Field(10.0, ge=0, le=10_000)
    floor: Literal["hard", "carpet"] = "hard"
    dirt: float = Field(0.5, ge=0, le=1)
    days_since_clean: float = Field(7.0, ge=0)
    closed: bool = False


class Situation(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    clock: datetime = Field(default_factory=datetime.now)
    battery: float = Field(100.0, ge=0, le=100)
    rooms: dict[Name, RoomState] = Field(max_length=500)
    objects: dict[Name, Name] = Field({}, max_length=500)
