"""Teaching, rehearsing and looking after the library of skills."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

from robot_agent.errors import InputError, SkillError
from robot_agent.files import read_bytes
from robot_agent.learning import mending, teaching
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.crashes import Crash
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, misuses_ask, parse_skill, parse_skills
from robot_agent.operations.answers import Answers
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Number, Shown, SituationFile, about, operation
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.primitives.registry import by_package
from robot_agent.rehearsal.admission import store_checked, try_in_physics
from robot_agent.rehearsal.physics import Physics, add_evidence, is_untried, physics_words
from robot_agent.rehearsal.preview import trace_words
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Answer, PhysicsTrial, SkillReport
from robot_agent.situation import Situation
from robot_agent.store.skills import Version

MAX_FILE_BYTES = 1_000_000
EXPORT_HEADER = "# robot_agent skills, format 1\nfrom robot_agent_skills.api import *\n"


SkillName = Annotated[str, about("its name or a phrase"), Shown("skill")]


class SkillList(Answer):
    """Each with its name, version and description."""

    skills: list[dict[str, str]]


class History(Answer):
    """Each version with its number, time, author and goal."""

    versions: list[dict[str, int | str]]


class SkillDetails(History):
    """`ready` is whether it can start with no arguments."""

    skill: str
    version: int | None
    goal: str
    author: str
    hash: str
    ready: bool
    code: str
    evidence: list[dict[str, int | str]]
    untried: bool  # it needs a trial in physics, and has had none
    held: bool  # since a crash


class Stored(Answer):
    """The skills that were stored, and their callers, which passed again."""

    stored: list[str]
    rechecked: list[str]


class PrimitiveList(Answer):
    """Each with its name, signature and package."""

    primitives: list[dict[str, str]]


@operation("teach", plans=True, cancellable=True)
def teach(
    context: Context,
    goal: Goal,
    *,
    name: Annotated[str | None, about("a short phrase to start it by"), Shown("PHRASE")] = None,
    yes: Annotated[bool, about("store it without asking, if it passes every check")] = False,
    afresh: Annotated[bool, about("write it anew even if the goal is known")] = False,
    physics: Annotated[bool, about("try it in a PyBullet twin of the map, even if it only goes by rooms")] = False,
    situation: SituationFile = None,
) -> SkillReport:
    """Write, rehearse and store a skill."""
    context.database.check_writable()
    if physics and not context.stored_map().explored:
        raise InputError('--physics needs a whole map. Make one with: robot-agent run "map the house"')
    twin = twin_of(context, None if physics else situation)
    options = teaching.TeachOptions(name, situation, yes, afresh, physics=twin, always_physics=physics)

    def answer(_: Lesson, proposal: Proposal, rehearsal: Rehearsal) -> SkillReport:
        if proposal.kind != "question":
            return teaching.no_skill(_, proposal, rehearsal)
        answers = Answers(context, rehearsal, live=bool(situation))
        return {"status": "answered", "message": " ".join(map(answers.to, proposal.intents))}

    options = replace(options, only_skills=True, other_requests=answer)
    return teaching.teach(goal, options, context.library, context.settings, context.owner)


@operation("primitives", route="GET /primitives")
def list_primitives(context: Context) -> PrimitiveList:
    """List what a skill can call."""
    rows = [
        {"name": each.name, "signature": each.heading, "package": package}
        for package, declared in by_package().items()
        for each in declared
    ]
    return {"status": "done", "primitives": rows}


@operation("rehearse", route="GET /skills/{name}/rehearsal")
def rehearse(context: Context, name: SkillName, *, situation: SituationFile = None) -> SkillReport:
    """Show what a stored skill would do."""
    rehearsal = stored_rehearsal(context.library, situation)
    program = program_named(context, name, rehearsal.today)
    if needed := set(program.skills[0].required) - program.arguments.keys():
        raise InputError(f"{program.name} needs {', '.join(sorted(needed))}. Rehearse one of its phrases instead.")
    trace = rehearsal.rehearse(program)
    return {
        "status": trace.status,
        "skill": program.name,
        "message": trace.message,
        "events": trace.events,
        "preview": [f"It would: {trace_words(trace)}.", *(f"{objection}." for objection in trace.objections)],
        "expected_minutes": round(trace.minutes, 1),
        "expected_battery_percent": round(trace.battery_percent, 1),
    }


@operation("skills", "skills list", route="GET /skills")
def list_skills(context: Context) -> SkillList:
    """List every skill."""
    rows = [
        {
            "name": name,
            "version": str(len(context.library.history(name)) or "built in"),
            "description": facts["description"],
        }
        for name, facts in context.library.index().items()
    ]
    return {"status": "done", "skills": rows}


@operation("skills show", route="GET /skills/{name}")
def show_skill(context: Context, name: SkillName) -> SkillDetails:
    """Show a skill's code, evidence and versions."""
    program = program_named(context, name)
    latest = (context.library.history(program.name) or [Version(0, None, "", "built in", 0)])[-1]
    untried = is_untried(context.library, program)
    held = [crash for crash in mending.open_crashes(context.library, program.name) if not crash.released]
    remarks = [f"Version {latest.version}, by {latest.author}." if latest.version else "Built in."]
    remarks += ["It is untried in physics."] * untried + [f"It is held, since it crashed. {c.error}" for c in held[-1:]]
    return {
        "status": "done",
        "skill": program.name,
        "untried": untried,
        "held": bool(held),
        "version": latest.version or None,
        "goal": latest.goal,
        "author": latest.author,
        "hash": program.hash,
        "ready": not program.skills[0].required,
        "code": program.skills[0].source,
        "evidence": context.library.evidence(program),
        "versions": skill_history(context, program.name)["versions"] if latest.version else [],
        "message": " ".join(remarks),
    }


