"""The home as a skill sees it: a summary of the belief, or a what-if from a file."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from robot_agent.names import MAX_NAME_CHARS, resolve

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]
NEVER_CLEANED_DAYS = 99.0
MOVING = ("cat", "dog", "person")  # the living things that any home may have


class RoomState(BaseModel):
    """One room. `area` is in square metres, and `dirt` runs from 0 to 1."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    area: float = Field(10.0, ge=0, le=10_000)
    floor: Literal["hard", "carpet"] = "hard"
    dirt: float = Field(0.5, ge=0, le=1)
    days_since_clean: float = Field(7.0, ge=0)
    closed: bool = False

    @property
    def never_cleaned(self) -> bool:
        return self.days_since_clean == NEVER_CLEANED_DAYS


class Situation(BaseModel):
    """The time, the battery, the rooms, and which room each thing is in."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    clock: datetime = Field(default_factory=datetime.now)
    battery: float = Field(100.0, ge=0, le=100)
    rooms: dict[Name, RoomState] = Field(max_length=500)
    objects: dict[Name, Name] = Field({}, max_length=500)
    shown: list[Name] = Field([], max_length=500)  # things that the robot would know by sight
    at_dock: list[Name] = Field([], max_length=500)  # the dock's room, and the things beside it
    here: Name | None = None  # the robot's room
    answers: list[Annotated[str, Field(max_length=1000)]] = Field([], max_length=100)  # to `choose`, in turn

    @model_validator(mode="after")
    def _things_are_in_rooms(self) -> "Situation":
        for thing, room in self.objects.items():
            if not (found := resolve(room, self.rooms)):
                raise ValueError(f"{thing!r} is in {room!r}, which is not among the rooms")
            self.objects[thing] = found
        if self.here:
            if not (found := resolve(self.here, self.rooms)):
                raise ValueError(f"the robot is in {self.here!r}, which is not among the rooms")
            self.here = found
        if not 1971 <= self.clock.year <= 9000:
            raise ValueError("the clock's year is out of range")
        return self

    def rename_room(self, old: str, new: str) -> None:
        def named(name: str) -> str:
            return new if name == old else name

        self.rooms = {named(name): room for name, room in self.rooms.items()}
        self.objects = {thing: named(room) for thing, room in self.objects.items()}
        self.at_dock, self.here = [*map(named, self.at_dock)], self.here and named(self.here)
