"""The checks that every skill passes, whoever wrote it: types, then rehearsal in many situations."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.library.crashes import Crash
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.names import MAX_NAME_CHARS, resolve
from robot_agent.primitives.registry import primitives
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.trace import Trace, rehearse
from robot_agent.rehearsal.whatifs import TODAY, answers, what_ifs
from robot_agent.situation import MOVING, RoomState, Situation


@dataclass(frozen=True)
class Rehearsal:
    """Where skills are tried. In a stand-in home, any room or thing that a skill visits is taken to exist."""

    today: Situation
    sandbox: Sandbox
    experience: Experience
    stand_in: bool = False
    crashes: Sequence[Crash] = ()

    def rehearse(self, program: Program, situation: Situation | None = None) -> Trace:
        trace = rehearse(program, situation or self.today, self.sandbox, self.experience)
        error = trace.error
        if self.stand_in and not situation and isinstance(error, UnknownRoomError) and len(self.today.rooms) < 30:
            self.today.rooms[error.name[:MAX_NAME_CHARS]] = RoomState()
            return self.rehearse(program)
        known = (*self.today.rooms, *self.today.objects)
        strangers = [
            e["target"] for e in trace.events if e["do"] in ("spot", "go") and e["target"] not in known and "x" not in e
        ]
        if self.stand_in and not situation and strangers and len(known) < 60:
            self.today.objects[strangers[0]] = next(iter(self.today.rooms))
            return self.rehearse(program)
        return trace

    def rehearse_crash(self, program: Program, crash: Crash) -> Trace:
        """A skill may since have been changed to name a room that the home didn't have then."""
        home = crash.situation.model_copy(deep=True)
        while True:
            trace = rehearse(program, home, self.sandbox, self.experience, crash.returned)
            error = trace.error
            if not (isinstance(error, UnknownRoomError) and (room := resolve(error.name, self.today.rooms))):
                return trace
            if room in home.rooms:
                return trace
            home.rooms[room] = self.today.rooms[room]


@dataclass(frozen=True)
class Trial:
    """A program's rehearsals, today and in each what-if."""

    program: Program
    traces: dict[str, Trace]  # by the words for their situations

    @property
    def today(self) -> Trace:
        return self.traces[TODAY]

    @property
    def needs_physics(self) -> bool:
        """Whether it moves freely or perceives, which rooms are too coarse to judge."""
        to_a_point = any("x" in event for trace in self.traces.values() for event in trace.events)
        return to_a_point or any(primitives()[name].needs_physics for name in self.program.primitives)


def literals(program: Program, first_only: bool = False) -> list[Any]:
    """The constants in the code, or in the first skill's alone, less docstrings."""
    tree = ast.parse(program.skills[0].source if first_only else program.definitions)
    unused = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in unused]


def try_out(program: Program, rehearsal: Rehearsal) -> Trial:
    """Raises SkillError if the skill fails anywhere."""
    rehearsal.sandbox.check(program)
    program = replace(program, arguments=_sample_arguments(program, rehearsal.today) | program.arguments)
    first = rehearsal.rehearse(program)
    if first.error:
        raise first.error
    today, traces = rehearsal.today, {TODAY: first}
    texts = [value for value in literals(program) if isinstance(value, str)]
    targets = [event["target"] for event in first.events if "target" in event]
    rooms = [room for text in (*targets[:1], *texts, *targets) if (room := resolve(text, today.rooms))]
    things = [resolve(text, today.objects) or text for text in _asked_after(program, texts, today)]
    behind = [today.objects[thing] for text in (*targets, *texts) if (thing := resolve(text, today.objects))]

    def passes(words: str, trace: Trace) -> None:
        if trace.error:
            error = SkillError(f"{words}: {trace.message}")
            error.traceback = trace.error.traceback
            raise error
        traces[words] = trace

    for words, situation in what_ifs(today, *(list(dict.fromkeys(each)) for each in (rooms, things, behind))):
        if words not in traces:
            passes(words, rehearsal.rehearse(program, situation))
    for words, situation in answers(today, [event for trace in traces.values() for event in trace.events]):
        passes(words, rehearsal.rehearse(program, situation))
    if "recall" in program.primitives:
        kept = dict(rehearsal.experience.notes) | {k: v for k, v in first.remembered.items() if v is not None}
        for words, notes in (("With nothing remembered", {}), ("The next time", kept)):
            other = replace(rehearsal, experience=replace(rehearsal.experience, notes=notes))
            passes(words, other.rehearse(program, today))
    for crash in rehearsal.crashes:
        if crash.skill == program.name and crash.arguments.keys() <= program.skills[0].parameters.keys():
            then = replace(program, arguments=_sample_arguments(program, today) | crash.arguments)
            passes(crash.words, rehearsal.rehearse_crash(then, crash))
    return Trial(program, traces)


def _asked_after(program: Program, texts: list[str], today: Situation) -> list[str]:
    calls = (node for node in ast.walk(ast.parse(program.definitions)) if isinstance(node, ast.Call))
    firsts = [call.args[0] for call in calls if ast.unparse(call.func) in ("where", "follow") and call.args]
    named = [str(node.value)[:MAX_NAME_CHARS] for node in firsts if isinstance(node, ast.Constant)]
    if program.primitives & {"look", "follow", "things_in"}:
        named += [text for text in texts if text in MOVING] or ["person"]
    return [*named, *(text for text in texts if firsts and resolve(text, today.objects))]


def _sample_arguments(program: Program, today: Situation) -> dict[str, object]:
    skill, rooms = program.skills[0], list(today.rooms)[:2] or ["room 1"]
    samples: dict[str, object] = {"int": 2, "float": 2.0, "bool": True, "Power": "quiet"}
    samples |= dict.fromkeys(("str", "RoomName", "Target", ""), rooms[0])
    samples |= dict.fromkeys(("list[str]", "list[RoomName]", "list[Target]"), rooms)
    arguments = {}
    for name in skill.required:
        annotation = skill.parameters[name].removesuffix(" | None")
        if annotation in samples:
            arguments[name] = samples[annotation]
        elif name not in program.arguments:
            raise SkillError(f"{skill.name} can't be rehearsed: give {name} a default, or a simpler type.")
    return arguments
