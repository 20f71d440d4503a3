"""The home and the robot carried forward by the belief's transition models, with no sensors and no physics."""

import math
from collections.abc import Generator
from datetime import timedelta
from typing import Any, TypeVar

from robot_agent.belief import dirt
from robot_agent.belief.battery import RESUME_PERCENT, Battery
from robot_agent.belief.experience import TRAVEL_MIN, Experience, slowdown
from robot_agent.belief.household import Household
from robot_agent.belief.routes import DOCK, UNDOCK_M
from robot_agent.body import Power
from robot_agent.geometry import Point, Pose
from robot_agent.owner import Question
from robot_agent.situation import Situation
from robot_agent.steps import Bounds, MapPoint, Result

CRUISING_SHARE = 0.9  # of the top speed
SET_OFF_MIN, UNDOCK_MIN, DOCKING_MIN = 0.03, 0.04, 0.1
ACROSS_SHARE = 1.5  # of a room's width, which is the way to its middle and back
HALL_RADIUS_M = 8.0
Value = TypeVar("Value")
Passing = Generator[None, None, Value]  # yields as time passes, so that the step can be broken off


class Forecast:
    """What a primitive's prediction works on. `now` is the home as it would be."""

    def __init__(self, situation: Situation, experience: Experience) -> None:
        self.now, self.experience = situation.model_copy(deep=True), experience
        self.battery = Battery(experience.profile, situation.battery)
        self.place, self.docked = DOCK, True
        self.minutes = self.dirt_removed_m2 = 0.0
        self.stuck = 0  # times that it would need freeing
        self.bounds = Bounds()
        self.pose = self._dock = experience.routes.dock if experience.routes else Pose()
        self._arrived = self.pose.xy
        self.kept_out: set[str] = set()  # for this job
        self.notes: dict[str, str | None] = dict(experience.notes)
        self.remembered: dict[str, str | None] = {}  # by this skill
        self.extras: dict[str, Any] = {}  # for a package's own primitives, such as what a gripper holds
        self._household = Household(self.now)
        self._dock_room = next((name for name in (*self.now.at_dock, *self.now.rooms) if name in self.now.rooms), None)
        self.now.here = self.now.here or self._dock_room

    @property
    def speed_m_s(self) -> float:
        return min(self.experience.profile.max_speed_m_s, self.bounds.speed_m_s)

    def room_of(self, target: str) -> str | None:
        """Of a room, a thing or a point. With no map, every point is in the room that the robot is in."""
        if isinstance(target, MapPoint):
            name = self.experience.routes.room_at(target.xy) if self.experience.routes else self.now.here
        else:
            name = self._dock_room if target == DOCK else self.now.objects.get(target, target)
        return name if name in self.now.rooms else None

    def point_of(self, place: str) -> Point:
        """With no map, a named place is taken to be a metre ahead."""
        if isinstance(place, MapPoint):
            return place.xy
        routes = self.experience.routes
        known = routes and (routes.point_of(place) or routes.point_of(self.room_of(place) or DOCK))
        return known or self.pose.then(Pose(1.0)).xy

    def clearance_m(self, bearing_rad: float) -> float:
        """With no map, the robot is in the middle of a bare round hall."""
        facing = self.pose.then(Pose(yaw=bearing_rad))
        if self.experience.routes:
            return self.experience.routes.clearance_m(facing, HALL_RADIUS_M)
        centre = facing.to(Pose(*self._arrived))
        return max(centre.x + math.sqrt(max(HALL_RADIUS_M**2 - centre.y**2, 0)), 0.0)

    def looks_up(self, thing: str) -> None:
        self._household.looks_up(thing, self.minutes)

    def finds_shut(self, room: str) -> bool:
        return self._household.finds_shut(room)

    def answer_to(self, question: Question, minutes: float) -> Passing[str | None]:
        answer = self._household.answer_to(question)
        yield from self.wait(minutes if answer is None else 0.0)
        return answer

    def leave_dock(self, facing_out: bool = False) -> Passing[None]:
        if self.docked:
            step = Pose(-UNDOCK_M, 0.0, math.pi * facing_out) if self.experience.routes else Pose()
            yield from self.move(step, 60 * UNDOCK_MIN * (1 + facing_out))

    def move(self, step: Pose, seconds: float, power: Power = "off") -> Passing[None]:
        """By a step in the robot's own frame."""
        self.pose, self.docked = self.pose.then(step), False
        self.place = MapPoint.at(*self.pose.xy)
        self.now.here = self.room_of(self.place) or self.now.here
        yield from self.spend(seconds / 60, power)

    def minutes_to(self, place: str) -> float:
        if self.docked and place == DOCK:
            return 0.0
        routes = self.experience.routes
        if (metres := routes.metres(self.place, place) if routes else None) is None:
            return TRAVEL_MIN * self.experience.profile.max_speed_m_s / self.speed_m_s
        ends_min = SET_OFF_MIN + UNDOCK_MIN * self.docked + DOCKING_MIN * (place == DOCK)
        return ends_min + metres / (CRUISING_SHARE * self.speed_m_s) / 60

    def travel(self, place: str, arrives: bool = True) -> Passing[None]:
        """It doesn't arrive if it finds the door shut."""
        if place != DOCK and self.battery.low:
            yield from self.charge(RESUME_PERCENT)
        minutes, self.docked = self.minutes_to(place), self.docked and place == DOCK
        yield from self.spend(minutes)
        self.place, self.docked = place, place == DOCK
        if arrives:
            x, y = self.point_of(place)
            self.pose = self._dock if self.docked else Pose(x, y, math.atan2(y - self.pose.y, x - self.pose.x))
            self._arrived, self.now.here = self.pose.xy, self.room_of(place) or self.now.here

    def visit(self, target: str, action: str = "", passes: int = 1, power: Power = "normal") -> Passing[Result]:
        """Go somewhere, and sweep there if there is an action."""
        name = self.room_of(target)
        if name is None:
            return Result(False, "no way there" if isinstance(target, MapPoint) else "not found", "absent")
        if name in self.kept_out or target in self.kept_out:
            return Result(False, "kept out, as you asked", "kept out")
        if isinstance(target, MapPoint) and name in self.experience.ontology.barred_rooms(self.now):
            return Result(False, "no way there", "barred")
        shut, trapped = self.finds_shut(name), action == "clean" and self.experience.would_trap(name)
        if shut or trapped or self.experience.likely_shut(name, self.now):
            self.stuck += trapped and not shut
            yield from self.travel(target, arrives=False)
            return Result(False, "no way in", "shut")
        if not action:
            yield from self.travel(target)
        for _ in range(passes if action else 0):
            yield from self.sweep(action, target, power)
        # Whoever asks for quiet expects less.
        dirty = action == "clean" and name in self.experience.stubborn and power == "normal"
        return Result(False, "the carpet is still dirty", "dirty") if dirty else Result(True)

    def charge(self, percent: float = 100.0) -> Passing[None]:
        yield from self.travel(DOCK)
        yield from self.spend(max(percent - self.battery.percent, 0) / 100 * self.experience.profile.charge_min)

    def wait(self, minutes: float) -> Passing[None]:
        until_min = self.minutes + minutes
        self._household.waited_min += minutes
        while self.minutes < until_min - 1e-9:
            if self.battery.low:
                yield from self.travel(DOCK)
            yield from self.spend(min(until_min - self.minutes, math.inf if self.docked else 10), moving=False)

    def sweep(self, action: str, target: str, power: Power) -> Passing[None]:
        """Drive there and do one pass, recharging on the way as the robot does unasked."""
        experience, name = self.experience, self.now.objects.get(target, target)
        room, learned = self.now.rooms[name], experience.minutes.get((action, target))
        usual_min = experience.work_minutes((action, target), room.area)
        if experience.routes and action != "spot":
            # Routes go by a room's middle, but a pass begins and ends at its door.
            across_min = math.sqrt(room.area) / experience.profile.max_speed_m_s / 60
            usual_min = max(usual_min - ACROSS_SHARE * across_min, usual_min / 2)
        whole_min = usual_min if learned is None else max(learned - self.minutes_to(target), learned / 2)
        whole_min = left_min = whole_min * slowdown(experience.profile.max_speed_m_s, self.speed_m_s)
        yield from self.travel(target)
        try:
            while left_min > 1e-9:
                if self.battery.spare_percent < 0.01:
                    yield from self.charge(RESUME_PERCENT)
                    yield from self.travel(target)
                lasts_min = max(self.battery.spare_percent / experience.drain_per_min(name, power), 0.1)
                left_min -= (stretch_min := min(left_min, lasts_min, self._until_check_min))
                yield from self.spend(stretch_min, power)
        finally:
            if action == "clean" and (power == "max" or name not in experience.stubborn):
                before, share = room.dirt, 1 - left_min / whole_min if whole_min else 1.0
                room.dirt, room.days_since_clean = dirt.vacuumed(before, power, share), 0.0
                self.dirt_removed_m2 += (before - room.dirt) * room.area

    def spend(self, minutes: float, power: Power = "off", moving: bool = True) -> Passing[None]:
        while minutes > 1e-9:
            minutes -= (stretch_min := min(minutes, self._until_check_min))
            self.battery.predict(60 * stretch_min, 0.0, power, self.docked, moving)
            self.now.battery, self.now.clock = self.battery.percent, self.now.clock + timedelta(minutes=stretch_min)
            # Dirt and ages advance by whole hours, so a short job sees the values that it started with.
            hours, self.minutes = (self.minutes + stretch_min) // 60 - self.minutes // 60, self.minutes + stretch_min
            for name, room in self.now.rooms.items() if hours else ():
                room.dirt = dirt.gathered(room.dirt, hours / 24, self.experience.days_to_gather(name))
                room.days_since_clean += 0 if room.never_cleaned else hours / 24
            yield

    @property
    def _until_check_min(self) -> float:
        return max(self.bounds.next_check_min - self.minutes, 0.01)
