"""One goal being done: a skill in its sandbox, the steps that it asks for, and what they may cost."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from robot_agent.belief.battery import drained_percent
from robot_agent.commands.desk import Desk
from robot_agent.library.calls import (
    ENDINGS,
    NEED_ROOMS,
    QUESTIONS,
    TARGETED,
    Call,
    answer,
    event_of,
    record,
    target_of,
)
from robot_agent.library.sandbox import Program, advance
from robot_agent.library.skill import SkillError
from robot_agent.motion.actions import KEPT_OUT, Actions, Result
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError
from robot_agent.planner.budget import Budget
from robot_agent.planner.experience import Experience, Tool, recall, remember
from robot_agent.planner.quotas import plan_quotas, rooms_within
from robot_agent.planner.rehearsal import rehearse

RETURN_M_PER_MIN = 12.0
DOCKING_MIN = 0.3
OUT_OF_BUDGET = Result(False, "no time or battery left in the budget")


class Job:
    def __init__(
        self, goal: str, program: Program, desk: Desk, budget: Budget, pilot: Pilot, tell: Callable[[str], None]
    ) -> None:
        self.status = "running"
        self.message = ""
        self.events: list[dict[str, Any]] = []
        self.actions = Actions(pilot)
        self._goal, self._program, self._desk, self._pilot, self._tell = goal, program, desk, pilot, tell
        self._run = desk.sandbox.run(program)
        self._missed: list[str] = []
        self._outcomes: list[bool] = []
        self._timings: list[tuple[Tool, bool, float]] = []
        self._listed_rooms = self._skill_failed = self._over_budget = self._own_limit_reached = False
        self._drained_before = pilot.belief.battery.drained_percent
        self._budget_end_min = self._now_min + budget.minutes
        self._own_end_min = math.inf  # the limit that the skill set itself
        self._battery_budget = budget.battery_percent
        self._quotas: Counter[Tool] | None = None

    @property
    def battery_used_percent(self) -> float:
        return self._pilot.belief.battery.drained_percent - self._drained_before

    def behaviour(self) -> Behaviour[None]:
        try:
            yield from self._perform()
        except (SkillError, StuckError) as error:
            self._skill_failed = isinstance(error, SkillError)
            self.end("failed", str(error))

    def end(self, status: str, message: str = "") -> None:
        self.status, self.message = status, message
        with suppress(ValueError):  # still running in a thread, where its time limit will end it
            self._run.close()

    def leave_evidence(self) -> None:
        """A cancel, a shut door or a stuck robot says nothing about the skill."""
        library, known = self._desk.library, self._pilot.belief.known
        if self.status == "done" or self._skill_failed:
            library.add_evidence(self._program, "run", int(not self._skill_failed), int(self._skill_failed))
        if known.map_id is not None:
            remember(library, known, self._goal, self._timings)

    @property
    def _now_min(self) -> float:
        return self._pilot.percept.time_s / 60

    def _perform(self) -> Behaviour[None]:
        result: object = None
        while call := (yield from self._pilot.wait_for(partial(advance, self._run, result))):
            if call.name in ENDINGS:
                self.end(ENDINGS[call.name], *call.arguments.values())
                return
            if call.name in NEED_ROOMS:
                yield from self._limited(self.actions.orient())
            if self._over_budget:
                break
            if call.name in QUESTIONS:
                self._listed_rooms |= call.name == "rooms"
                result = answer(call, self._pilot.belief.situation())
            elif call.name == "within":
                result = yield from self._within(call.arguments["minutes"])
            else:
                result = yield from self._step(call)
        moves = [event for event in self.events if event["do"] not in ("say", "slow")]
        # The owner who calls the robot over wants it to stay.
        if not (moves and moves[-1]["do"] in ("go", "find") and moves[-1]["ok"]):
            yield from self.actions.dock()
        if self._over_budget:
            self.end("over_budget", " ".join(["Stopped at the budget's limit.", *self._missed]))
        else:
            status = "done" if all(self._outcomes) else "partial" if any(self._outcomes) else "failed"
            self.end(status, " ".join(self._missed))

    def _step(self, call: Call) -> Behaviour[bool | None]:
        target = target_of(call, self._pilot.belief.situation()) if call.name in TARGETED else None
        event = event_of(call, target)
        self.events.append(event)
        if call.name == "say":
            self._tell(call.arguments["text"])
        elif call.name == "slow":
            self._pilot.speed_limit_m_s = min(self._pilot.speed_limit_m_s, call.arguments["speed_m_s"])
        elif call.name == "dock":
            yield from self.actions.dock()
        elif call.name not in TARGETED:
            yield from self._limited(getattr(self.actions, call.name)(**call.arguments))
        else:
            options = {key: value for key, value in call.arguments.items() if key not in ("room", "target")}
            result = (
                (yield from self._work(call.name, target, options)) if target else Result(False, "nowhere to be seen")
            )
            event["ok"] = result.ok
            # Running into the skill's own time limit is no failure, nor is "every room" less a forbidden one.
            if not (result is OUT_OF_BUDGET and self._own_limit_reached) and not (
                result.why == KEPT_OUT and self._listed_rooms
            ):
                self._outcomes.append(result.ok)
            if not result.ok:
                self._missed.append(f"{event['target']}: {result.why}.")
            return result.ok
        return None

    def _work(self, action: str, target: str, options: dict[str, Any]) -> Behaviour[Result]:
        tool, passes = (action, target), options.get("passes", 1)
        if "power" in options and math.isfinite(min(self._budget_end_min, self._battery_budget)):
            quotas = yield from self._plan_quotas()
            if not (passes := min(passes, quotas[tool])):
                return OUT_OF_BUDGET
            quotas[tool] -= passes
            if passes < options.get("passes", 1):
                options["passes"] = passes
                self._outcomes.append(False)
                self._missed.append(f"{target}: fewer passes, to keep to the budget.")
        started_min, recharges = self._now_min, self.actions.recharges
        result = yield from self._limited(getattr(self.actions, action)(target, **options))
        if result is not OUT_OF_BUDGET and recharges == self.actions.recharges:
            self._timings.append((tool, result.ok, (self._now_min - started_min) / passes))
        return result

    def _plan_quotas(self) -> Behaviour[Counter[Tool]]:
        if self._quotas is None:
            situation = self._pilot.belief.situation()
            left = self._budget_end_min - self._now_min, self._battery_budget - self.battery_used_percent

            def plan() -> Counter[Tool]:
                experience = self._experience()
                trace = rehearse(self._program, situation, self._desk.sandbox, experience)
                if trace.minutes <= left[0] and trace.battery_percent <= left[1]:
                    return _Unlimited()
                return plan_quotas([e for e in trace.events if "power" in e], situation, experience, *left)

            self._quotas = yield from self._pilot.wait_for(plan)
        return self._quotas

    def _within(self, minutes: float) -> Behaviour[object]:
        self._own_end_min = min(self._own_end_min, self._now_min + minutes)
        situation, left = self._pilot.belief.situation(), min(self._own_end_min, self._budget_end_min) - self._now_min
        names = yield from self._pilot.wait_for(lambda: rooms_within(left, situation, self._experience()))
        return [record(name, situation) for name in names]

    def _experience(self) -> Experience:
        return recall(self._desk.library, self._pilot.belief.known, self._goal)

    def _return_min(self) -> float:
        return 0.0 if self._pilot.percept.docked else DOCKING_MIN + self._pilot.belief.battery.home_m / RETURN_M_PER_MIN

    def _due(self, end_min: float) -> bool:
        return self._now_min + self._return_min() >= end_min

    def _limited(self, behaviour: Behaviour[Any]) -> Behaviour[Any]:
        """Break the behaviour off while there is still the time and battery to get home."""
        with closing(behaviour):
            while True:
                needed = self.battery_used_percent + drained_percent(self._pilot.profile, self._return_min(), "off")
                self._over_budget |= self._due(self._budget_end_min) or needed >= self._battery_budget
                self._own_limit_reached |= self._due(self._own_end_min)
                if self._over_budget or self._own_limit_reached:
                    return OUT_OF_BUDGET
                try:
                    wish = next(behaviour)
                except StopIteration as end:
                    return end.value
                yield wish


class _Unlimited(Counter[Tool]):
    def __missing__(self, _: Tool) -> int:
        return 10**6
