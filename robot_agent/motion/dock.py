"""Onto the dock and off it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from robot_agent.belief.routes import UNDOCK_M
from robot_agent.body import TICK_S
from robot_agent.geometry import Pose, wrap
from robot_agent.motion.docksites import by_beacon, to_probe
from robot_agent.motion.follow import face
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_up
from robot_agent.motion.relook import look_closely
from robot_agent.motion.selfdocking import let_base
from robot_agent.motion.travel import travel
from robot_agent.perception.scan import within
from robot_agent.safety.records import SELF_DOCKING, Wish

LINE_UP_M = 0.4
BASE_LINE_UP_M, BASE_TRIES = 0.6, 3
APPROACH_M_S = 0.12
CONTACT_M_S = 0.04
CHARGE_STARTS_S = 15.0
ON_AXIS_M = 0.015
BEACON_OVERSHOOT_M = 0.15  # the dock may have been pushed back
SIDEWAYS_TRIES_M = (0.03, -0.03, 0.06, -0.06)
MOVED_M, MOVED_REACH_M = 0.05, 1.0
MORE_SEARCHES, MAKE_WAY_S = 6, 10.0
VIEWPOINTS = (Pose(-0.7, 1.0), Pose(-0.7, -1.0), Pose(-1.4))
NO_WAY = "Something is in the way. Please clear it, or carry the robot."
NOT_FOUND = "The dock isn't where it was, nor within a metre of that. Please carry the robot onto it."
NO_POWER = "The robot reaches the contacts, and doesn't charge. Please check the dock's plug."


def undock(pilot: Pilot) -> Behaviour[None]:
    if pilot.percept.docked and pilot.profile.has(SELF_DOCKING):
        yield from let_base(pilot, "undock")
    if pilot.percept.docked:
        yield from back_up(pilot, UNDOCK_M)


def dock(pilot: Pilot) -> Behaviour[str | None]:
    """Onto the contacts and charging, or with no dock, back to where it started. Returns what went wrong."""
    pilot.activity = "going to the dock" if pilot.has_dock else "going back to the start"
    docking = _Docking(pilot)
    for wish in docking.run():
        yield replace(wish, homing=True, power="off")
    return docking.trouble


class _Docking:
    """One return to the dock, which may have been moved."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._floor_map = pilot, pilot.belief.floor_map
        self.trouble: str | None = NO_WAY
        self._tries = 0

    def run(self) -> Behaviour[None]:
        pilot, floor_map = self._pilot, self._floor_map
        if pilot.profile.has(SELF_DOCKING):
            yield from self._leave_it_to_the_base()
        elif pilot.has_dock or pilot.belief.beacon:
            yield from _await_charge(pilot)
            yield from self._search()
            for _ in range(MORE_SEARCHES):
                if self.trouble == NO_WAY and not pilot.percept.charging and pilot.belief.tracks.all:
                    yield from pilot.pause(MAKE_WAY_S)  # whoever stands in the way will move on
                    yield from self._search()
        if pilot.percept.charging:
            self.trouble = None
            if not pilot.has_dock or pilot.belief.slam.pose.distance_m(floor_map.dock) > MOVED_M:
                floor_map.dock = pilot.belief.slam.pose
            floor_map.has_dock = pilot.has_dock = True
        elif not pilot.has_dock:
            if not self._near_home():
                pilot.blocked.clear()
                yield from travel(pilot, floor_map.dock.xy, within_m=0.3)
            self.trouble = None if self._near_home() else NO_WAY

    def _leave_it_to_the_base(self) -> Behaviour[None]:
        pilot, known = self._pilot, self._floor_map.dock
        for _ in range(BASE_TRIES * pilot.has_dock):
            if not pilot.percept.charging and (yield from travel(pilot, known.then(Pose(-BASE_LINE_UP_M)).xy, 0.3)):
                yield from face(pilot, known.yaw)
                self.trouble = NOT_FOUND
                yield from let_base(pilot, "dock")

    def _near_home(self) -> bool:
        return self._pilot.belief.pose.distance_m(self._floor_map.dock) < LINE_UP_M

    def _search(self) -> Behaviour[None]:
        pilot, known = self._pilot, self._floor_map.dock
        yield from self._try_likeliest((0.0, 0.0))
        if pilot.has_dock and self.trouble != NO_POWER and not pilot.percept.charging:
            yield from self._look_for_beacon()
        yield from self._try_likeliest((0.0, 0.0) if pilot.belief.beacon else ())
        yield from self._try_likeliest(SIDEWAYS_TRIES_M)
        if pilot.has_dock and self.trouble == NOT_FOUND and not (pilot.percept.charging or pilot.belief.beacon):
            for target in (yield from pilot.plan(partial(to_probe, known=known))):
                if self.trouble == NOT_FOUND and not pilot.percept.charging:
                    yield from self._try(target, LINE_UP_M / 2)

    def _try_likeliest(self, sideways_m: tuple[float, ...]) -> Behaviour[None]:
        pilot = self._pilot
        for aside_m in sideways_m:
            if pilot.percept.charging:
                return
            target = self._floor_map.dock if pilot.has_dock else None
            if pilot.belief.beacon:
                readings = np.array(list(pilot.belief.beacon.values()))
                target = yield from pilot.plan(partial(by_beacon, readings=readings, known=target))
            if target:
                yield from self._try(target.then(Pose(0.0, aside_m)), LINE_UP_M)

    def _look_for_beacon(self) -> Behaviour[None]:
        """Past the place where the dock was, until it has crossed a beam's axis."""
        pilot, beams = self._pilot, set[int | None]()

        def crossed() -> bool:
            beams.add(pilot.percept.dock_beam)
            return beams >= {-1, 1}

        pilot.activity = "looking for the dock"
        for viewpoint in VIEWPOINTS:
            if not crossed():
                yield from travel(pilot, self._floor_map.dock.then(viewpoint).xy, MOVED_REACH_M, crossed)

    def _try(self, target: Pose, line_up_m: float) -> Behaviour[None]:
        pilot = self._pilot
        yield from undock(pilot)
        pilot.blocked.clear()
        if self._tries:  # one doubtful mark beside the dock is out of the camera's view, and would bar it for good
            clutter = pilot.belief.around.clutter
            yield from look_closely(pilot, within(clutter, *target.then(Pose(-LINE_UP_M / 2)).xy, LINE_UP_M))
        self._tries += 1
        if not (yield from travel(pilot, target.then(Pose(-line_up_m)).xy, within_m=0.3)):
            return
        yield from face(pilot, target.yaw)
        short_m = yield from _approach(pilot, target)
        if pilot.percept.docked:
            self.trouble = NO_POWER
            yield from _await_charge(pilot)
        else:
            self.trouble = NOT_FOUND if self.trouble == NO_WAY and short_m < MOVED_M else self.trouble
            yield from back_up(pilot, UNDOCK_M)


