"""Primitives that drive and clean."""

# mypy: disable-error-code="empty-body, misc"

from robot_agent.belief.forecast import Forecast
from robot_agent.belief.routes import DOCK
from robot_agent.primitives import Position, Power, Result, Room, RoomName, Seen, Target, a_place, a_room, primitive
from robot_agent.primitives.asking import MINUTES
from robot_agent.primitives.targets import any_word, anything
from robot_agent.situation import Situation
from robot_agent.steps import Event

MAX_PASSES = 10
_MANNERS = {"quiet": " quietly", "max": " on full power"}


def _cleaning(verb: str, event: Event) -> str:
    passes = event.get("passes", 1)
    repeats = "" if passes == 1 else " twice" if passes == 2 else f" {passes} times"
    return f"{verb} {event['target']}{repeats}{_MANNERS.get(event['power'], '')}"


@primitive(
    words=lambda event: _cleaning("clean", event),
    target=a_room,
    requires=("vacuum",),
    ranges={"passes": (1, MAX_PASSES)},
    perform=lambda robot, room, passes, power: robot.clean(room, passes, power),
    predict=lambda home, room, passes, power: home.visit(room, "clean", passes, power),
)
def clean(room: RoomName | Room, passes: int = 1, power: Power = "normal") -> bool:
    """Vacuum a room. False if the robot couldn't get in."""


@primitive(
    words=lambda event: _cleaning("do the edges of", event),
    target=a_room,
    requires=("vacuum",),
    perform=lambda robot, room, power: robot.edges(room, power),
    predict=lambda home, room, power: home.visit(room, "edges", 1, power),
)
def edges(room: RoomName | Room, power: Power = "normal") -> bool:
    """Vacuum only along a room's walls and furniture."""


@primitive(
    words=lambda event: _cleaning("spot-clean at", event),
    target=a_place,
    requires=("vacuum",),
    perform=lambda robot, target, power: robot.spot(target, power),
    predict=lambda home, target, power: home.visit(target, "spot", 1, power),
)
def spot(target: Target | Room, power: Power = "normal") -> bool:
    """Vacuum the patch around or under a thing."""


@primitive(
    words="go to {target}", target=a_place, stays=True, perform=lambda robot, to: robot.go(to), predict=Forecast.visit
)
def go(target: Target | Room | Position | Seen | tuple[float, float]) -> bool:
    """Drive to a thing, a room or a point (x, y)."""


@primitive(
    words="dock", interruptible=False, perform=lambda robot: robot.dock(), predict=lambda home: home.travel(DOCK)
)
def dock() -> None:
    """Return to the dock."""


@primitive(words="charge", requires=("dock",), perform=lambda robot: robot.charge(), predict=Forecast.charge)
def charge() -> None:
    """Return to the dock and stay until the battery is full."""


@primitive(
    words="wait {minutes:g} min",
    ranges=MINUTES,
    brief=True,
    perform=lambda robot, minutes: robot.wait(minutes),
    predict=Forecast.wait,
)
def wait(minutes: float) -> None:
    """Do nothing for a while."""


def _near_the_dock(target: str, now: Situation) -> str | None:
    why = "the dock is in that room" if target in now.rooms else "it is next to the dock"
    return why if target in now.at_dock else None


@primitive(
    words="keep away from {target}",
    target=lambda name, now: anything(name, now) or any_word(name, now),  # it holds for each that is seen later
    refusal=_near_the_dock,
    enters=False,
    in_every_prompt=False,
    perform=lambda robot, target: robot.keep_away(target),
)
def keep_away(target: Target | Room) -> bool:
    """Never go near a thing or into a room again, until the owner allows it."""


@keep_away.predicts
def _keep_away(home: Forecast, target: str) -> Result:
    if target in home.now.rooms:
        home.now.rooms[target].closed = True
    return Result(True)


@primitive(
    words="avoid {target}",
    target=anything,
    refusal=_near_the_dock,
    enters=False,
    stays=None,
    perform=lambda robot, target: robot.avoid(target),
)
def avoid(target: Target | Room) -> bool:
    """Keep out of a room, or off a thing, for this job only."""


@avoid.predicts
def _avoid(home: Forecast, target: str) -> Result:
    home.kept_out.add(target)
    return Result(True)
