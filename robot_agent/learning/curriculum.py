"""Proposes goals to practise, each with a reference skill that checks the result. Nothing here moves a robot."""

import random
from contextlib import suppress
from typing import NamedTuple

from robot_agent.errors import SkillError
from robot_agent.learning.behaviours import Behaviours
from robot_agent.library.builtin import is_built_in
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.planner.mentions import spelling
from robot_agent.planner.training.grammar import Drawing
from robot_agent.primitives.registry import available, primitives
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.situation import MOVING

MAX_WORDS = 20  # of a goal, or of each part of one that builds on another
MAX_DRAWS = 1000
BUILDING_SHARE = 0.35  # of goals, which add to a taught skill
COMPOSED_SHARE = 0.5  # of goals for a named model
LASTING = {"keep_away", "remember"}  # not to be kept on a whim


class Exercise(NamedTuple):
    """A goal to practise."""

    goal: str
    reference: Program
    parts: dict[str, str]  # calls of taught skills, by the words of the goal that stand for them


class Curriculum:
    """It draws goals that this body can do in this home, and that the library can't do yet.

    With `any_primitive`, they go beyond the grammar that the on-board planner knows.
    """

    def __init__(
        self, library: Library, rehearsal: Rehearsal, known: Behaviours, seed: int, any_primitive: bool = False
    ) -> None:
        self._library, self._rehearsal, self._known = library, rehearsal, known
        self._rng, self._any_primitive = random.Random(seed), any_primitive
        home = rehearsal.today
        things = [thing for thing in home.objects if thing not in MOVING]
        self._names = {"r": list(home.rooms), "furniture": things, "item": things, "nowhere": [], "routine": []}
        self._names["pet"] = [thing for thing in home.objects if thing in MOVING]
        self._set: list[Program] = []

    def next_exercise(self, at_random: bool = False) -> Exercise | None:
        """`at_random` takes the first that can be done, new or not."""
        for _ in range(MAX_DRAWS):
            with suppress(LookupError, SkillError):
                exercise = self._draw(builds=not at_random and self._rng.random() < BUILDING_SHARE)
                if self._can_be_done(exercise.reference) and (at_random or self._is_new(exercise.reference)):
                    self._set.append(exercise.reference)
                    return exercise
        return None

    def _is_new(self, reference: Program) -> bool:
        return not (self._known.known_call(reference) or any(self._known.same(reference, old) for old in self._set))

    def _can_be_done(self, reference: Program) -> bool:
        if (
            reference.primitives & LASTING
            or reference.primitives - available(self._rehearsal.experience.profile).keys()
        ):
            return False
        today = self._rehearsal.rehearse(reference)
        return today.status == "done" and not today.objections

    def _draw(self, builds: bool) -> Exercise:
        composed = self._any_primitive and self._rng.random() < COMPOSED_SHARE
        goal, code = self._composed() if composed else Drawing(self._rng, self._names).goal("request")
        if len(goal.split()) > MAX_WORDS:
            raise LookupError(goal)
        if not builds:
            return Exercise(goal, self._program(code), {})
        taught = [skill for name in self._library.index() if (skill := self._library.get(name)) and not skill.required]
        earlier = self._rng.choice(
            [each for each in taught if not is_built_in(each) and 0 < len(each.description.split()) <= MAX_WORDS]
        )
        words, call = " ".join(spelling(earlier.description)), f"{earlier.name}()"
        return Exercise(f"{words}. After that, {goal}", self._program(f"{call}\n{code}"), {words: call})

    def _composed(self) -> tuple[str, str]:
        """Steps that take a place or nothing, a plug-in's too, in the words of a preview."""
        home, lines = self._rehearsal.today, []
        steps = [each for each in available(self._rehearsal.experience.profile).values() if each.words and each.perform]
        for each in self._rng.choices(steps, k=self._rng.choice((2, 3))):
            target = repr(self._rng.choice([*home.rooms, *home.objects])) if each.target else ""
            lines.append(f"{each.name}({target})")
        trace = self._rehearsal.rehearse(self._program(code := "\n".join(lines)))
        if not all(event.get("ok", True) for event in trace.events):
            raise LookupError(code)
        return ", then ".join(primitives()[event["do"]].describe(event) for event in trace.events), code

    def _program(self, code: str) -> Program:
        body = "".join(f"    {line}\n" for line in code.split("\n"))
        return self._library.link(parse_skill(f"def reference():\n{body}"), {})
