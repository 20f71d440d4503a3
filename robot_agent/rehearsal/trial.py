"""The checks that every skill passes, whoever wrote it: types, then rehearsal in many situations."""

import ast
from dataclasses import dataclass, replace
from typing import Any

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.names import MAX_NAME_CHARS, resolve
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.trace import Trace, rehearse
from robot_agent.rehearsal.whatifs import TODAY, what_ifs
from robot_agent.situation import RoomState, Situation


@dataclass(frozen=True)
class Rehearsal:
    """Where skills are tried. In a stand-in home, any room or thing that a skill visits is taken to exist."""

    today: Situation
    sandbox: Sandbox
    experience: Experience
    stand_in: bool = False

    def rehearse(self, program: Program, situation: Situation | None = None) -> Trace:
        trace = rehearse(program, situation or self.today, self.sandbox, self.experience)
        error = trace.error
        if self.stand_in and not situation and isinstance(error, UnknownRoomError) and len(self.today.rooms) < 30:
            self.today.rooms[error.name[:MAX_NAME_CHARS]] = RoomState()
            return self.rehearse(program)
        known = (*self.today.rooms, *self.today.objects)
        strangers = [e["target"] for e in trace.events if e["do"] in ("spot", "go") and e["target"] not in known]
        if self.stand_in and not situation and strangers and len(known) < 60:
            self.today.objects[strangers[0]] = next(iter(self.today.rooms))
            return self.rehearse(program)
        return trace


@dataclass(frozen=True)
class Trial:
    """A program's rehearsals, today and in each what-if."""

    program: Program
    traces: dict[str, Trace]  # by the words for their situations

    @property
    def today(self) -> Trace:
        return self.traces[TODAY]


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
    texts = [value for value in literals(program) if isinstance(value, str)]
    targets = [event["target"] for event in first.events if "target" in event]
    rooms = [room for text in (*targets[:1], *texts, *targets) if (room := resolve(text, rehearsal.today.rooms))]
    things = [resolve(text, rehearsal.today.objects) or text for text in _asked_after(program, texts, rehearsal.today)]
    traces = {TODAY: first}
    for words, situation in what_ifs(rehearsal.today, list(dict.fromkeys(rooms)), list(dict.fromkeys(things))):
        if words not in traces:
            traces[words] = trace = rehearsal.rehearse(program, situation)
            if trace.error:
                raise SkillError(f"{words}: {trace.message}")
    return Trial(program, traces)


def _asked_after(program: Program, texts: list[str], today: Situation) -> list[str]:
    calls = (node for node in ast.walk(ast.parse(program.definitions)) if isinstance(node, ast.Call))
    wheres = [call.args[0] for call in calls if ast.unparse(call.func) == "where" and call.args]
    named = [str(node.value)[:MAX_NAME_CHARS] for node in wheres if isinstance(node, ast.Constant)]
    return [*named, *(text for text in texts if wheres and resolve(text, today.objects))]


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
