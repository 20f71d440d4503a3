"""One goal being done: a skill in its sandbox, and the steps that it asks for."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from robot_agent.agent import Agent
from robot_agent.commands.allowance import OUT_OF_BUDGET, Allowance
from robot_agent.commands.desk import Desk
from robot_agent.commands.task import Task
from robot_agent.learning.episodes import Step
from robot_agent.learning.models import recall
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
from robot_agent.motion.actions import Actions, Result
from robot_agent.motion.pilot import Behaviour, StuckError
from robot_agent.planner.budget import Budget
from robot_agent.planner.experience import Experience
from robot_agent.planner.quotas import rooms_within

HOUSE_RULES_EVERY_S = 1.0
CLEANING = ("clean", "edges", "spot")


class Job(Task):
    def __init__(
        self, goal: str, program: Program, desk: Desk, budget: Budget, agent: Agent, tell: Callable[[str], None],
        finished: Sequence[tuple[str, str]] = (),
    ) -> None:  # fmt: skip
        """`finished` are the steps that an interrupted run of this job got through, which are not done again."""
        super().__init__()
        pilot, self._agent = agent.pilot, agent
        self.finished, self._to_skip = list(finished), list(finished)
        self.crashed = False
        self.events: list[dict[str, Any]] = []
        self.steps: list[Step] = []
        self.situation = pilot.belief.situation()  # before the first step
        self.actions = Actions(pilot)
        self.allowance = Allowance(budget, pilot, program, desk.sandbox)
        self._goal, self._program, self._desk, self._pilot, self._tell = goal, program, desk, pilot, tell
        self._run = desk.sandbox.run(program)
        self._experience = Experience()
        self._missed: list[str] = []
        self._outcomes: list[bool] = []
        self._listed_rooms = False

    def behaviour(self) -> Behaviour[None]:
        try:
            yield from self._perform()
        except SkillError as error:
            self.crashed = True
            self.end("failed", str(error))
        except StuckError as error:
            self.needs_help = True
            if error.at and self.steps and self.steps[-1].cause == "interrupted":
                self.steps[-1].cause, self.steps[-1].stuck_at = "stuck", error.at
            self.end("failed", str(error), outside=error.at is None)

    def end(self, status: str, message: str = "", outside: bool = False) -> None:
        super().end(status, message, outside)
        with suppress(ValueError):  # still running in a thread, where its time limit will end it
            self._run.close()

    def leave_evidence(self) -> None:
        """A cancel, a shut door or a stuck robot says nothing about the skill."""
        if self.status == "done" or self.crashed:
            self._desk.library.add_evidence(self._program, "run", int(not self.crashed), int(self.crashed))

    def _perform(self) -> Behaviour[None]:
        pilot, known = self._pilot, self._pilot.belief.known
        self._experience = yield from pilot.wait_for(partial(recall, self._desk.library, known.map_id))
        known.guards = self._experience.guards
        result: object = None
        while call := (yield from pilot.wait_for(partial(advance, self._run, result))):
            call = self._with_present_names(call)
            self._experience = replace(self._experience, ontology=self._agent.rules)
            if call.name in ENDINGS:
                self.end(ENDINGS[call.name], *call.arguments.values())
                return
            if call.name in NEED_ROOMS:
                yield from self._limited(self.actions.orient())
            if not self.steps:
                self.situation = pilot.belief.situation()
            if self.allowance.spent:
                break
            if call.name in QUESTIONS:
                self._listed_rooms |= call.name == "rooms"
                result = answer(call, self._experience.arranged(pilot.belief.situation()))
            elif call.name == "within":
                result = yield from self._within(call.arguments["minutes"])
            else:
                result = yield from self._step(call)
        moves = [event for event in self.events if event["do"] not in ("say", "slow")]
        # The owner who calls the robot over wants it to stay.
        if not (moves and moves[-1]["do"] in ("go", "find") and moves[-1]["ok"]):
            yield from self.actions.dock()
        if self.allowance.spent:
            self.end("over_budget", " ".join(["Stopped at the budget's limit.", *self._missed]))
        else:
            status = "done" if all(self._outcomes) else "partial" if any(self._outcomes) else "failed"
            self.end(status, " ".join(self._missed))

    def _with_present_names(self, call: Call) -> Call:
        """The owner may rename a room while the skill still holds its old name."""
        known, places = self._pilot.belief.known, call.arguments.keys() & {"room", "target", "name"}
        return replace(call, arguments=call.arguments | {k: known.present_name(call.arguments[k]) for k in places})

    def _step(self, call: Call) -> Behaviour[bool | None]:
        target = target_of(call, self._pilot.belief.situation()) if call.name in TARGETED else None
        if (call.name, target) in self._to_skip:
            self._to_skip.remove((call.name, target or ""))
            self._outcomes.append(True)
            return True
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
            step = Step(do=call.name, target=event["target"], at_s=self._pilot.belief.now_s)
            self.steps.append(step)
            result = (yield from self._work(event, step)) if target else Result(False, "nowhere to be seen", "absent")
            event["ok"] = result.ok
            self.finished += [(call.name, step.target)] * (result.ok and call.name in CLEANING)
            self.steps[-1] = step.model_copy(
                update={"cause": "" if result.ok else result.cause, "found": result.found, "left": result.left}
            )
            # Running into the skill's own time limit is no failure, nor is "every room" less a forbidden one.
            forbidden = result.cause in ("kept out", "barred") and self._listed_rooms
            if not forbidden and not (result.cause == "budget" and self.allowance.own_limit_reached):
                self._outcomes.append(result.ok)
            if not result.ok:
                self._missed.append(f"{event['target']}: {result.why}.")
            return result.ok
        return None

    def _work(self, event: dict[str, Any], step: Step) -> Behaviour[Result]:
        belief, options = self._pilot.belief, {key: event[key] for key in ("passes", "power") if key in event}
        if objection := self._house_rules(event):
            return Result(False, objection, "barred")
        if "power" in event:
            step.power = options["power"] = self._experience.power_for(step.target, event["power"], belief.situation())
            step.passes = yield from self.allowance.passes_for(event, self._like_this_goal)
            if not step.passes:
                return OUT_OF_BUDGET
            if step.passes < event.get("passes", 1):
                options["passes"] = step.passes
                self._outcomes.append(False)
                self._missed.append(f"{step.target}: fewer passes, to keep to the budget.")
        used, undisturbed = self.allowance.battery_used_percent, (self._pilot.recharges, self._pilot.held_s)
        result = yield from self._limited(getattr(self.actions, step.do)(step.target, **options), event)
        if result is OUT_OF_BUDGET and step.do == "clean":
            result = replace(result, left=belief.situation().rooms[belief.known.present_name(step.target)].dirt)
        if undisturbed == (self._pilot.recharges, self._pilot.held_s):
            step.minutes = (belief.now_s - step.at_s) / 60 / step.passes
            step.battery_percent = (self.allowance.battery_used_percent - used) / step.passes
        return result

    def _within(self, minutes: float) -> Behaviour[object]:
        situation, left_min = self._pilot.belief.situation(), self.allowance.limit_to(minutes)
        names = yield from self._pilot.wait_for(lambda: rooms_within(left_min, situation, self._like_this_goal()))
        return [record(name, situation) for name in names]

    def _like_this_goal(self) -> Experience:
        return recall(self._desk.library, self._pilot.belief.known.map_id, self._goal)

    def _house_rules(self, event: dict[str, Any] | None, under_way: bool = False) -> str | None:
        """Any objection to the step. The agent keeps the robot out of barred rooms."""
        rules, belief = self._agent.rules, self._pilot.belief
        if not (event and rules.rules):
            return None
        rules = rules.model_copy(update={"prerequisites": []}) if under_way else rules
        return rules.objection(event | {"target": belief.known.present_name(event["target"])}, belief.situation())

    def _limited(self, behaviour: Behaviour[Any], event: dict[str, Any] | None = None) -> Behaviour[Any]:
        """Break off when a house rule comes into force, or while there is still the time and battery to get home."""
        check_s = 0.0
        with closing(behaviour):
            while not self.allowance.time_to_go_home():
                if self._pilot.percept.time_s >= check_s:
                    check_s = self._pilot.percept.time_s + HOUSE_RULES_EVERY_S
                    if objection := self._house_rules(event, under_way=True):
                        return Result(False, objection, "barred")
                try:
                    wish = next(behaviour)
                except StopIteration as end:
                    return end.value
                yield wish
        return OUT_OF_BUDGET
