"""All that a skill can use, for your editor. scripts/write-api makes it from the primitives' declarations."""

# mypy: disable-error-code="empty-body"
import math  # noqa: F401
from typing import Any, Literal, NamedTuple, NoReturn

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


def rooms() -> list[Room]:
    """Every room, in a good order to clean them."""


def room(name: RoomName) -> Room:
    """One room."""


def within(minutes: float) -> list[Room]:
    """Give the job a time limit. Returns the rooms most worth cleaning in that time."""


def where(thing: str) -> RoomName | None:
    """The room that a thing, pet or "person" is in, or None."""


def things_in(room: RoomName) -> list[str]:
    """The things, pets and people that are believed to be in a room."""


def here() -> RoomName | None:
    """The room that the robot is in."""


def battery() -> float:
    """Charge in percent, 0 to 100."""


def hour() -> int:
    """Hour of the day, 0 to 23."""


def weekday() -> int:
    """0 is Monday, 6 is Sunday."""


def weekend() -> bool:
    """True on Saturday and Sunday."""


def clean(room: RoomName | Room, passes: int = 1, power: Power = "normal") -> bool:
    """Vacuum a room. False if the robot couldn't get in."""


def edges(room: RoomName | Room, power: Power = "normal") -> bool:
    """Vacuum only along a room's walls and furniture."""


def spot(target: Target | Room, power: Power = "normal") -> bool:
    """Vacuum the patch around or under a thing."""


def go(target: Target | Room | Position | Seen | tuple[float, float]) -> bool:
    """Drive to a thing, a room or a point (x, y)."""


def dock() -> None:
    """Return to the dock."""


def charge() -> None:
    """Return to the dock and stay until the battery is full."""


def wait(minutes: float) -> None:
    """Do nothing for a while."""


def keep_away(target: Target | Room) -> bool:
    """Never go near a thing or into a room again, until the owner allows it."""


def avoid(target: Target | Room) -> bool:
    """Keep out of a room, or off a thing, for this job only."""


def remember(key: str, value: Any) -> None:
    """Keep a number, text, list, tuple or dict for later runs of any skill. None forgets it."""


def recall(key: str, default: Any = None) -> Any:
    """What was remembered under that key, or the default."""


def look() -> list[Seen]:
    """Turn once on the spot. Returns the people, pets and things that the camera sees."""


def photo(caption: str = "") -> None:
    """Send the owner what the camera sees."""


def find(thing: str) -> bool:
    """Search the home for a thing, pet or "person", and drive to it. False if there is none."""


def follow(who: str = "person", minutes: float = 5) -> bool:
    """Stay about 1 m behind a "person", "cat" or "dog". False if it found nobody, or lost them."""


def pose() -> Position:
    """Where the robot is, and which way it faces."""


def clearance(bearing_deg: float = 0) -> float:
    """Metres of free floor that way, from the body's rim. 0 is ahead, and 90 is to the left."""


def drive(metres: float) -> bool:
    """Straight ahead, or back if it is negative. True if it got all the way."""


def turn(degrees: float) -> bool:
    """On the spot. Left is positive. True if it got all the way."""


def steer(
    speed_m_s: float, turn_deg_s: float, seconds: float, power: Literal["off", "quiet", "normal", "max"] = "off"
) -> bool:
    """One arc, with the vacuum at that power. Calls in a row join smoothly. False if something was in the way."""


def say(text: str) -> None:
    """Tell the owner something."""


def decline(reason: str) -> NoReturn:
    """The goal is impossible or unsafe for this robot."""


def ask(question: str) -> NoReturn:
    """The goal is too unclear to act on. This ends the job, and returns nothing: to get an answer, use choose."""


def choose(question: str, options: list[str] | None = None, minutes: float = 10) -> str | None:
    """Ask the owner, and wait. Returns the answer, which is one of any options, or None if none comes in time."""


def slow(speed_m_s: float) -> None:
    """Drive no faster than this for the rest of the job. It can't raise a limit."""
