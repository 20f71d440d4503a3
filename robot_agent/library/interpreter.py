"""Runs a skill in any world. Limits, house rules and budgets are applied here, once for all of them."""

import math
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from robot_agent.belief.experience import Experience
from robot_agent.budget import Budget
from robot_agent.errors import SkillError
from robot_agent.library.allowance import Allowance
from robot_agent.library.quotas import rooms_within
from robot_agent.library.sandbox import MAX_JOB_H, Program, Sandbox, advance
from robot_agent.library.world import Doing, World, doing
from robot_agent.primitives.declaration import Primitive
from robot_agent.primitives.registry import primitives
from robot_agent.primitives.targets import a_room
from robot_agent.reports import Status
from robot_agent.situation import NEVER_CLEANED_DAYS, Situation
from robot_agent.steps import Event, MapPoint, Result, Step

RULES_EVERY_MIN = 1 / 60
ROOM_QUESTIONS = {"rooms", "room", "within"}
_NEVER = re.compile(rf"(?<![\d.]){NEVER_CLEANED_DAYS:g}(?:\.0+)? days( ago)?")
OUT_OF_BUDGET = Result(False, "no time or battery left in the budget", "budget")


class Interpreter:
    """One run of one program. A step with a `power` is a cleaning step, and the budget is shared among those."""

    def __init__(
        self, program: Program, sandbox: Sandbox, world: World, budget: Budget | None = None,
        finished: Sequence[tuple[str, str]] = (), max_events: float = math.inf,
    ) -> None:  # fmt: skip
        """`finished` are the cleaning steps that an interrupted run got through, which are not done again."""
        self.status: Status | None = None
        self.message = ""
        self.ran_to_end = self.returned_true = False
        self.lacking: str | None = None  # the part for want of which it ended
        self.error: SkillError | None = None
        self.events: list[Event] = []
        self.steps: list[Step] = []
        self.asked: set[str] = set()  # the primitives that it called which leave no event
        self.objections: list[str] = []  # the house rules that a step ran into, with how to comply
        self.finished = list(finished)
        self.began_in = world.situation()  # before the first step
        self.allowance = Allowance(budget or Budget(), world, program)
        self._program = program
        self._world, self._calls, self._max_events = world, sandbox.run(program), max_events
        self._to_skip = list(finished)
        self._missed: dict[str, None] = {}  # in order, and each once
        self._outcomes: list[bool] = []
        self._own_speed_m_s = math.inf
        self._stays = False

    def run(self) -> Doing[None]:
        world, result, until_min = self._world, None, self._world.minutes + 60 * MAX_JOB_H
        steps = 0
        try:
            while isinstance(call := (yield from world.compute(partial(advance, self._calls, result))), tuple):
                primitive, arguments, before = *call, len(self.events)
                result = yield from self._call(primitive, dict(arguments))
                if self.status:
                    return
                if result is OUT_OF_BUDGET and self.allowance.spent:
                    break
                result = world.returning(
                    primitive, arguments, primitive.cut_short if result is OUT_OF_BUDGET else result
                )
                if (steps := steps + (len(self.events) - before) * (not primitive.brief)) > self._max_events:
                    raise SkillError(f"The skill goes on for more than {self._max_events} steps.")
                if world.minutes > until_min:
                    raise SkillError(f"The skill goes on for more than {MAX_JOB_H} hours.")
        except SkillError as error:
            self.error = error
            return self.end("failed", str(error))
        self.returned_true = call is True
        if self.allowance.spent or not self._stays:  # the owner who calls the robot over wants it to stay
            yield from self._do(primitives()["dock"], [])
        self.ran_to_end = True
        if self.allowance.spent:
            return self.end("over_budget", " ".join(["Stopped at the budget's limit.", *self._missed]))
        status: Status = "done" if all(self._outcomes) else "partial" if any(self._outcomes) else "failed"
        self.end(status, " ".join(self._missed))

    @property
    def situation(self) -> Situation:
        return self._world.situation()

    @property
    def experience(self) -> Experience:
        return self._world.experience

    def limit_time(self, minutes: float) -> Doing[list[str]]:
        now, left_min = self.situation, self.allowance.limit_to(minutes)
        return (yield from self._world.compute(lambda: rooms_within(left_min, now, self._world.like_this_goal())))

    def limit_speed(self, speed_m_s: float) -> None:
        self._own_speed_m_s = min(self._own_speed_m_s, speed_m_s)

    def present_name(self, name: str) -> str:
        return self._world.present_name(name)

    def identify(self, word: str) -> Doing[str]:
        return self._world.identify(word)

    def looks_up(self, thing: str) -> None:
        self._world.looks_up(thing)

    def tell(self, text: str) -> None:
        """A skill reads a number of days for a room that was never cleaned, and the owner mustn't hear that."""
        if self.asked & ROOM_QUESTIONS and any(room.never_cleaned for room in self.situation.rooms.values()):
            said, text = text, _NEVER.sub(lambda found: "never" if found[1] else "never cleaned", text)
            if self.events and self.events[-1].get("text") == said:
                self.events[-1]["text"] = text
        self._world.tell(text)

    def end(self, status: Status, message: str) -> None:
        self.status, self.message = status, message
        with suppress(ValueError):  # still running in a thread, where its time limit will end it
            self._calls.close()

    def _call(self, primitive: Primitive, arguments: dict[str, Any]) -> Doing[Any]:
        world = self._world
        profile = self.experience.profile
        if (missing := primitive.missing_on(profile)) and not (missing == "vacuum" and profile.dry_runs):
            self.lacking = missing
            return self.end("failed", f"This robot has no {missing}, which {primitive.name}() needs.")
        if primitive.needs_map or (primitive.target and primitive.needs_map is None):
            yield from self._limited(world.explore(self._program))
            if not self.steps:
                self.began_in = self.situation
        if self.allowance.spent:
            return OUT_OF_BUDGET
        if primitive.target:
            return (yield from self._step(primitive, arguments))
        event = {"do": primitive.name} | {primitive.event_keys.get(key, key): v for key, v in arguments.items()}
        if primitive.silent or (primitive.answer and not primitive.words):
            self.asked.add(primitive.name)
        else:
            self.events.append(event)
        if primitive.answer:
            return (yield from doing(primitive.answer(self, *arguments.values())))
        if primitive.silent:
            return (yield from self._do(primitive, list(arguments.values())))
        return (yield from self._act(primitive, arguments, event))

    def _act(self, primitive: Primitive, arguments: dict[str, Any], event: Event) -> Doing[Any]:
        """For a primitive with no target. If it runs the vacuum, the rules of the room that the robot is in apply."""
        if arguments.get("power", "off") != "off":
            if not self.experience.profile.has("vacuum"):
                self.lacking = "vacuum"
                return self.end("failed", f"This robot has no vacuum, so {primitive.name}() can't switch it on.")
            room = self.experience.ontology.rules and self.situation.here
            if objection := self._objection(event | {"target": room} if room else None, under_way=True):
                event["ok"] = self._count(Result(False, objection, "barred"), primitive.name)
                return False
        self._stays = self._stays if primitive.stays is None else primitive.stays
        action = self._do(primitive, list(arguments.values()))
        result = yield from (self._limited(action) if primitive.interruptible else action)
        if isinstance(result, Result) and result is not OUT_OF_BUDGET:
            event["ok"] = self._count(result, primitive.name)
            return result.ok
        return result

    def _step(self, primitive: Primitive, arguments: dict[str, Any]) -> Doing[bool]:
        assert primitive.target
        asked = self.present_name(arguments.pop(next(iter(arguments))))
        if primitive.target is not a_room and not isinstance(asked, MapPoint):
            asked = yield from self.identify(asked)
        target = primitive.target(asked, now := self.situation)
        if (tool := (primitive.name, target or asked)) in self._to_skip:
            self._to_skip.remove(tool)
            return self._count(Result(True), asked)
        event = {"do": primitive.name, **arguments, "target": tool[1], "ok": False}
        if isinstance(target, MapPoint):
            event |= {"x": target.xy[0], "y": target.xy[1]}
        step = Step(do=primitive.name, target=tool[1], at_s=now.clock.timestamp())
        self.events.append(event)
        self.steps.append(step)
        if not target:
            result = Result(False, "nowhere to be seen", "absent")
        elif why := primitive.refusal(target, now):
            result = Result(False, why)
        else:
            result = yield from self._work(primitive, event, arguments, step)
        step.cause, step.found, step.left = "" if result.ok else result.cause, result.found, result.left
        event["ok"] = self._count(result, step.target)
        self._stays = self._stays if primitive.stays is None else primitive.stays and result.ok
        self.finished += [tool] * (result.ok and "power" in event)
        return result.ok

    def _work(self, primitive: Primitive, event: Event, options: dict[str, Any], step: Step) -> Doing[Result]:
        world, ruled = self._world, event if primitive.enters else None
        if objection := self._objection(ruled):
            return Result(False, objection, "barred")
        if "power" in event:
            now = self.situation
            step.power = self.experience.power_for(step.target, event["power"], now)
            if step.power != "quiet" and self.experience.limits.is_quiet(now.clock.time()):
                step.power = "quiet"
                world.note_limit("quiet hours")
            options["power"], step.passes = step.power, (yield from self.allowance.passes_for(event))
            if not step.passes:
                return OUT_OF_BUDGET
            if step.passes < event.get("passes", 1):
                options["passes"] = step.passes
                self._count(Result(False, "fewer passes, to keep to the budget"), step.target)
        before = world.minutes, world.battery_used_percent, world.interruptions
        result = yield from self._limited(self._do(primitive, [event["target"], *options.values()]), ruled)
        if result is OUT_OF_BUDGET and step.do == "clean":
            result = replace(result, left=self.situation.rooms[self.present_name(step.target)].dirt)
        if before[2] == world.interruptions:
            step.minutes = (world.minutes - before[0]) / step.passes
            step.battery_percent = (world.battery_used_percent - before[1]) / step.passes
        return result if isinstance(result, Result) else Result(result is not False, "it didn't work")

    def _do(self, primitive: Primitive, arguments: list[Any]) -> Doing[Any]:
        self._world.bounds.speed_m_s = min(self._own_speed_m_s, self.experience.limits.speed_m_s)
        self._world.bounds.next_check_min = math.inf
        return self._world.do(primitive, arguments)

    def _count(self, result: Result, what: str) -> bool:
        """Running into the skill's own time limit is no failure, nor is "every room" less a forbidden one."""
        forbidden = result.cause in ("kept out", "barred") and "rooms" in self.asked
        if not forbidden and not (result.cause == "budget" and self.allowance.own_limit_reached):
            self._outcomes.append(result.ok)
        if not result.ok:
            self._missed[f"{what}: {result.why}."] = None
        return result.ok

    def _objection(self, event: Event | None, under_way: bool = False) -> str | None:
        rules = self.experience.ontology
        if not (event and rules.rules):
            return None
        rules = rules.model_copy(update={"prerequisites": []}) if under_way else rules
        objection = rules.objection(event | {"target": self.present_name(event["target"])}, self.situation)
        if objection and objection not in self.objections:
            self.objections.append(objection)
        return objection

    def _limited(self, action: Doing[Any], event: Event | None = None) -> Doing[Any]:
        """Break off when a house rule comes into force, or while there is still the time and battery to get home."""
        world, rules_due_min = self._world, self._world.minutes
        with closing(action):
            while left_min := self.allowance.minutes_left():
                if world.minutes >= rules_due_min:
                    rules_due_min = world.minutes + RULES_EVERY_MIN
                    if objection := self._objection(event, under_way=True):
                        return Result(False, objection, "barred")
                timed = event and any(ban.during for ban in self.experience.ontology.prohibitions)
                world.bounds.next_check_min = world.minutes + min(left_min, 1.0 if timed else math.inf)
                try:
                    passing = next(action)
                except StopIteration as end:
                    return end.value
                yield passing
        return OUT_OF_BUDGET
