"""Proposes new goals to practise, each with a reference skill that checks the result. Nothing here moves a robot."""

import ast
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from robot_agent.errors import SkillError
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.planner.agreement import outcome_of
from robot_agent.planner.training.grammar import Drawing
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.rehearsal.whatifs import what_ifs
from robot_agent.situation import MOVING

CANDIDATES = 12
MAX_WORDS = 20
MAX_DRAWS = 3000


class Exercise(NamedTuple):
    """A goal to practise."""

    goal: str
    behaviour: str  # of the reference skill, in every what-if
    ideas: frozenset[str]  # the functions, fields and constructs that it needs


class Curriculum:
    """It looks for what the library can't do yet, a little beyond what the planner has managed so far."""

    def __init__(self, library: Library, rehearsal: Rehearsal, seed: int, at_random: bool = False) -> None:
        self._rehearsal, self._rng, self._at_random = rehearsal, random.Random(seed), at_random
        home = rehearsal.today
        things = [thing for thing in home.objects if thing not in MOVING]
        self._names = {"r": list(home.rooms), "furniture": things, "item": things, "nowhere": [], "routine": []}
        self._names["pet"] = [thing for thing in home.objects if thing in MOVING]
        self._situations = [situation for _, situation in what_ifs(home, list(home.rooms), [])]
        self._passed: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self.known: set[str] = set()
        for name in library.index():
            if (skill := library.get(name)) and not skill.required:
                self.known.add(self.behaviour(library.link(skill, {})))

    def next_exercise(self) -> Exercise | None:
        fresh = (e for e in self._draws() if self._at_random or e.behaviour not in self.known)
        drawn = [exercise for _, exercise in zip(range(1 if self._at_random else CANDIDATES), fresh, strict=False)]
        return max(drawn, key=self._promise, default=None)

    def mark(self, exercise: Exercise, program: Program | None) -> bool:
        """Whether the program is right, and new."""
        right = program is not None and self.behaviour(program) == exercise.behaviour
        (self._passed if right else self._failed).update(exercise.ideas)
        new = right and exercise.behaviour not in self.known
        self.known |= {exercise.behaviour} if right else set()
        return new

    def behaviour(self, program: Program) -> str:
        return repr([outcome_of(self._rehearsal.rehearse(program, situation)) for situation in self._situations])

    def _promise(self, exercise: Exercise) -> float:
        """One new idea at a time, and not those that keep failing."""
        untried = sum(not self._passed[idea] for idea in exercise.ideas)
        chance = min((self._passed[i] + 1) / (self._passed[i] + self._failed[i] + 1) for i in exercise.ideas)
        return chance * (1.0 if untried == 1 else 0.8 if untried == 0 else 1 / untried) - len(exercise.goal) / 500

    def _draws(self) -> Iterator[Exercise]:
        for _ in range(MAX_DRAWS):
            with suppress(LookupError, SkillError):
                goal, code = Drawing(self._rng, self._names).goal("request")
                body = "".join(f"    {line}\n" for line in code.split("\n"))
                program = Program((parse_skill(f"def reference():\n{body}"),), {})
                today = self._rehearsal.rehearse(program) if len(goal.split()) <= MAX_WORDS else None
                # A skill that bans a place for good is not one to keep on a whim.
                if today and today.status == "done" and not today.objections and "keep_away" not in code:
                    yield Exercise(goal, self.behaviour(program), _ideas(code))


def _ideas(code: str) -> frozenset[str]:
    nodes = list(ast.walk(ast.parse(code)))
    return frozenset(
        {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        | {type(node).__name__ for node in nodes if isinstance(node, ast.If | ast.For | ast.While)}
    )
