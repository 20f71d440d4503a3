"""The home and the robot carried forward by the belief's transition models, with no sensors and no physics."""

import math
from collections.abc import Generator
from datetime import timedelta
from typing import TypeVar

from robot_agent.belief import dirt
from robot_agent.belief.battery import RESUME_PERCENT, Battery
from robot_agent.belief.experience import TRAVEL_MIN, Experience, slowdown
from robot_agent.belief.routes import DOCK
from robot_agent.body import Power
from robot_agent.situation import Situation
from robot_agent.steps import Bounds

CRUISING_SHARE = 0.9  # of the top speed
SET_OFF_MIN, UNDOCK_MIN, DOCKING_MIN = 0.03, 0.04, 0.1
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

    @property
    def speed_m_s(self) -> float:
        return min(self.experience.profile.max_speed_m_s, self.bounds.speed_m_s)

    def minutes_to(self, place: str) -> float:
        if self.docked and place == DOCK:
            return 0.0
        routes = self.experience.routes
        if (metres := routes.metres(self.place, place) if routes else None) is None:
            return TRAVEL_MIN * self.experience.profile.max_speed_m_s / self.speed_m_s
        ends_min = SET_OFF_MIN + UNDOCK_MIN * self.docked + DOCKING_MIN * (place == DOCK)
        return ends_min + metres / (CRUISING_SHARE * self.speed_m_s) / 60

    def travel(self, place: str) -> Passing[None]:
        if place != DOCK and self.battery.low:
            yield from self.charge(RESUME_PERCENT)
        minutes, self.docked = self.minutes_to(place), self.docked and place == DOCK
        yield from self.spend(minutes)
        self.place, self.docked = place, place == DOCK

    def charge(self, percent: float = 100.0) -> Passing[None]:
        yield from self.travel(DOCK)
        yield from self.spend(max(percent - self.battery.percent, 0) / 100 * self.experience.profile.charge_min)

    def wait(self, minutes: float) -> Passing[None]:
        until_min = self.minutes + minutes
        while self.minutes < until_min - 1e-9:
            if self.battery.low:
                yield from self.travel(DOCK)
            yield from self.spend(min(until_min - self.minutes, math.inf if self.docked else 10), moving=False)

    def sweep(self, action: str, target: str, power: Power) -> Passing[None]:
        """Drive there and do one pass, recharging on the way as the robot does unasked."""
        experience, name = self.experience, self.now.objects.get(target, target)
        room, learned = self.now.rooms[name], experience.minutes.get((action, target))
        usual_min = experience.work_minutes((action, target), room.area)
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
                room.days_since_clean += hours / 24
            yield

    @property
    def _until_check_min(self) -> float:
        return max(self.bounds.next_check_min - self.minutes, 0.01)
