"""All that a skill can use, for your editor. scripts/write-api makes it from the primitives' declarations."""

# mypy: disable-error-code="empty-body"
from typing import Literal, NamedTuple, NoReturn

RoomName = str
Target = str  # the name of a thing or a room
Power = Literal["quiet", "normal", "max"]


class Room(NamedTuple):
    name: str
    area: float  # square metres
    floor: Literal["hard", "carpet"]
    dirt: float  # 0 is clean, 1 is filthy
    days_since_clean: float


def rooms() -> list[Room]:
    """Every room, in a good order to clean them."""


def room(name: RoomName) -> Room:
    """One room."""


def within(minutes: float) -> list[Room]:
    """Give the job a time limit. Returns the rooms most worth cleaning in that time."""


def where(thing: str) -> RoomName | None:
    """The room that a thing, pet or "person" is in, or None."""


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


def go(target: Target | Room) -> bool:
    """Drive to a thing or a room, without vacuuming."""


def dock() -> None:
    """Return to the dock."""


def charge() -> None:
    """Return to the dock and stay until the battery is full."""


def wait(minutes: float) -> None:
    """Do nothing for a while."""


def find(thing: str) -> bool:
    """Search the home for a thing that the robot has been shown, and drive to it."""


def keep_away(target: Target | Room) -> bool:
    """Never go near a thing or into a room again, until the owner allows it."""


def say(text: str) -> None:
    """Tell the owner something."""


def decline(reason: str) -> NoReturn:
    """The goal is impossible or unsafe for a vacuum."""


def ask(question: str) -> NoReturn:
    """The goal is too unclear to act on."""


def slow(speed_m_s: float) -> None:
    """Drive no faster than this for the rest of the job. It can't raise a limit."""
