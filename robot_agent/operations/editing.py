"""Skills for an owner who doesn't use files: in plain steps, edited in place, renamed, and brought back."""

import ast
import re
from typing import Annotated

from robot_agent.errors import InputError, SkillError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.skill import DAILY, MAX_SOURCE_CHARS, Skill, docstring, parse_skill, with_calls_renamed
from robot_agent.names import check_name, words
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import about, operation
from robot_agent.operations.skill_names import SkillName, program_named, stored_skill, taught_name
from robot_agent.operations.skills import roll_skill_back
from robot_agent.operations.storing import Stored, store_skills
from robot_agent.planner.drafts import skill_name
from robot_agent.rehearsal.preview import MAX_STEPS_TOLD, sentences, step_words
from robot_agent.rehearsal.trial import try_out
from robot_agent.reports import Answer, done
from robot_agent.situation import Name
from robot_agent.store import schedules
from robot_agent.store import skills as stored


class Steps(Answer):
    """What it would do today, and a sentence for each situation in which it would do something else."""

    steps: list[str]
    otherwise: list[str]


class Removed(Answer):
    """The names of the skills that a rollback would bring back."""

    removed: list[str]


@operation(route="GET /skills/{name}/steps")
def skill_steps(context: Context, name: SkillName) -> Steps:
    """A skill in plain words, from its rehearsals."""
    program = program_named(context, name)
    if program.skills[0].required:
        return {"status": "done", "steps": [], "otherwise": [], "message": "It depends on what you name."}
    try:
        trial = try_out(program, stored_rehearsal(context.library))
    except SkillError as error:
        return {"status": "failed", "steps": [], "otherwise": [], "message": str(error)}
    steps = [*map(step_words, trial.today.events[:MAX_STEPS_TOLD])]
    more = [f"{len(trial.today.events) - len(steps)} more steps"] * (len(trial.today.events) > len(steps))
    return {"status": "done", "steps": steps + more, "otherwise": sentences(trial)[1:], "message": trial.today.message}


@operation(route="POST /skills/{name}/source")
def change_source(
    context: Context, name: SkillName, source: Annotated[str, about("One function.", max_length=MAX_SOURCE_CHARS)]
) -> Stored:
    """Check and store a new version of a taught skill."""
    name = taught_name(context, name)
    try:
        skill = parse_skill(source)
    except SkillError as error:
        raise InputError(str(error)) from None
    if skill.name != name:
        raise InputError(f"The function must still be called {name}. Rename the skill to change that.")
    return store_skills(context, [skill], context.library.history(name)[-1].goal, "the owner", None)


@operation("skills rename", route="POST /skills/{name}/rename")
def rename_skill(context: Context, name: SkillName, to: Name) -> Answer:
    """Give a taught skill another name. Its callers, schedules and versions follow, and its phrases still work."""
    library, database = context.library, context.database
    with database.writing():
        old, to = stored_skill(context, taught_name(context, name)), check_name(to)
        if (known := library.program_for(to, stored_rehearsal(library).today)) and known.name != old.name:
            raise InputError(f'"{to}" already starts another skill. Choose another name.')
        new = skill_name(to, lambda other: other != old.name and bool(library.history(other) or library.get(other)))
        callers = [stored_skill(context, caller) for caller in library.callers([old.name])]
        stored.rename(database, old.name, new, lambda source: with_calls_renamed(source, {old.name: new}))
        for skill in (_with_phrase(old, to), *(each for each in callers if old.name in each.uses)):
            renamed = parse_skill(with_calls_renamed(skill.source, {old.name: new}))
            library.put(renamed.name, renamed, library.history(renamed.name)[-1].goal, f"renaming {old.name}")
        for each in schedules.load(database):
            goal, predicate = (new if text == old.name else text for text in (each.goal, each.predicate))
            schedules.put(database, each._replace(goal=goal, predicate=predicate))
    return done(f'It is now "{to}".')


@operation(route="POST /skills/{name}/restore")
def restore_skill(context: Context, name: SkillName) -> Stored:
    """Bring a removed skill back."""
    if name not in stored.removed(context.database):
        raise InputError("That skill has not been removed.")
    return roll_skill_back(context, name)


@operation("skills removed", route="GET /removed-skills")
def removed_skills(context: Context) -> Removed:
    """List the skills that were removed."""
    names = stored.removed(context.database)
    return {"status": "done", "removed": names, "message": ", ".join(names) or "None has been removed."}


def _with_phrase(skill: Skill, phrase: str) -> Skill:
    """Comments and layout stay."""
    if skill.required:
        return skill
    [function] = ast.parse(skill.source).body
    assert isinstance(function, ast.FunctionDef)
    first, lines = function.body[0], skill.source.splitlines(keepends=True)
    if not re.fullmatch(r"\s+", indent := lines[first.lineno - 1][: first.col_offset]):  # all on one line
        return skill
    text = docstring(
        skill.description + f"\n\n    {DAILY}" * skill.daily, dict.fromkeys([" ".join(words(phrase)), *skill.phrases])
    )
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    end = first.end_lineno if ast.get_docstring(function) else first.lineno - 1
    lines[first.lineno - 1 : end] = [f'{indent}"""{quoted}"""\n']
    return parse_skill("".join(lines))
