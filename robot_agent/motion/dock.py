"""Onto the dock and off it."""

import math
from dataclasses import replace

from robot_agent.body import TICK_S
from robot_agent.geometry import Pose, wrap
from robot_agent.motion.follow import face
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_up
from robot_agent.motion.travel import travel
from robot_agent.safety.records import Wish

LINE_UP_M = 0.4
LEAVE_M = 0.2
APPROACH_M_S = 0.12
CONTACT_M_S = 0.04
SIDEWAYS_TRIES_M = (0.0, 0.0, 0.03, -0.03, 0.06, -0.06)


def undock(pilot: Pilot) -> Behaviour[None]:
    if pilot.percept.docked:
        yield from back_up(pilot, LEAVE_M)


def dock(pilot: Pilot) -> Behaviour[bool]:
    """True once the contacts report the charger."""
    pilot.activity = "going to the dock"
    attempts = _attempts(pilot)
    for wish in attempts:
        yield replace(wish, homing=True, power="off")
    return pilot.percept.docked


def _attempts(pilot: Pilot) -> Behaviour[None]:
    for sideways_m in SIDEWAYS_TRIES_M:
        if pilot.percept.docked:
            return
        pilot.blocked.clear()
        target = pilot.belief.known.dock.then(Pose(0.0, sideways_m))
        if not (yield from travel(pilot, target.then(Pose(-LINE_UP_M)).xy, within_m=0.3)):
            continue
        yield from face(pilot, target.yaw)
        yield from _approach(pilot, target)
        if not pilot.percept.docked:
            yield from back_up(pilot, LEAVE_M)


def _approach(pilot: Pilot, target: Pose) -> Behaviour[None]:
    for _ in range(round(12 / TICK_S)):
        x, y, yaw = target.to(pilot.belief.pose)
        if x > (-0.008 if pilot.percept.docked else 0.03) or pilot.startled:
            break
        turn_rad_s = 3 * wrap(-math.atan2(y, 0.1) - yaw)
        yield Wish((APPROACH_M_S if x < -0.08 else CONTACT_M_S) * (abs(turn_rad_s) < 1), turn_rad_s)
    for _ in range(round(0.5 / TICK_S)):
        yield Wish()
