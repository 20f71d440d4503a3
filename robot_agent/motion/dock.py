"""Onto the dock and off it."""

import math
from dataclasses import replace

from robot_agent.belief.routes import UNDOCK_M
from robot_agent.body import TICK_S
from robot_agent.geometry import Pose, wrap
from robot_agent.motion.follow import face
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_up
from robot_agent.motion.relook import look_closely
from robot_agent.motion.travel import travel
from robot_agent.perception.scan import within
from robot_agent.safety.records import Wish

LINE_UP_M = 0.4
APPROACH_M_S = 0.12
CONTACT_M_S = 0.04
CHARGE_STARTS_S = 15.0
ON_AXIS_M = 0.015
BEACON_OVERSHOOT_M = 0.15  # the dock may have been pushed back
SIDEWAYS_TRIES_M = (0.0, 0.0, 0.03, -0.03, 0.06, -0.06)


def undock(pilot: Pilot) -> Behaviour[None]:
    if pilot.percept.docked:
        yield from back_up(pilot, UNDOCK_M)


def dock(pilot: Pilot) -> Behaviour[bool]:
    """True once the robot is on the contacts and charging. With no dock, once it is back where it started."""
    pilot.activity = "going to the dock" if pilot.has_dock else "going back to the start"
    for wish in _attempts(pilot) if pilot.has_dock else _park(pilot):
        yield replace(wish, homing=True, power="off")
    return pilot.percept.charging if pilot.has_dock else _near_home(pilot)


def _near_home(pilot: Pilot) -> bool:
    return pilot.belief.pose.distance_m(pilot.belief.floor_map.dock) < LINE_UP_M


def _park(pilot: Pilot) -> Behaviour[None]:
    if not _near_home(pilot):
        pilot.blocked.clear()
        yield from travel(pilot, pilot.belief.floor_map.dock.xy, within_m=0.3)


def _attempts(pilot: Pilot) -> Behaviour[None]:
    for attempt, sideways_m in enumerate(SIDEWAYS_TRIES_M):
        yield from _await_charge(pilot)
        if pilot.percept.charging:
            return
        yield from undock(pilot)
        pilot.blocked.clear()
        target = pilot.belief.floor_map.dock.then(Pose(0.0, sideways_m))
        if attempt:  # one doubtful mark beside the dock is out of the camera's view, and would bar it for good
            clutter = pilot.belief.around.clutter
            yield from look_closely(pilot, within(clutter, *target.then(Pose(-LINE_UP_M / 2)).xy, LINE_UP_M))
        if not (yield from travel(pilot, target.then(Pose(-LINE_UP_M)).xy, within_m=0.3)):
            continue
        yield from face(pilot, target.yaw)
        yield from _approach(pilot, target)
        if not pilot.percept.docked:
            yield from back_up(pilot, UNDOCK_M)
    yield from _await_charge(pilot)


def _await_charge(pilot: Pilot) -> Behaviour[None]:
    deadline_s = pilot.percept.time_s + CHARGE_STARTS_S
    while pilot.percept.docked and not pilot.percept.charging and pilot.percept.time_s < deadline_s:
        yield Wish()


def _approach(pilot: Pilot, target: Pose) -> Behaviour[None]:
    """Along the dock's axis. The map says where that is, unless the dock's beacon says otherwise."""
    overshoot_m = 0.03
    for _ in range(round(20 / TICK_S)):
        x, y, yaw = target.to(pilot.belief.pose)
        if (beam := pilot.percept.dock_beam) is not None:
            overshoot_m = BEACON_OVERSHOOT_M
            agreed_m = beam * max(beam * y, 2 * ON_AXIS_M) if beam else min(max(y, -ON_AXIS_M), ON_AXIS_M)
            target, y = target.then(Pose(0.0, y - agreed_m)), agreed_m
        if x > overshoot_m or pilot.startled or (pilot.percept.docked and (x > -0.008 or beam is not None)):
            break
        turn_rad_s = 3 * wrap(-math.atan2(y, 0.1) - yaw)
        fast = x < -0.08 and not beam
        yield Wish((APPROACH_M_S if fast else CONTACT_M_S) * (abs(turn_rad_s) < 1), turn_rad_s)
    for _ in range(round(0.5 / TICK_S)):
        yield Wish()
