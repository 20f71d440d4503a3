"""Runs a skill on the belief's transition models: no robot, no physics and no language model."""

import math
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from robot_agent.belief import battery, dirt
from robot_agent.belief.situation import Situation
from robot_agent.body import Power, RobotProfile
from robot_agent.library.calls import ENDINGS, QUESTIONS, TARGETED, Call, answer, event_of, record, target_of
from robot_agent.library.sandbox import MAX_JOB_H, Program, Sandbox, advance
from robot_agent.library.skill import SkillError
from robot_agent.planner.experience import TRAVEL_MIN, Experience
from robot_agent.planner.quotas import rooms_within

MAX_STEPS = 300


@dataclass
class Trace:
    status: str = "done"
    message: str = ""
    error: SkillError | None = None
    events: list[dict[str, Any]] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)  # the API's questions that the skill put
    minutes: float = 0.0
    battery_percent: float = 0.0  # used
    dirt_removed_m2: float = 0.0
    stuck: int = 0
    objections: list[str] = field(default_factory=list)  # the house rules that a step ran into, with how to comply


def rehearse(program: Program, situation: Situation, sandbox: Sandbox, experience: Experience) -> Trace:
    home = _ModelHome(situation, experience)
    trace, result = home.trace, None
    try:
        with closing(sandbox.run(program)) as run:
            while call := advance(run, result):
                if call.name in ENDINGS:
                    trace.status, trace.message = ENDINGS[call.name], next(iter(call.arguments.values()))
                    break
                result = home.serve(call)
                if len(trace.events) > MAX_STEPS or trace.minutes > 60 * MAX_JOB_H:
                    raise SkillError(f"The skill goes on for more than {MAX_STEPS} steps or {MAX_JOB_H} hours.")
    except SkillError as error:
        trace.status, trace.message, trace.error = "failed", str(error), error
    home.go_home()
    return trace


class _ModelHome:
    def __init__(self, situation: Situation, experience: Experience) -> None:
        self.trace = Trace()
        self._now = situation.model_copy(deep=True)
        self._experience = experience
        self._profile = RobotProfile()
        self._docked = True
        self._deadline_min = math.inf

    def serve(self, call: Call) -> Any:
        if call.name in QUESTIONS:
            self.trace.asked.add(call.name)
            return answer(call, self._experience.arranged(self._now) if call.name == "rooms" else self._now)
        if call.name == "within":
            self.trace.asked.add(call.name)
            self._deadline_min = min(self._deadline_min, self.trace.minutes + call.arguments["minutes"])
            names = rooms_within(self._deadline_min - self.trace.minutes, self._now, self._experience)
            return [record(name, self._now) for name in names]
        target = target_of(call, self._now) if call.name in TARGETED else None
        event = event_of(call, target)
        self.trace.events.append(event)
        if call.name in TARGETED:
            event["ok"] = target is not None and self._work(event)
            return event["ok"]
        if call.name == "wait":
            self._idle(call.arguments["minutes"])
        elif call.name in ("dock", "charge"):
            self.go_home()
            if call.name == "charge":
                self._charge_to(100)
        return None

    def go_home(self) -> None:
        if not self._docked:
            self._drive(TRAVEL_MIN, "off")
            self._docked = True

    def _work(self, event: dict[str, Any]) -> bool:
        now, known = self._now, self._experience
        room = now.rooms.get(name := now.objects.get(event["target"], event["target"]))
        if event["do"] == "keep_away":
            if room and event["target"] in now.rooms:
                room.closed = True
            return True
        if objection := known.ontology.objection(event, now):
            self.trace.objections += [objection] * (objection not in self.trace.objections)
            return False
        left_min = self._deadline_min - self.trace.minutes - TRAVEL_MIN
        if room is None or left_min <= 0:
            return False
        trapped = event["do"] == "clean" and known.would_trap(name)
        if room.closed or known.likely_shut(name, now) or trapped:
            self.trace.stuck += trapped and not room.closed
            self._drive(TRAVEL_MIN, "off")
            return False
        passes, power = event.get("passes", 1), known.power_for(name, event.get("power", "off"), now)
        minutes = passes * known.minutes_for((event["do"], event["target"]), room.area)
        self._drive(min(minutes, left_min), power, name)
        if event["do"] != "clean":
            return True
        if name in known.stubborn and power != "max":
            return power == "quiet"  # whoever asks for quiet expects less
        before = room.dirt
        for _ in range(passes):
            room.dirt = dirt.vacuumed(room.dirt, power, min(left_min / minutes, 1))
        room.days_since_clean = 0.0
        self.trace.dirt_removed_m2 += (before - room.dirt) * room.area
        return True

    def _drive(self, minutes: float, power: Power, room: str = "") -> None:
        """As on the floor, the robot recharges unasked when it must."""
        per_min = self._experience.drain_per_min(room, power)
        low = battery.FLOOR_PERCENT + battery.HEAD_HOME_MARGIN_PERCENT
        self._docked = False
        while minutes > 0:
            if self._now.battery <= low + 0.01 and power != "off":
                self._charge_to(battery.RESUME_PERCENT)
            stretch = minutes if power == "off" else min(minutes, (self._now.battery - low) / per_min)
            self._now.battery = max(self._now.battery - stretch * per_min, 0.0)
            self.trace.battery_percent += stretch * per_min
            self._pass(stretch)
            minutes -= stretch

    def _idle(self, minutes: float) -> None:
        if self._docked:
            self._now.battery = min(self._now.battery + 100 * minutes / self._profile.charge_min, 100.0)
        self._pass(minutes)

    def _charge_to(self, percent: float) -> None:
        self._pass(max(percent - self._now.battery, 0) / 100 * self._profile.charge_min)
        self._now.battery = max(self._now.battery, percent)

    def _pass(self, minutes: float) -> None:
        self.trace.minutes += minutes
        self._now.clock += timedelta(minutes=minutes)
        # Dirt and ages advance by whole hours, so a short job sees the values that it started with.
        if hours := int(self.trace.minutes // 60 - (self.trace.minutes - minutes) // 60):
            for name, room in self._now.rooms.items():
                room.dirt = dirt.gathered(room.dirt, hours / 24, self._experience.days_to_gather(name))
                room.days_since_clean += hours / 24