@operation("skills history")
def skill_history(context: Context, name: SkillName) -> History:
    """List a skill's versions."""
    rows: list[dict[str, int | str]] = [
        {
            "version": row.version,
            "when": f"{datetime.fromtimestamp(row.created_s):%Y-%m-%d %H:%M}",
            "author": row.author,
            "goal": row.goal if row.source else "(removed)",
        }
        for row in context.library.history(taught_name(context, name))
    ]
    return {"status": "done", "versions": rows}


def edit_skill(context: Context, name: str, file: Path, situation: Path | None = None) -> Stored:
    name = taught_name(context, name)
    skills = read_skills(file)
    if name not in (skill.name for skill in skills):
        raise InputError(f"{file} must define {name}. To add a skill of another name, use `skills import`.")
    return store_skills(context, skills, context.library.history(name)[-1].goal, "the owner", situation)


@operation("skills import", route="POST /skill-file", upload="file")
def import_skills(context: Context, file: Path, *, situation: SituationFile = None) -> Stored:
    """Check and store a Python file's skills."""
    skills, exported = read_skills(file), EXPORT_HEADER.split("\n")[0].encode() in read_bytes(file, MAX_FILE_BYTES)
    return store_skills(context, skills, "", f"the file {file.name}", situation, exported)


@operation("skills rollback", route="POST /skills/{name}/rollback/{number}")
def roll_skill_back(
    context: Context,
    name: SkillName,
    number: Annotated[Number | None, about("by default the one before"), Shown("version")] = None,
    *,
    situation: SituationFile = None,
) -> Stored:
    """Go back to an earlier version. Its source becomes the newest, so a rollback can itself be rolled back."""
    versions = context.library.history(taught_name(context, name))
    wanted = [row for row in versions[: None if number else -1] if row.source and number in (None, row.version)]
    if not wanted:
        raise InputError(f"{name} has no such earlier version. See `robot-agent skills history`.")
    old = wanted[-1]
    author = f"{old.author.partition(' (from version')[0]} (from version {old.version})"
    return store_skills(context, [parse_skill(old.source or "")], old.goal, author, situation)


@operation("skills remove", route="DELETE /skills/{name}")
def remove_skill(context: Context, name: SkillName) -> Answer:
    """Remove a skill, keeping its history."""
    with context.database.writing():
        name = stored_skill(context, taught_name(context, name)).name
        context.library.remove(name, "the owner")
    return {"status": "done", "message": f"Removed {name}. `robot-agent skills rollback {name}` brings it back."}


@operation("skills export", route="GET /skill-file")
def export_skills(
    context: Context,
    names: Annotated[Sequence[str], about("by default all that were taught"), Shown("skills")] = (),
    *,
    out: Annotated[Path | None, about("by default standard output"), Shown("FILE.py")] = None,
) -> SkillReport:
    """Write skills as one Python file, with those that they call."""
    wanted = [skill.name for name in names for skill in program_named(context, name).skills] or list(
        context.library.index()
    )[::-1]
    taught = [name for name in dict.fromkeys(wanted) if context.library.history(name)]
    if not taught:
        raise InputError("There are no taught skills to export. The built-in ones come with every install.")
    code = "\n\n".join([EXPORT_HEADER, *(stored_skill(context, name).source for name in taught)])
    if out is None:
        return {"status": "done", "code": code}
    out.write_text(code, encoding="utf-8")
    return {"status": "done", "message": f"Wrote {', '.join(taught)} to {out}."}


def knows(context: Context, goal: str) -> bool:
    return context.library.program_for(goal, stored_rehearsal(context.library).today) is not None


def read_skills(file: Path) -> list[Skill]:
    data = read_bytes(file, MAX_FILE_BYTES)
    try:
        skills = parse_skills(data.decode(json.detect_encoding(data)), MAX_FILE_BYTES)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except SkillError as error:
        raise InputError(f"{file}: {error}") from None
    if not skills:
        raise InputError(f"{file} defines no function, so it holds no skill.")
    return skills


def twin_of(context: Context, situation: Path | None = None) -> Physics:
    def try_out(program: Program, crash: Crash | None = None) -> PhysicsTrial:
        from robot_agent.runtime.twin import Twin, untried  # loads the compiled SLAM

        if situation:
            return untried("it was rehearsed in a situation file, and not on the saved map")
        return Twin(context.database, context.owner)(program, crash)

    return try_out


def store_skills(
    context: Context, skills: list[Skill], goal: str, author: str, situation: Path | None, exported: bool = False
) -> Stored:
    library, rehearsal = context.library, stored_rehearsal(context.library, situation)
    try:
        # Before the transaction, since a trial takes a while.
        trials = try_in_physics(library, rehearsal, skills, twin_of(context, situation))
        callers = store_checked(library, rehearsal, skills, goal, author, exported)
    except SkillError as error:
        raise InputError(str(error)) from None
    names = [skill.name for skill in skills]
    remarks = [f"Stored {', '.join(names)}.", *[f"Checked again: {', '.join(callers)}."] * bool(callers)]
    for program, trial in trials:
        add_evidence(library, program, trial)
        remarks.append(f"{program.name}: {physics_words(trial)}")
    message = " ".join([*remarks, *filter(None, map(misuses_ask, skills))])
    return {"status": "done", "stored": names, "rechecked": callers, "message": message}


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
