"""Tells programs apart by what they do in rehearsal, whatever their code and their wording."""

from collections.abc import Iterator
from itertools import islice, product

from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill
from robot_agent.planner.agreement import outcome_of
from robot_agent.rehearsal.trial import Rehearsal, literals
from robot_agent.rehearsal.whatifs import what_ifs
from robot_agent.steps import Event

MAX_CALLS_TRIED = 60  # of one skill, with different arguments
_DEFAULT = object()


class Behaviours:
    """Of the stored skills, and of any that are added while they wait for the owner."""

    def __init__(self, library: Library, rehearsal: Rehearsal) -> None:
        self._library, self._rehearsal = library, rehearsal
        home = rehearsal.today
        self._situations = [situation for _, situation in what_ifs(home, list(home.rooms), [])]
        self._known = [library.link(skill, {}) for name in library.index() if (skill := library.get(name))]

    def add(self, skill: Skill) -> None:
        self._known.append(self._library.link(skill, {}))

    def same(self, one: Program, other: Program) -> bool:
        """In every what-if."""
        rehearse = self._rehearsal.rehearse
        return all(outcome_of(rehearse(one, each)) == outcome_of(rehearse(other, each)) for each in self._situations)

    def known_call(self, program: Program) -> Program | None:
        """A call of a known skill that does the same."""
        events = self._rehearsal.rehearse(program).events
        steps, constants = {event["do"] for event in events}, literals(program)
        calls = (
            Program(known.skills, arguments)
            for known in self._known
            if steps <= known.primitives
            for arguments in islice(_arguments(known.skills[0], events, constants), MAX_CALLS_TRIED)
        )
        return next((call for call in calls if self.same(call, program)), None)


def _arguments(skill: Skill, events: list[Event], constants: list[object]) -> Iterator[dict[str, object]]:
    """Those with which the skill might give these events."""
    targets = [event["target"] for event in events if "target" in event]
    seen = [*constants, *(value for event in events for key, value in event.items() if key != "do")]
    seen = list({repr(value): value for value in seen}.values())

    def values(name: str, annotation: str) -> list[object]:
        fitting: list[object]
        if annotation.startswith("list["):
            fitting = [targets] * bool(targets)
        elif annotation == "Power":
            fitting = [value for value in seen if value in ("quiet", "max")]
        else:
            kinds = {"int": (int,), "float": (int, float), "bool": (bool,)}.get(annotation, (str,))
            fitting = [value for value in seen if type(value) in kinds]
        return fitting if name in skill.required else [_DEFAULT, *fitting]

    for chosen in product(*(values(name, annotation) for name, annotation in skill.parameters.items())):
        yield {name: value for name, value in zip(skill.parameters, chosen, strict=True) if value is not _DEFAULT}
