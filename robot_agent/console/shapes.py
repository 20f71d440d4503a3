"""What the API's requests hold."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from robot_agent.belief.situation import Name
from robot_agent.commands.desk import MAX_GOAL_CHARS
from robot_agent.console.hub import IfNew
from robot_agent.library.calls import MAX_PASSES
from robot_agent.library.skill import MAX_SOURCE_CHARS

Text = Annotated[str, Field(min_length=1, max_length=MAX_GOAL_CHARS)]
_Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
Point = tuple[_Metres, _Metres]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Goal(_Strict):
    goal: Text
    if_new: IfNew | None = Field(
        None,
        description="For a goal that no skill is known by: learn it and run it, preview it, or refuse. "
        "If this is left out it is learned, and waits for a yes if the owner has chosen that.",
    )


class Teaching(_Strict):
    goal: Text
    name: Name | None = None


class Answer(_Strict):
    answer: bool | Text = Field(description="Accept, reject, or what to change.")


class Proposal(_Strict):
    goal: Text | None = None
    name: Name | None = None
    source: str | None = Field(
        None, max_length=MAX_SOURCE_CHARS, description="One Python function, in place of a goal."
    )


class Cleaning(_Strict):
    rooms: list[Name] = Field(min_length=1, max_length=100)
    passes: int = Field(1, ge=1, le=MAX_PASSES)
    power: Literal["quiet", "normal", "max"] = "normal"


class Place(_Strict):
    at: Point


class TwoPoints(_Strict):
    """The ends of a line, or opposite corners of a rectangle, in metres."""

    start: Point
    end: Point

    def model_post_init(self, _: object) -> None:
        if max(abs(a - b) for a, b in zip(self.start, self.end, strict=True)) > 250:
            raise ValueError("the points are more than 250 m apart")


class Drive(_Strict):
    speed_m_s: float = Field(ge=-1, le=1)
    turn_rad_s: float = Field(ge=-4, le=4)


class Named(_Strict):
    name: Name


class Renaming(Named):
    to: Name


class Merging(Named):
    other: Name


class Schedule(_Strict):
    goal: Text
    at: Name
    days: Name = "daily"


class Floor(_Strict):
    number: int | None = Field(ge=1, le=10**9, description="None starts a new floor.")
