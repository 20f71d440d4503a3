"""The skills that come with the install: our own, and one for each primitive that has phrases."""

import ast
from functools import cache
from pathlib import Path

import robot_agent_skills

from robot_agent.library.skill import Skill, docstring, parse_code, parse_skill
from robot_agent.primitives.declaration import Primitive
from robot_agent.primitives.registry import primitives


@cache
def built_in() -> dict[str, Skill]:
    files = sorted(Path(robot_agent_skills.__file__).with_name("builtin").glob("[!_]*.py"))
    skills = [parse_skill(file.read_text(encoding="utf-8")) for file in files]
    return {
        skill.name: skill for skill in (*skills, *(_caller(each) for each in primitives().values() if each.phrases))
    }


def is_built_in(skill: Skill) -> bool:
    return built_in().get(skill.name) == skill


def _caller(primitive: Primitive) -> Skill:
    """A skill that does just that, so that the primitive's phrases work with no model."""
    [function] = parse_code(primitive.stub).body
    assert isinstance(function, ast.FunctionDef)
    about = docstring(ast.get_docstring(function) or primitive.name, primitive.phrases)
    call = f"{primitive.name}({', '.join(primitive.signature.parameters)})"
    # A phrase's slot gives a name, and never a record.
    parameters = ast.unparse(function.args).replace(" | Room", "")
    return parse_skill(f"def do_{primitive.name}({parameters}) -> None:\n    {about!r}\n    {call}\n")
