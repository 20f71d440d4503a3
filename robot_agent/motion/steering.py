"""Straight lines, turns and arcs that a skill asks for. Nothing is planned, so the safety filter has the last word."""

import math

import numpy as np

from robot_agent.body import TICK_S, Power
from robot_agent.geometry import Pose, wrap
from robot_agent.motion.charging import get_ready
from robot_agent.motion.dock import undock
from robot_agent.motion.follow import PATIENCE_S, face
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_off
from robot_agent.motion.travel import travel
from robot_agent.perception.scan import within
from robot_agent.safety.filter import RETRACE_M, REVERSE_M_S
from robot_agent.safety.records import Wish

MAX_CLEARANCE_M = 8.0
SCAN_NOISE_M = 0.01
STOP_SHORT_M = 0.025
THERE_M, THERE_RAD = 0.008, 0.012
MIN_SPEED_M_S, MIN_TURN_RAD_S = 0.03, 0.12
SLOWING_M_S2 = 0.5
JOIN_S = 0.5  # an arc goes on for this long while the skill works out its next
STALLED_TICKS = 3


def clearance_m(pilot: Pilot, bearing_rad: float, most_m: float = MAX_CLEARANCE_M) -> float:
    """How far the body could go that way, by the scan, drops, things on the floor and keep-outs."""
    facing, radius_m = pilot.belief.pose.then(Pose(yaw=bearing_rad)), pilot.profile.radius_m
    rows = pilot.obstacles_near(np.array(facing.xy), most_m + 2 * radius_m)
    (x, y), reach_m = facing.inward(rows[:, :2]).T, radius_m + rows[:, 2]
    ahead = (x > 0) & (np.abs(y) < reach_m - SCAN_NOISE_M)
    return float(np.clip((x[ahead] - np.sqrt(reach_m[ahead] ** 2 - y[ahead] ** 2)).min(initial=most_m), 0, most_m))


def ready_here(pilot: Pilot, activity: str) -> Behaviour[None]:
    """After any recharge, the robot comes back to where it stood."""
    if pilot.battery_low():
        before, was_docked, pilot.arc_until_s = pilot.belief.pose, pilot.percept.docked, -math.inf
        yield from get_ready(pilot, activity)
        if not was_docked and (yield from travel(pilot, before.xy, 0.3)):
            yield from face(pilot, before.yaw)
    pilot.activity = activity


def turn(pilot: Pilot, angle_rad: float) -> Behaviour[bool]:
    yield from undock(pilot)
    left_rad, yaw, top_rad_s, still = angle_rad, pilot.belief.pose.yaw, pilot.profile.max_turn_rad_s, 0
    while abs(left_rad) > max(THERE_RAD, pilot.least_turn_rad) and still < PATIENCE_S / TICK_S:
        yield Wish(0.0, math.copysign(min(max(3 * abs(left_rad), MIN_TURN_RAD_S), top_rad_s), left_rad))
        turned_rad, yaw = wrap(pilot.belief.pose.yaw - yaw), pilot.belief.pose.yaw
        # Only coming nearer counts, or a robot that hunts about its heading would never be done.
        still = 0 if abs(left_rad - turned_rad) < abs(left_rad) - 0.02 else still + 1
        left_rad -= turned_rad
    return abs(left_rad) < 0.1


def drive(pilot: Pilot, metres: float) -> Behaviour[bool]:
    """Nothing looks for drops behind, so the robot goes back over any but fresh floor by turning round."""
    if metres > 0:
        yield from face_out(pilot)
    start = pilot.belief.pose
    line, goal = start.then(Pose(yaw=math.pi * (metres < 0))), start.then(Pose(metres))
    if metres >= 0:
        return (yield from _along(pilot, line, goal, 1))
    if metres >= -RETRACE_M and (yield from _along(pilot, line, goal, -1)):
        return True
    yield from undock(pilot)
    yield from face(pilot, line.yaw)
    arrived = yield from _along(pilot, line, goal, 1)
    yield from turn(pilot, wrap(start.yaw - pilot.belief.pose.yaw))
    return arrived


class Arcs:
    """Arcs in a row. The tick in which the skill works out its next call is the last of the arc before."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self._owed_s = 0.0  # less than a tick, from rounding
        self._stalled = 0

    def steer(self, speed_m_s: float, turn_rad_s: float, seconds: float, power: Power) -> Behaviour[bool]:
        pilot = self._pilot
        if pilot.percept.time_s >= pilot.arc_until_s:
            self._owed_s, self._stalled = 0.0, 0
        if speed_m_s > 0:
            yield from face_out(pilot)
        wish, ticks = Wish(speed_m_s, turn_rad_s, power), round((seconds + self._owed_s) / TICK_S)
        self._owed_s, pilot.arc_until_s, held = seconds + self._owed_s - ticks * TICK_S, -math.inf, False
        for tick in range(ticks):
            if pilot.startled:
                yield from back_off(pilot)
                return False
            if pilot.battery_low():
                return False
            standing = abs(speed_m_s) > MIN_SPEED_M_S and abs(pilot.percept.speed_m_s) < MIN_SPEED_M_S / 3
            self._stalled = (self._stalled + 1) * standing
            held |= self._stalled > STALLED_TICKS + pilot.belief.calibrator.wheels.delay_s / TICK_S
            # The filter would let it creep on until it touched, and that may be the leg of someone standing still.
            ahead = pilot.belief.pose.then(Pose(STOP_SHORT_M + abs(pilot.percept.speed_m_s) * TICK_S))
            near = (
                speed_m_s > 0 and len(within(pilot.belief.scan_points, *ahead.xy, pilot.profile.radius_m + THERE_M)) > 1
            )
            held, wish = held or near, Wish(speed_m_s * (not near), turn_rad_s, power)
            if tick < ticks - 1:
                yield wish
        pilot.arc, pilot.arc_until_s = wish, pilot.percept.time_s + JOIN_S * (seconds > 0)
        return not held


def face_out(pilot: Pilot) -> Behaviour[None]:
    """A docked robot faces the wall, which is not what anyone means by forward, or wants a photo of."""
    if pilot.percept.docked:
        yield from turn(pilot, math.pi)


def _along(pilot: Pilot, line: Pose, goal: Pose, sign: int) -> Behaviour[bool]:
    """`line` points the way, and `sign` is -1 for going there backwards."""
    length_m, best_m, waited_s = line.to(goal).x, -math.inf, 0.0
    top_m_s, patience_s = (pilot.profile.max_speed_m_s, PATIENCE_S) if sign > 0 else (REVERSE_M_S, 0.6)
    while waited_s < patience_s:
        x, y, yaw = line.to(pilot.belief.pose)
        if (left_m := length_m - x) < THERE_M:
            return True
        if pilot.startled and sign > 0:
            yield from back_off(pilot)
            return False
        best_m, waited_s = (x, 0.0) if x > best_m + 0.005 else (best_m, waited_s + TICK_S)
        free_m = clearance_m(pilot, math.pi * (sign < 0), 0.5) - STOP_SHORT_M
        if free_m < THERE_M or pilot.battery_low():
            waited_s += 3 * TICK_S * (not len(pilot.belief.around.living))  # only the living get out of the way
            yield Wish()
            continue
        room_m = min(left_m, free_m) - abs(pilot.percept.speed_m_s) * TICK_S
        speed_m_s = min(top_m_s, max(math.sqrt(2 * SLOWING_M_S2 * max(room_m, 0)), MIN_SPEED_M_S))
        yield Wish(sign * speed_m_s, 2.5 * wrap(-math.atan2(y, 0.3) - yaw - math.pi * (sign < 0)))
    return False
