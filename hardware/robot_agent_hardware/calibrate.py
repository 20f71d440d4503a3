"""Finds wheel scale, track and LiDAR yaw from a short drive, by comparing the wheels with the LiDAR."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from robot_agent.belief.slam.matching import search
from robot_agent.belief.slam.surfels import build_index, fit_surfels
from robot_agent.body import TICK_S, Body, Command, Percept
from robot_agent.errors import InputError
from robot_agent.geometry import Pose, wrap
from robot_agent.perception.scan import to_cloud
from robot_agent.reports import Answer, done
from robot_agent.safety.filter import SafetyFilter, sensor_fault
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut
from robot_agent_hardware.body import SerialBody
from robot_agent_hardware.profile import Profile, save_profile

# The LiDAR's yaw is not yet known, so there must be room for the drive in every direction.
ROOM_M = 0.65
DRIVE, DRIVE_S = Wish(0.12), 3.0
TURN, TURN_S, TURNS = Wish(0.0, 0.6), 1.1, 3


@dataclass(frozen=True)
class Findings:
    """What a short drive has measured."""

    wheel_scale: float
    track_m: float
    lidar_yaw_deg: float


class Calibrated(Answer):
    """With the fields of `Findings`."""


def measure(profile: Profile, progress: Callable[[str], None]) -> Findings:
    body = SerialBody(profile, camera=False)
    try:
        safety = SafetyFilter(body.profile, KeepOut())
        start = _at_rest(body)
        assert start.scan
        nearest_m = float(np.percentile(start.scan.ranges_m, 1))
        if nearest_m < ROOM_M + profile.geometry.radius_m:
            raise InputError(
                f"Something is {nearest_m:.2f} m away. Put the robot on open, level floor, "
                f"with {ROOM_M + profile.geometry.radius_m:.1f} m clear around its centre."
            )
        progress("calibrating: turning on the spot")
        turns = [_move(body, safety, TURN, TURN_S) for _ in range(TURNS)]
        wheels_rad, lidar_rad = (sum(step.yaw for step in steps) for steps in zip(*turns, strict=True))
        _check_turn(wheels_rad, lidar_rad, profile)
        progress("calibrating: driving straight")
        wheels, lidar = _move(body, safety, DRIVE, DRIVE_S)
    finally:
        body.close(None)
    if wheels.x < 0.1 or math.hypot(*lidar.xy) < 0.05:
        raise InputError("The robot didn't drive forward. Check the floor ahead, and both motors' wiring.")
    # Where the LiDAR should have gone, if the profile were right.
    mount = body.profile.lidar_mount
    chord_m, half_rad = math.hypot(*wheels.xy), lidar.yaw / 2
    expected = mount.to(Pose(chord_m * math.cos(half_rad), chord_m * math.sin(half_rad), lidar.yaw).then(mount))
    scale = math.hypot(*lidar.xy) / math.hypot(*expected.xy)
    yaw = math.radians(profile.lidar.yaw_deg) + math.atan2(expected.y, expected.x) - math.atan2(lidar.y, lidar.x)
    track_m = profile.base.track_m * scale * wheels_rad / lidar_rad
    return Findings(round(profile.base.wheel_scale * scale, 4), round(track_m, 4), round(math.degrees(wrap(yaw)), 1))


def calibrate(profile: Profile, out: Path, progress: Callable[[str], None]) -> Calibrated:
    found, tuned = measure(profile, progress), profile.model_copy(deep=True)
    tuned.base.wheel_scale, tuned.base.track_m, tuned.lidar.yaw_deg = (
        found.wheel_scale,
        found.track_m,
        found.lidar_yaw_deg,
    )
    save_profile(tuned, out)
    message = f"Wrote {out}: wheel scale {found.wheel_scale}, track {found.track_m} m, yaw {found.lidar_yaw_deg}°."
    if abs(wrap(math.radians(found.lidar_yaw_deg - profile.lidar.yaw_deg))) > 2.5:
        message += " If the robot drove backwards, flip reverse_wheels and swap_wheels instead, and calibrate again."
    return cast(Calibrated, {**vars(found), **done(message)})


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


def _move(body: Body, safety: SafetyFilter, wish: Wish, seconds: float) -> tuple[Pose, Pose]:
    """The step by the wheels, and by the LiDAR."""
    before = percept = _at_rest(body)
    for _ in range(round(seconds / TICK_S)):
        body.act(safety.check(wish, percept, Snapshot(percept.time_s, percept.odometry, percept.odometry)).command)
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
