"""Showing, rehearsing and removing stored skills, and going back to their earlier versions."""

from datetime import datetime
from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.learning import mending
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Number, Shown, SituationFile, about, operation
from robot_agent.operations.skill_names import SkillName, program_named, stored_skill, taught_name
from robot_agent.operations.storing import Stored, store_skills
from robot_agent.primitives.registry import by_package
from robot_agent.rehearsal.physics import is_untried
from robot_agent.rehearsal.preview import trace_words
from robot_agent.reports import Answer, SkillReport
from robot_agent.store.skills import Version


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


class PrimitiveList(Answer):
    """Each with its name, signature and package."""

    primitives: list[dict[str, str]]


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
