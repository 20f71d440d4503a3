"""The types in the primitives' signatures. All below the imports goes into the skills' stub."""

from typing import Literal, NamedTuple

RoomName = str
Target = str  # the name of a thing or a room
Power = Literal["quiet", "normal", "max"]


class Room(NamedTuple):
    name: str
    area: float  # square metres
    floor: Literal["hard", "carpet"]
    dirt: float  # 0 is clean, 1 is filthy
    days_since_clean: float  # 99 if it never was


class Position(NamedTuple):
    x: float  # metres, in the map's frame
    y: float
    heading_deg: float  # left is positive


class Seen(NamedTuple):
    label: str  # such as "person", "cat" or "dog"
    room: RoomName | None
    x: float
    y: float
    score: float  # 0 to 1
