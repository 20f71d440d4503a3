"""A skill running on the robot itself."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from robot_agent.belief.experience import Experience
from robot_agent.budget import Budget
from robot_agent.learning.models import recall
from robot_agent.library.crashes import MAX_CALLS_KEPT, Returned, call_text
from robot_agent.library.interpreter import Interpreter
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.world import World, doing
from robot_agent.motion.finding import look_up
from robot_agent.motion.pilot import Behaviour, StuckError
from robot_agent.names import MAX_NAME_CHARS, resolve
from robot_agent.owner import Owner
from robot_agent.perception.labels import LIVING
from robot_agent.perception.words import label_for, vocabulary
from robot_agent.primitives.declaration import Primitive
from robot_agent.rehearsal.everywhere import power_everywhere
from robot_agent.rehearsal.trace import rehearse
from robot_agent.reports import Status
from robot_agent.runtime.actions import JobActions
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.task import Task
from robot_agent.situation import Situation
from robot_agent.steps import Event

RETURN_M_PER_MIN = 12.0
DOCKING_MIN = 0.3
Value = TypeVar("Value")


class RobotWorld(World):
    """Each primitive is performed, one wish a tick."""

    def __init__(self, robot: Robot, library: Library, goal: str, owner: Owner) -> None:
        super().__init__(Experience(), robot.agent.pilot.bounds)
        self._robot, self._library, self._goal, self._owner = robot, library, goal, owner
        self._pilot, self._belief, self.actions = robot.agent.pilot, robot.agent.belief, JobActions(robot, owner)
        self.returned: list[Returned] = []
        self.explores = True

    def recall(self) -> Behaviour[None]:
        learned = yield from self.compute(partial(recall, self._library, self._belief.floor_map.map_id))
        self._experience, self._belief.floor_map.guards = replace(learned, profile=self._robot.profile), learned.guards
        self.actions.notes = dict(learned.notes)

    @property
    def experience(self) -> Experience:
        """With the rules and limits as they are now."""
        agent, old = self._robot.agent, self._experience
        if old.ontology is not agent.rules or old.limits is not agent.limits:
            self._experience = replace(old, ontology=agent.rules, limits=agent.limits)
        return self._experience

    @property
    def minutes(self) -> float:
        return self._pilot.percept.time_s / 60

    @property
    def battery_used_percent(self) -> float:
        return self._belief.battery.drained_percent

    @property
    def minutes_home(self) -> float:
        return 0.0 if self._pilot.percept.docked else DOCKING_MIN + self._belief.battery.home_m / RETURN_M_PER_MIN

    @property
    def interruptions(self) -> object:
        return self._pilot.recharges, self._pilot.held_s

    def situation(self) -> Situation:
        return self._belief.situation()

    def do(self, primitive: Primitive, arguments: list[Any]) -> Behaviour[Any]:
        assert primitive.perform
        if not (primitive.silent or primitive.joins):
            self._pilot.arc_until_s = -math.inf
        return doing(primitive.perform(self.actions, *arguments))

    def returning(self, primitive: Primitive, arguments: dict[str, Any], value: Any) -> Any:
        if primitive.signature.return_annotation is not None and len(self.returned) < MAX_CALLS_KEPT:
            with suppress(ValueError, TypeError):  # a package's primitive may return anything
                kept = primitive.returned.dump_python(value, mode="json", warnings="error")
                self.returned.append((primitive.name, call_text(arguments), kept))
        return value

    def identify(self, word: str) -> Behaviour[str]:
        belief, now = self._belief, self.situation()
        if not belief.camera or resolve(word, [*now.rooms, *belief.floor_map.things, *belief.sights.shown, *LIVING]):
            return word
        label = label_for(word)
        if label in vocabulary().rooms or label.startswith("room") or not 0 < len(label) <= MAX_NAME_CHARS:
            return word
        yield from look_up(self._pilot, belief.catalogue.watch(word))
        return label

    def foresee(self, program: Program, situation: Situation) -> tuple[float, float, list[Event]]:
        trace = rehearse(program, situation, self._library.sandbox, self.like_this_goal())
        return trace.minutes, trace.battery_percent, trace.events

    def explore(self, program: Program) -> Behaviour[None]:
        if not self.explores:
            return
        floor_map, power = self._belief.floor_map, None
        if not (floor_map.explored or floor_map.rooms.all or self.experience.ontology.rules):
            given = program, self.situation(), self._library.sandbox, self.experience
            power = yield from self.compute(partial(power_everywhere, *given))
        yield from self.actions.orient(power or "off")

    def compute(self, work: Callable[[], Value]) -> Behaviour[Value]:
        return self._pilot.wait_for(work)

    def like_this_goal(self) -> Experience:
        return recall(self._library, self._belief.floor_map.map_id, self._goal)

    def present_name(self, name: str) -> str:
        return self._belief.floor_map.present_name(name)

    def tell(self, text: str) -> None:
        self._owner.tell(text)

    def stand_down(self) -> None:
        """At the end of the job, however that came about."""
        self._pilot.arc_until_s = -math.inf
        self._belief.floor_map.avoided_for_now.clear()
        self.actions.withdraw_question()
        if not self._owner.shutting_down.is_set():  # the job may go on after the restart
            self._belief.floor_map.forget_marks()

    def note_limit(self, reason: str) -> None:
        self._robot.note_intervention(reason)


class Job(Task):
    """One goal being done. `run` has its steps."""

    def __init__(
        self, goal: str, program: Program, robot: Robot, library: Library, budget: Budget,
        owner: Owner, finished: Sequence[tuple[str, str]] = (), world: RobotWorld | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self.world = world or RobotWorld(robot, library, goal, owner)
        self.run = Interpreter(program, library.sandbox, self.world, budget, finished)

    def behaviour(self) -> Behaviour[None]:
        try:
            yield from self.world.recall()
            yield from self.run.run()
            self.end(self.run.status or "failed", self.run.message)
        except StuckError as error:
            self.needs_help, steps = True, self.run.steps
            if error.at and steps and steps[-1].cause == "interrupted":
                steps[-1].cause, steps[-1].stuck_at = "stuck", error.at
            self.end("failed", str(error), outside=error.at is None)

    def end(self, status: Status, message: str = "", outside: bool = False) -> None:
        super().end(status, message, outside)
        self.run.end(status, message)
        self.world.stand_down()
