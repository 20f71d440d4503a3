"""Finds wheel scale, track and the LiDAR's mount from a short drive, by comparing the wheels with the LiDAR."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from robot_agent.belief.slam.matching import search
from robot_agent.belief.slam.surfels import build_index, fit_surfels
from robot_agent.body import TICK_S, Body, Command, Percept, Scan
from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.geometry import Pose, wrap
from robot_agent.perception.scan import Correction, to_cloud
from robot_agent.reports import Answer, done
from robot_agent.safety.filter import SafetyFilter, sensor_fault
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut
from robot_agent_hardware.body import SerialBody
from robot_agent_hardware.profile import Profile, save_profile
from robot_agent_hardware.view import check_view

# The LiDAR's yaw is not yet known, so there must be room for the drive in every direction.
ROOM_M = 0.65
DRIVE, DRIVE_S = Wish(0.12), 3.0
BACK_OFF, BACK_OFF_S = Wish(-0.1), 3.0  # safety allows little more over floor that it has not seen
TURN, TURN_S, TURNS = Wish(0.0, 0.6), 1.1, 3
AT_DOCK_M = 0.2  # from the rim to the dock, or to the wall behind it

Move = tuple[Pose, Pose]  # by the wheels, and by the LiDAR


@dataclass(frozen=True)
class Findings:
    """What a short drive has measured."""

    wheel_scale: float
    track_m: float
    lidar_yaw_deg: float
    lidar_x_m: float
    lidar_y_m: float

    def __str__(self) -> str:
        return (
            f"wheel_scale {self.wheel_scale}, track_m {self.track_m}, and for the LiDAR "
            f"x_m {self.lidar_x_m}, y_m {self.lidar_y_m} and yaw_deg {self.lidar_yaw_deg}"
        )


class Calibrated(Answer):
    """With the fields of `Findings`."""


def measure(profile: Profile, progress: Callable[[str], None]) -> Findings:
    check_view(profile)
    body = SerialBody(profile, camera=False)
    try:
        safety, straight = SafetyFilter(body.profile, KeepOut()), None
        start = _at_rest(body)
        assert start.scan
        if start.docked:
            # The way back from the dock is known to be clear, so it serves as the straight drive.
            progress("calibrating: backing off the dock")
            straight = _move(body, safety, BACK_OFF, BACK_OFF_S, _facing_the_dock(start.scan, body.profile.radius_m))
            _check_drive(*straight, "back off its dock. Check the floor behind it")
        else:
            _check_room(start.scan, profile)
        progress("calibrating: turning on the spot")
        turns = [_move(body, safety, TURN, TURN_S) for _ in range(TURNS)]
        _check_turn(*_turned_rad(turns), profile)
        if not straight:
            progress("calibrating: driving straight")
            straight = _move(body, safety, DRIVE, DRIVE_S)
            _check_drive(*straight, "drive forward. Check the floor ahead")
    finally:
        body.close(None)
    return _solve(profile, turns, straight)


def _solve(profile: Profile, turns: list[Move], straight: Move) -> Findings:
    """Points are complex numbers, in the scans' frame. `gain` scales and turns a step by the wheels into that."""
    swings = [cmath.rect(1, lidar.yaw) - 1 for _, lidar in turns]
    wheels, lidar = straight
    chord = cmath.rect(math.copysign(math.hypot(*wheels.xy), wheels.x), lidar.yaw / 2)
    gain = mount = 0j
    for _ in range(3):  # each depends a little on the other
        # A turn swings a LiDAR that is off centre along an arc.
        swung = [complex(*by_lidar.xy) - gain * complex(*by_wheels.xy) for by_wheels, by_lidar in turns]
        mount = complex(np.vdot(swings, swung) / np.vdot(swings, swings))
        gain = (complex(*lidar.xy) - (cmath.rect(1, lidar.yaw) - 1) * mount) / chord
    scale, (wheels_rad, lidar_rad) = abs(gain), _turned_rad(turns)
    mount *= scale / gain
    return Findings(
        round(profile.base.wheel_scale * scale, 4),
        round(profile.base.track_m * scale * wheels_rad / lidar_rad, 4),
        round(math.degrees(wrap(math.radians(profile.lidar.yaw_deg) - cmath.phase(gain))), 1),
        round(mount.real, 3),
        round(mount.imag, 3),
    )


