import contextlib
import math
from dataclasses import replace
from datetime import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot_agent.body import Actuator, Percept, RobotProfile, Scan
from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame, GridMap
from robot_agent.perception.scan import Correction
from robot_agent.safety.filter import SafetyFilter
from robot_agent.safety.limits import Limits, Weights
from robot_agent.safety.records import Snapshot, Surroundings, Wish, from_json, to_json
from robot_agent.safety.wheels import Wheels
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


def test_a_fast_robot_with_weak_brakes_looks_further():
    profile = RobotProfile(max_speed_m_s=0.6, braking_m_s2=0.5)
    wall = replace(OPEN, speed_m_s=0.6, scan=Scan(10.0, ANGLES, np.full(360, 0.6)))
    verdict = SafetyFilter(profile, KeepOut()).check(Wish(0.6), wall, replace(FRESH, speed_m_s=1.0))
    assert verdict.reason == "braking distance" and verdict.command.speed_m_s < 0.6


@given(WISHES, st.sampled_from([0.03, 0.05, 0.08]), st.floats(0.05, 0.3))
def test_no_command_falls_into_the_dead_band_or_beats_the_limit(wish, dead_band_m_s, limit_m_s):
    command = check(wish, snapshot=replace(FRESH, wheels=Wheels(0, dead_band_m_s), speed_m_s=limit_m_s)).command
    outer_m_s = abs(command.speed_m_s) + abs(command.turn_rad_s) * 0.115
    assert (outer_m_s < 1e-6 or outer_m_s > dead_band_m_s) and abs(command.speed_m_s) <= limit_m_s + 1e-6


@given(WISHES, POINTS, st.floats(0, 0.09), st.floats(-0.5, 0.5))
def test_the_way_that_is_still_to_be_driven_counts(wish, point, ahead_m, ahead_rad):
    ahead = Pose(ahead_m, 0, ahead_rad)
    cliff = ahead.outward(np.array([(point.real, point.imag)]))
    command = check(wish, snapshot=replace(FRESH, wheels=Wheels(0.3, 0.05, ahead), around=Surroundings(cliff))).command
    assert np.abs(until_stopped(command) - point).min() >= min(abs(point), PROFILE.radius_m) - 0.002
    assert command.speed_m_s * 0.4 + command.speed_m_s**2 / 3 < 0.103


@given(WISHES, st.sampled_from([(0, 0.418), (0.15, 0.26), (0.3, 0.18)]))
def test_the_outer_wheel_of_a_turn_can_stop_for_an_edge(wish, case):
    delay_s, most_m_s = case
    command = check(wish, snapshot=replace(FRESH, wheels=Wheels(delay_s))).command
    assert abs(command.speed_m_s) + abs(command.turn_rad_s) * 0.115 <= most_m_s + 0.005


@given(WISHES, st.floats(0.02, 0.08), st.floats(-0.6, 0.6))
def test_over_a_cliff_no_wheel_rolls_further_from_where_it_was_safe(wish, over_m, over_rad):
    safety, over = SafetyFilter(PROFILE, KeepOut()), Pose(over_m, 0, over_rad)
    safety.check(AHEAD, replace(OPEN, speed_m_s=0.2), FRESH)
    percept = replace(OPEN, odometry=over, speed_m_s=0.2, cliffs=(False, False, True, False))
    command = safety.check(wish, percept, replace(FRESH, pose=over, odometry=over)).command
    assert command.speed_m_s <= 0
    for side_m in (-0.1156, 0.1156) if command.turn_rad_s else ():
        rolled_m = over_m * math.cos(over_rad) + side_m * over_rad
        step_m = (command.speed_m_s + side_m * command.turn_rad_s) / 10
        assert abs(rolled_m + step_m) <= max(abs(rolled_m), 0.01) + 1e-9


def test_a_calibration_crosses_to_another_process_and_must_be_numbers():
    learned = replace(FRESH, wheels=Wheels(0.1, 0.05, Pose(0.02)), correction=Correction(0.03, (Pose(-0.01), Pose())))
    crossed = from_json(to_json(AHEAD, learned))[1]
    assert (crossed.wheels, crossed.correction) == (learned.wheels, learned.correction)
    assert check(snapshot=replace(FRESH, correction=Correction(math.nan))).command.speed_m_s == 0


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
        (replace(OPEN, scan=Scan(10.0, ANGLES, np.full(360, 0.03))), FRESH, "the LiDAR sees nothing"),
        (replace(OPEN, odometry_time_s=9.7), FRESH, "the base is silent"),
        (OPEN, replace(FRESH, time_s=9.7), "the agent is silent"),
        (replace(OPEN, battery_percent=9), FRESH, "battery needed to get home"),
        (replace(OPEN, battery_percent=math.nan), FRESH, "battery needed to get home"),
        (replace(OPEN, cliffs=(False, True, True, False)), FRESH, "cliff"),
        (replace(OPEN, bump_rad=0.0), FRESH, "bumper"),
        (replace(OPEN, fault="the main brush is jammed"), FRESH, "the main brush is jammed"),
        (OPEN, replace(FRESH, lost=True), "lost"),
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


def test_quiet_hours_may_span_midnight():
    limits = Limits(quiet_hours=("22:00", "07:00"))
    assert [limits.is_quiet(time(hour)) for hour in (21, 22, 3, 7)] == [False, True, True, False]
    assert not Limits().is_quiet(time(3))


