import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot_agent.body import Percept, RobotProfile, Scan
from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame, GridMap
from robot_agent.safety.filter import SafetyFilter
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut

PROFILE = RobotProfile()
ANGLES = np.arange(360) * math.tau / 360
OPEN = Percept(10.0, Pose(), 10.0, 0.0, Scan(10.0, ANGLES, np.full(360, 3.0)), 80.0, cliffs=(False,) * 4)
FRESH = Snapshot(10.0, Pose(), Pose(), reserve_percent=10)
AHEAD = Wish(0.3, 0.0, "normal")
WISHES = st.builds(Wish, st.floats(-1, 1) | st.floats(), st.floats(-4, 4) | st.floats(), st.just("max"), st.booleans())
POINTS = st.tuples(st.floats(0.15, 0.5), st.floats(-3.14, 3.14)).map(lambda p: p[0] * np.exp(1j * p[1]))


def check(wish=AHEAD, percept=OPEN, snapshot=FRESH, keep_out=None):
    return SafetyFilter(PROFILE, keep_out or KeepOut()).check(wish, percept, snapshot)


def square_at(x, y):
    cells = np.ones((4, 4), bool)
    return KeepOut(GridMap(Frame(Pose(x, y), 0.05, (4, 4)), ~cells, cells))


def until_stopped(command):
    """The centre's positions if the command holds for a tick and the robot then brakes."""
    pose, speed, path = Pose(), command.speed_m_s, [0j]
    for k in range(400):
        if k >= 100:
            speed = math.copysign(max(abs(speed) - PROFILE.braking_m_s2 / 1000, 0), speed)
        turn = command.turn_rad_s * (speed / command.speed_m_s if command.speed_m_s else 1)
        pose = pose.then(Pose(speed / 1000, 0, turn / 1000))
        path.append(complex(*pose.xy))
    return np.array(path)


def test_a_safe_wish_passes_unchanged():
    verdict = check()
    assert verdict.reason is None and (verdict.command.speed_m_s, verdict.command.power) == (0.3, "normal")
    assert 10 < verdict.command.expires_s <= 10.3


@pytest.mark.parametrize(
    ("percept", "snapshot", "reason"),
    [
        (replace(OPEN, scan=None), FRESH, "the LiDAR is silent"),
        (replace(OPEN, scan=replace(OPEN.scan, time_s=9.7)), FRESH, "the LiDAR is silent"),
        (replace(OPEN, scan=Scan(10.0, ANGLES, np.full(360, np.nan))), FRESH, "the LiDAR sees nothing"),
        (replace(OPEN, odometry_time_s=9.7), FRESH, "the base is silent"),
        (OPEN, replace(FRESH, time_s=9.7), "the agent is silent"),
        (replace(OPEN, battery_percent=9), FRESH, "battery needed to get home"),
        (replace(OPEN, battery_percent=math.nan), FRESH, "battery needed to get home"),
        (replace(OPEN, cliffs=(False, True, True, False)), FRESH, "cliff"),
        (replace(OPEN, bump_rad=0.0), FRESH, "bumper"),
    ],
)
def test_stops(percept, snapshot, reason):
    verdict = check(AHEAD, percept, snapshot)
    assert (verdict.reason, verdict.command.speed_m_s, verdict.command.turn_rad_s) == (reason, 0, 0)


def test_a_low_battery_still_drives_home_with_the_vacuum_off():
    command = check(replace(AHEAD, homing=True), replace(OPEN, battery_percent=9)).command
    assert (command.speed_m_s, command.power) == (0.3, "off")


def test_utility_slows_down_rather_than_stopping():
    ranges = np.where(np.cos(ANGLES) > 0.1, 0.23 / np.maximum(np.cos(ANGLES), 0.1), 3.0)
    verdict = check(AHEAD, replace(OPEN, scan=Scan(10.0, ANGLES, ranges)))
    assert verdict.reason == "braking distance" and 0.1 < verdict.command.speed_m_s < 0.3


def test_reversing_ends_where_the_known_floor_does():
    safety, x = SafetyFilter(PROFILE, KeepOut()), 0.0
    for wish in [Wish(0.1)] * 10 + [Wish(-0.1)] * 50:
        percept = replace(OPEN, odometry=Pose(x), speed_m_s=wish.speed_m_s)
        x += safety.check(wish, percept, replace(FRESH, pose=Pose(x), odometry=Pose(x))).command.speed_m_s / 10
    assert -0.04 < x < 0.02


@settings(max_examples=600)
@given(WISHES, st.lists(POINTS, max_size=6), st.lists(POINTS, max_size=2), POINTS, st.tuples(*[st.booleans()] * 4))
def test_no_wish_breaks_a_hard_constraint(wish, seen, remembered, corner, cliffs):
    cliffs = cliffs if all(cliffs[:2]) else (False,) * 4
    scan = Scan(10.0, np.append(ANGLES, np.angle(seen)), np.append(OPEN.scan.ranges_m, np.abs(seen)))
    snapshot = replace(FRESH, cliffs=np.column_stack([np.real(remembered), np.imag(remembered)]))
    zone = square_at(corner.real, corner.imag)
    command = check(wish, replace(OPEN, scan=scan, cliffs=cliffs), snapshot, zone).command

    assert -0.1 - 1e-9 <= command.speed_m_s <= 0.3 + 1e-9 and abs(command.turn_rad_s) <= 2 + 1e-9
    assert not (any(cliffs) and command.speed_m_s > 0)
    path = until_stopped(command)
    for points, limit_m in ((seen, 0.165), (remembered, 0.169), (zone.outline @ [1, 1j], 0.22)):
        if len(points):
            apart_m = np.abs(path[:, None] - np.array(points))
            assert apart_m.min() >= min(limit_m, apart_m[0].min()) - 0.001
