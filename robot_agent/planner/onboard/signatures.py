"""The functions that the model was not trained on are shown to it, a short line each."""

import ast
import re
from collections.abc import Callable, Collection, Sequence

from robot_agent.body import RobotProfile
from robot_agent.geometry import Array
from robot_agent.library.library import Library
from robot_agent.library.retrieval import embedder
from robot_agent.library.skill import parse_skill
from robot_agent.planner.onboard.adapter import TRAINED_ON
from robot_agent.primitives.registry import available

MAX_SHOWN = 4
MAX_DOC_WORDS = 14
MIN_SKILL_COSINE = 0.35
_NAMED_TYPES = {"Power": "Literal['quiet', 'normal', 'max']"}


def signatures_for(goal: str, library: Library, profile: RobotProfile, calls: Collection[str]) -> dict[str, str]:
    """The plug-ins and owner's functions nearest to the goal: each one's source, by its line. `calls` need none."""
    plug_ins = {
        signature_line(each.stub): each.stub for name, each in available(profile).items() if name not in TRAINED_ON
    }
    named = {call.partition("(")[0] for call in calls}
    # A skill that was written for one goal is found by its words, and would only tempt the model.
    versions = (last for name in library.index() if name not in named for last in library.history(name)[-1:])
    skills = [(skill, last) for last in versions if (skill := parse_skill(last.source or ""))]
    own = {
        signature_line(skill.source): skill.source
        for skill, last in skills
        if not last.goal.startswith(skill.description)
    }
    cosines = nearness(goal, [*plug_ins, *own], library.embed)
    shown = [line for line, cosine in cosines.items() if line in plug_ins or cosine >= MIN_SKILL_COSINE][:MAX_SHOWN]
    return {line: (own | plug_ins)[line] for line in shown}


def nearness(goal: str, lines: Sequence[str], embed: Callable[[Sequence[str]], Array]) -> dict[str, float]:
    """Each line's cosine to the goal, highest first. The order tells the model of paraphrases that it would miss."""
    if not lines:
        return {}
    cosines = embed([line.replace("_", " ") for line in lines]) @ embedder().embed(goal)
    return dict(sorted(zip(lines, cosines, strict=True), key=lambda item: -item[1]))


def signature_line(source: str) -> str:
    """Such as: mop(room, wetness: 'damp'|'wet', ml=50) Wash a room's floor"""
    [function] = ast.parse(source).body
    assert isinstance(function, ast.FunctionDef)
    parameters = ", ".join(_parameter(name, default) for name, default in parameters_of(function))
    sentence = re.split(r"\.(?:\s|$)|\n\n", ast.get_docstring(function) or "")[0]
    return " ".join([f"{function.name}({parameters})", *sentence.split()[:MAX_DOC_WORDS]])


def parameters_of(function: ast.FunctionDef) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each with its default."""
    names, defaults = function.args.args, function.args.defaults
    return list(zip(names, [None] * (len(names) - len(defaults)) + [*defaults], strict=True))


def options_of(parameter: ast.arg) -> list[object]:
    """The values of its `Literal`, if it is one."""
    kind = ast.unparse(parameter.annotation) if parameter.annotation else ""
    literal = re.fullmatch(r"Literal(\[.*\])", _NAMED_TYPES.get(kind, kind))
    return [node.value for node in ast.walk(ast.parse(literal[1])) if isinstance(node, ast.Constant)] if literal else []


def _parameter(name: ast.arg, default: ast.expr | None) -> str:
    kind = ast.unparse(name.annotation) if name.annotation else ""
    if options := options_of(name):
        return f"{name.arg}: {'|'.join(map(repr, options))}"
    if default:
        return f"{name.arg}={ast.unparse(default)}"
    return f"{name.arg}: {kind}" if kind in ("int", "float", "str", "bool") else name.arg