def test_the_emergency_stop_holds_until_cleared():
    safety = SafetyFilter(PROFILE, KeepOut())
    safety.emergency_stop = True
    assert {safety.check(AHEAD, OPEN, FRESH).command.speed_m_s for _ in range(3)} == {0}
    safety.emergency_stop = False
    assert safety.check(AHEAD, OPEN, FRESH).command.speed_m_s == 0.3


def test_the_owners_weights_change_the_choice():
    assert check(snapshot=replace(FRESH, weights=Weights(noise=2))).command.speed_m_s < 0.2


MOSTLY_SOUND = st.one_of(*[st.just(0.0)] * 9, st.floats())
MARKS = st.lists(POINTS | st.just(0.8 + 0j), max_size=2).map(lambda z: np.column_stack([np.real(z), np.imag(z)]))
BELIEFS = st.builds(
    Snapshot,
    time_s=MOSTLY_SOUND.map(lambda off: 10 + off),
    pose=st.builds(Pose, *[MOSTLY_SOUND.map(lambda x: x * 0)] * 3),
    odometry=st.just(Pose()),
    reserve_percent=MOSTLY_SOUND,
    around=st.builds(Surroundings, *[st.one_of(*[MARKS] * 19, st.just(np.full((1, 2), np.nan)))] * 5),
    degraded=st.sampled_from([None, None, "the camera is dark"]),
    speed_m_s=MOSTLY_SOUND.map(lambda off: 0.25 + off),
    quiet=st.booleans(),
    weights=st.builds(Weights, risk=st.floats(0, 100), progress=st.floats(0, 100), time=st.floats(0.01, 100)),
)


@settings(max_examples=1500)
@given(WISHES, BELIEFS, st.lists(POINTS, max_size=6), POINTS, st.tuples(*[st.booleans()] * 4))
def test_no_wish_and_no_belief_breaks_a_hard_constraint(wish, belief, seen, corner, cliffs):
    cliffs = cliffs if all(cliffs[:2]) else (False,) * 4
    scan = Scan(10.0, np.append(ANGLES, np.angle(seen)), np.append(OPEN.scan.ranges_m, np.abs(seen)))
    zone = square_at(corner.real, corner.imag)
    command = check(wish, replace(OPEN, scan=scan, cliffs=cliffs), belief, zone).command
    speed_m_s = abs(command.speed_m_s) - 1e-8

    assert -0.1 - 1e-9 <= command.speed_m_s <= 0.3 + 1e-9 and abs(command.turn_rad_s) <= 2 + 1e-9
    assert not (any(cliffs) and command.speed_m_s > 0) and not (belief.quiet and command.power == "max")
    if speed_m_s <= 0:
        return
    assert abs(belief.time_s - 10) <= 0.25 and np.isfinite(belief.pose).all() and speed_m_s <= belief.speed_m_s
    assert wish.homing or belief.reserve_percent < 80
    assert speed_m_s <= 0.12 or not (belief.degraded or len(belief.around.living))
    path, marks = until_stopped(command), [points @ [1, 1j] for points in belief.around]
    limits_m = (0.165, 0.22, 0.169, 0.184, 0.369)
    groups = ([*seen, *marks[1]], [*zone.outline @ [1, 1j], *marks[3]], marks[0], marks[2], marks[4])
    for points, limit_m in zip(groups, limits_m, strict=True):
        if len(points):
            apart_m = np.abs(path[:, None] - np.array(points))
            assert apart_m.min() >= min(limit_m, apart_m[0].min()) - 0.001


@given(st.text(), st.integers(0, 300))
def test_a_wish_crosses_processes_whole_or_is_refused(noise, at):
    snapshot = replace(FRESH, around=Surroundings(living=np.array([[0.5, 0.0]])), quiet=True)
    text = to_json(AHEAD, snapshot)
    assert check(from_json(text)[0], OPEN, from_json(text)[1]) == check(snapshot=snapshot)
    with contextlib.suppress(ValueError):
        wish, damaged = from_json(text[:at] + noise + text[at + 1 :])
        assert abs(check(wish, OPEN, damaged).command.speed_m_s) <= 0.3


@given(st.dictionaries(st.sampled_from(["arm", "pump", "other"]), st.floats()), st.booleans(), st.floats(0.2, 1.2))
def test_actuators_keep_their_ranges_obey_the_stop_and_spare_the_living(wished, stopped, away_m):
    body = replace(PROFILE, actuators=(Actuator("arm", 0, 0.3, reach_m=0.2, stowed=0), Actuator("pump", -1, 1)))
    snapshot = replace(FRESH, stopped=stopped, around=Surroundings(living=np.array([[away_m, 0.0]])))
    command = SafetyFilter(body, KeepOut()).check(Wish(actuators=wished), OPEN, snapshot).command
    arm, pump = (command.actuators.get(name, 0) for name in ("arm", "pump"))
    assert 0 <= arm <= 0.3 and -1 <= pump <= 1 and "other" not in command.actuators and command.expires_s < 10.3
    assert not (stopped and command.actuators) and not (arm and away_m < 0.55)
    assert stopped or not abs(wished.get("pump", 0)) <= 1 or pump == wished.get("pump", 0)
