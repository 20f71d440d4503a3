"""Finds the skill that an operation was given, by its name or a phrase."""

import difflib
from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about
from robot_agent.situation import Situation

SkillName = Annotated[str, about("its name or a phrase"), Shown("skill")]


def stored_skill(context: Context, name: str) -> Skill:
    if skill := context.library.get(name):
        return skill
    close = difflib.get_close_matches(name[:100], context.library.index(), 1)
    hint = f"Do you mean {close[0]}?" if close else "See `robot-agent skills list`."
    raise InputError(f"There is no skill called {name[:100]!r}. {hint}")


def program_named(context: Context, name: str, home: Situation | None = None) -> Program:
    """By its name or by a phrase."""
    by_phrase = None if context.library.get(name) else context.library.program_for(name, home or Situation(rooms={}))
    return by_phrase or context.library.link(stored_skill(context, name), {})


def taught_name(context: Context, name: str) -> str:
    name = name if context.library.history(name) else program_named(context, name).name
    if not context.library.history(name):
        raise InputError(f"{name} is built in, so it has no versions. Copy it under another name to change it.")
    return name


def knows(context: Context, goal: str) -> bool:
    return context.library.program_for(goal, stored_rehearsal(context.library).today) is not None
