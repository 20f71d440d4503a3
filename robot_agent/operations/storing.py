"""Checks skills that no model wrote just now, and stores those that pass."""

from pathlib import Path

from robot_agent.errors import InputError, SkillError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.crashes import Crash
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, misuses_ask
from robot_agent.operations.context import Context
from robot_agent.rehearsal.admission import store_checked, try_in_physics
from robot_agent.rehearsal.physics import Physics, add_evidence, physics_words
from robot_agent.reports import Answer, PhysicsTrial


class Stored(Answer):
    """The skills that were stored, and their callers, which passed again."""

    stored: list[str]
    rechecked: list[str]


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
