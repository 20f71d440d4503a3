"""Primitives that move by metres and degrees, and not by names."""

# mypy: disable-error-code="empty-body, misc"
import math
from typing import Literal

from robot_agent.belief.forecast import Forecast, Passing
from robot_agent.geometry import Pose
from robot_agent.primitives import Position, Result, primitive
from robot_agent.steps import Event

FREE = {"stays": True, "brief": True, "needs_physics": True}
DEGREES = (-3600, 3600)
SETTLE_S = 0.8  # to get going and to stop
TURNING_SHARE = 0.8  # of the top rate


def _position(at: Pose) -> Position:
    return Position(round(at.x, 3), round(at.y, 3), round(math.degrees(at.yaw), 1))


@primitive(
    silent=True,
    perform=lambda robot: _position(robot.pilot.belief.pose),
    predict=lambda home: _position(home.pose),
)
def pose() -> Position:
    """Where the robot is, and which way it faces."""


@primitive(
    silent=True,
    needs_physics=True,
    ranges={"bearing_deg": DEGREES},
    perform=lambda robot, bearing_deg: round(robot.clearance_m(math.radians(bearing_deg)), 2),
    predict=lambda home, bearing_deg: round(home.clearance_m(math.radians(bearing_deg)), 2),
)
def clearance(bearing_deg: float = 0) -> float:
    """Metres of free floor that way, from the body's rim. 0 is ahead, and 90 is to the left."""


def _drive_words(event: Event) -> str:
    return f"drive {abs(event['metres']):.3g} m {'forward' if event['metres'] >= 0 else 'back'}"


@primitive(words=_drive_words, ranges={"metres": (-100, 100)}, perform=lambda robot, m: robot.drive(m), **FREE)
def drive(metres: float) -> bool:
    """Straight ahead, or back if it is negative. True if it got all the way."""


@drive.predicts
def _drive(home: Forecast, metres: float) -> Passing[Result]:
    if metres > 0:
        yield from home.leave_dock(facing_out=True)
    free_m = min(abs(metres), home.clearance_m(0.0 if metres > 0 else math.pi))
    yield from home.move(Pose(math.copysign(free_m, metres)), free_m / home.speed_m_s + SETTLE_S)
    return Result(free_m == abs(metres), "something is in the way")


def _turn_words(event: Event) -> str:
    return f"turn {abs(event['degrees']):.4g}° {'left' if event['degrees'] >= 0 else 'right'}"


@primitive(
    words=_turn_words,
    ranges={"degrees": DEGREES},
    perform=lambda robot, degrees: robot.turn(math.radians(degrees)),
    **FREE,
)
def turn(degrees: float) -> bool:
    """On the spot. Left is positive. True if it got all the way."""


@turn.predicts
def _turn(home: Forecast, degrees: float) -> Passing[Result]:
    yield from home.leave_dock()
    rate_rad_s = TURNING_SHARE * home.experience.profile.max_turn_rad_s
    yield from home.move(Pose(yaw=math.radians(degrees)), abs(math.radians(degrees)) / rate_rad_s + SETTLE_S)
    return Result(True)


@primitive(
    words="steer for {seconds:.3g} s",
    joins=True,
    ranges={"speed_m_s": (-100, 100), "turn_deg_s": DEGREES, "seconds": (0, 3600)},
    perform=lambda robot, speed_m_s, turn_deg_s, *rest: robot.steer(speed_m_s, math.radians(turn_deg_s), *rest),
    **FREE,
)
def steer(
    speed_m_s: float, turn_deg_s: float, seconds: float, power: Literal["off", "quiet", "normal", "max"] = "off"
) -> bool:
    """One arc, with the vacuum at that power. Calls in a row join smoothly. False if something was in the way."""


@steer.predicts
def _steer(
    home: Forecast, speed_m_s: float, turn_deg_s: float, seconds: float, power: Literal["off", "quiet", "normal", "max"]
) -> Passing[bool]:
    if speed_m_s > 0:
        yield from home.leave_dock(facing_out=True)
    # The limits slow an arc along its own curve.
    rate_rad_s, top_rad_s = math.radians(turn_deg_s), home.experience.profile.max_turn_rad_s
    moving_s = seconds / max(abs(speed_m_s) / home.speed_m_s, abs(rate_rad_s) / top_rad_s, 1)
    half_rad = rate_rad_s * moving_s / 2
    chord_m = speed_m_s * moving_s * (math.sin(half_rad) / half_rad if half_rad else 1)
    free_m = min(abs(chord_m), home.clearance_m(half_rad + math.pi * (chord_m < 0)))
    along_m = math.copysign(free_m, chord_m)
    yield from home.move(Pose(along_m * math.cos(half_rad), along_m * math.sin(half_rad), 2 * half_rad), seconds, power)
    return free_m == abs(chord_m)