def _await_charge(pilot: Pilot) -> Behaviour[None]:
    deadline_s = pilot.percept.time_s + CHARGE_STARTS_S
    while pilot.percept.docked and not pilot.percept.charging and pilot.percept.time_s < deadline_s:
        yield Wish()


def _approach(pilot: Pilot, target: Pose) -> Behaviour[float]:
    """Along the dock's axis, by the map unless the beacon says otherwise. Returns how far short it stopped."""
    overshoot_m = 0.03
    for _ in range(round(20 / TICK_S)):
        x, y, yaw = target.to(pilot.belief.pose)
        if (beam := pilot.percept.dock_beam) is not None:
            overshoot_m = BEACON_OVERSHOOT_M
            seen_m = target.to(pilot.belief.slam.pose).y
            agreed_m = beam * max(beam * seen_m, 2 * ON_AXIS_M) if beam else min(max(seen_m, -ON_AXIS_M), ON_AXIS_M)
            target, y = target.then(Pose(0.0, seen_m - agreed_m)), y + agreed_m - seen_m
        if x > overshoot_m or pilot.startled or (pilot.percept.docked and (x > -0.008 or beam is not None)):
            break
        turn_rad_s = 3 * wrap(-math.atan2(y, 0.1) - yaw)
        fast = x < -0.08 and not beam
        yield Wish((APPROACH_M_S if fast else CONTACT_M_S) * (abs(turn_rad_s) < 1), turn_rad_s)
    yield from pilot.pause(0.45 + pilot.belief.calibrator.wheels.delay_s)
    return -target.to(pilot.belief.pose).x
