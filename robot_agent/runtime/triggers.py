"""Watches the triggers' predicates while a robot is served, and says which goal is due."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.library.library import Library
from robot_agent.motion.charging import go_home
from robot_agent.motion.looking import name_movers, unnamed
from robot_agent.motion.pilot import Behaviour, StuckError
from robot_agent.rehearsal.predicates import is_true
from robot_agent.rehearsal.trial import Rehearsal, literals
from robot_agent.runtime.robot import Robot
from robot_agent.situation import MOVING, Situation
from robot_agent.store import notes
from robot_agent.store import schedules as stored
from robot_agent.store.schedules import Schedule

EVERY_S = 2.0  # of the robot's time, as are the cool-downs
GLANCE_EVERY_S = 300.0


@dataclass
class _State:
    true: bool | None = None  # a predicate that is true from the start has not turned true
    turned: bool = False  # and its goal has yet to start
    started_s: float = -math.inf


class Triggers:
    """It belongs to the tick's thread. The predicates run beside that."""

    def __init__(self, robot: Robot, library: Library, complain: Callable[[str], None]) -> None:
        self._robot, self._library, self._complain = robot, library, complain
        self._states: dict[int, _State] = {}
        self._asking: Future[list[tuple[Schedule, bool]] | None] | None = None
        self._asked_s = self._glanced_s = -math.inf
        self._faults: dict[int, str] = {}
        self._about_living: set[str] = set()

    def due(self, idle: bool) -> str | None:
        """Call it on each tick. One that turns true during a job starts after it, if it is still true."""
        robot, goal = self._robot, None
        now_s = robot.percept.time_s
        if self._asking and self._asking.done():
            answers, self._asking = self._asking.result() or [], None
            for trigger, true in answers:
                if self._turned(trigger, true, now_s) and idle and not goal:
                    state, goal = self._states[trigger.number], trigger.goal
                    state.turned, state.started_s = False, now_s
                    robot.threads.write(partial(stored.mark, self._library.database, trigger.number, time.time()))
        if not self._asking and now_s >= self._asked_s + EVERY_S and robot.has_triggers and robot.agent.belief.placed:
            self._asked_s, now = now_s, robot.agent.belief.situation()
            self._asking = robot.background.attempt("watching the triggers", partial(self._ask, now))
        return goal

    def glance(self) -> Behaviour[None] | None:
        """A docked robot faces the wall. If a predicate asks after someone, it turns now and then to see who moves."""
        robot, belief = self._robot, self._robot.agent.belief
        pilot, now_s = robot.agent.pilot, robot.percept.time_s
        if (
            not (self._about_living and robot.has_triggers and belief.camera)
            or now_s < self._glanced_s + GLANCE_EVERY_S
        ):
            return None
        if not any(track.label is None for track in unnamed(pilot)) or robot.stopped or pilot.battery_low():
            return None
        if robot.agent.limits.is_quiet(datetime.fromtimestamp(belief.now_s).time()):
            return None
        self._glanced_s = now_s
        return self._glancing(robot.percept.docked)

    def _glancing(self, docked: bool) -> Behaviour[None]:
        try:
            yield from name_movers(self._robot.agent.pilot)
            if docked:
                yield from go_home(self._robot.agent.pilot)
        except StuckError as error:
            self._complain(str(error))

    def _turned(self, trigger: Schedule, true: bool, now_s: float) -> bool:
        """What turns true during the cool-down or the emergency stop is let go."""
        before_s = now_s - (time.time() - trigger.last_s)  # the cool-down lasts through a restart
        state = self._states.setdefault(trigger.number, _State(started_s=before_s))
        free = now_s >= state.started_s + 60 * trigger.cool_down_min and not self._robot.stopped
        state.turned, state.true = true and free and (state.turned or state.true is False), true
        return state.turned

    def _ask(self, now: Situation) -> list[tuple[Schedule, bool]]:
        library, answers, living = self._library, [], set()
        rehearsal = Rehearsal(now, library.sandbox, Experience(notes=notes.load(library.database)))
        for trigger in (each for each in stored.in_force(library.database) if each.predicate):
            try:
                if not (program := library.program_for(trigger.predicate, now)):
                    raise SkillError("No skill is known by that name now.")
                answers.append((trigger, is_true(program, rehearsal)))
                living |= {text for text in (*literals(program), *program.arguments.values()) if text in MOVING}
            except SkillError as error:
                if self._faults.get(trigger.number) != str(error):
                    self._faults[trigger.number] = str(error)
                    self._complain(f"Schedule {trigger.number} can't tell whether {trigger.predicate}. {error}")
        self._about_living = living
        return answers