def calibrate(profile: Profile, out: Path, progress: Callable[[str], None]) -> Calibrated:
    found, tuned = measure(profile, progress), profile.model_dump(exclude_unset=True)
    tuned["base"] |= {"wheel_scale": found.wheel_scale, "track_m": found.track_m}
    tuned["lidar"] |= {"x_m": found.lidar_x_m, "y_m": found.lidar_y_m, "yaw_deg": found.lidar_yaw_deg}
    try:
        save_profile(validate(Profile, tuned, out), out)
    except InputError:
        raise InputError(f"The drive shows {found}, which can't be. Check counts_per_m or full_speed_m_s.") from None
    message = f"Wrote {out}: {found}."
    if abs(wrap(math.radians(found.lidar_yaw_deg - profile.lidar.yaw_deg))) > 2.5:
        message += " If the robot drove backwards, flip reverse_wheels and swap_wheels instead, and calibrate again."
    return cast(Calibrated, {**vars(found), **done(message)})


def _facing_the_dock(scan: Scan, radius_m: float) -> Correction:
    """A LiDAR whose yaw is far off shows the dock behind the robot, and safety would not let it reverse."""
    points = to_cloud(scan, Pose()).points @ (1, 1j)
    nearest_m = np.percentile(np.abs(points), 1)
    ahead = points[np.abs(np.angle(points)) < math.pi / 6]
    if nearest_m > radius_m + AT_DOCK_M or (np.abs(ahead) < nearest_m + 0.05).any():
        return Correction()
    return Correction(-cmath.phase(points[np.abs(points) < nearest_m + 0.05].mean()))


def _turned_rad(turns: list[Move]) -> tuple[float, float]:
    return sum(wheels.yaw for wheels, _ in turns), sum(lidar.yaw for _, lidar in turns)


def _check_room(scan: Scan, profile: Profile) -> None:
    """In whole centimetres, so that the message's numbers are the ones compared."""
    nearest_cm = round(100 * float(np.percentile(scan.ranges_m, 1)))
    needed_cm = round(100 * (ROOM_M + profile.geometry.radius_m))
    if nearest_cm < needed_cm:
        raise InputError(
            f"Something is {nearest_cm / 100:.2f} m from the LiDAR. Put the robot on open, level floor, "
            f"with nothing nearer than {needed_cm / 100:.2f} m."
        )


def _check_drive(wheels: Pose, lidar: Pose, fix: str) -> None:
    if abs(wheels.x) < 0.1 or math.hypot(*lidar.xy) < 0.05:
        raise InputError(f"The robot didn't {fix}, and both motors' wiring.")


def _check_turn(wheels_rad: float, lidar_rad: float, profile: Profile) -> None:
    wanted_rad = TURN.turn_rad_s * TURN_S * TURNS
    if wheels_rad < 0.3 * wanted_rad:
        raise InputError("The encoders don't count the way that the motors turn. Check their wires, A against B.")
    if abs(lidar_rad) < 0.2 * wanted_rad:
        raise InputError("The wheels count, but the robot doesn't turn. One motor may be wired backwards.")
    if lidar_rad < 0:
        raise InputError(
            "Told to turn left, the LiDAR saw a turn to the right. If the robot turned right, its wheels are swapped: "
            f"set `swap_wheels: {str(not profile.base.swap_wheels).lower()}`. "
            f"If not, set the LiDAR's `upside_down: {str(not profile.lidar.upside_down).lower()}`."
        )


def _at_rest(body: Body) -> Percept:
    for _ in range(round(0.9 / TICK_S)):
        body.act(Command())
        percept = body.sense()
    if fault := sensor_fault(percept):
        raise InputError(f"Can't calibrate, as {fault}.")
    return percept


def _move(body: Body, safety: SafetyFilter, wish: Wish, seconds: float, correction: Correction | None = None) -> Move:
    before = percept = _at_rest(body)
    for _ in range(round(seconds / TICK_S)):
        snapshot = Snapshot(percept.time_s, percept.odometry, percept.odometry, correction=correction or Correction())
        body.act(safety.check(wish, percept, snapshot).command)
        percept = body.sense()
    after = _at_rest(body)
    assert before.scan and after.scan
    first, second = (fit_surfels(to_cloud(scan, Pose()).points, 0, 0) for scan in (before.scan, after.scan))
    match = (
        len(first)
        and search(build_index(first), second, Pose(), 0.6 if wish.speed_m_s else 0.3, 0.4 if wish.speed_m_s else 0.95)[
            0
        ]
    )
    if not match or match.fit < 0.5:
        raise InputError("The scans before and after the move don't match. Keep still, in a room with walls in range.")
    return before.odometry.to(after.odometry), match.pose
