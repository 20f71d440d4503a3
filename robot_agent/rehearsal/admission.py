"""The one way into the library."""

from collections.abc import Sequence

from robot_agent.errors import SkillError
from robot_agent.library.builtin import built_in
from robot_agent.library.library import Library
from robot_agent.library.phrases import slots
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, is_reserved
from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal.physics import Physics, passed
from robot_agent.rehearsal.trial import Rehearsal, try_out
from robot_agent.reports import PhysicsTrial


def check_name_is_free(skill: Skill) -> None:
    if skill.name in built_in():
        raise SkillError(f"{skill.name} is built in. Give your skill another name.")
    if is_reserved(skill.name):
        raise SkillError(f"The name {skill.name} is taken by the skill API. Choose another.")


def store_checked(
    library: Library, rehearsal: Rehearsal, skills: Sequence[Skill], goal: str, author: str, exported: bool = False
) -> list[str]:
    """Store all of the skills or none. They and their callers must pass. Returns the callers.

    Skills that were `exported` may be older than a primitive or a built-in skill of the same name, and keep it.
    """
    # One transaction, so that another process can't change a callee between the check and the write.
    with library.database.writing():
        changed = [skill for skill in skills if library.get(skill.name) != skill]
        names = [skill.name for skill in changed]
        callers = library.callers(names)
        for skill in changed:
            if not (exported or library.history(skill.name)):
                check_name_is_free(skill)
            if stray := {slot for phrase in skill.phrases for slot in slots(phrase)} - skill.parameters.keys():
                raise SkillError(f"{skill.name}: a phrase has the slot {{{min(stray)}}}, which is no parameter.")
            library.put(skill.name, skill, goal, author)
        for name in (*names, *callers):
            stored = library.get(name)
            assert stored
            program = library.link(stored, {})
            try:
                # A step that others call is rehearsed through them, with real arguments.
                if program.skills[0].required and any(name in other.uses for other in changed if other.name != name):
                    rehearsal.sandbox.check(program)
                else:
                    library.add_evidence(program, "rehearsal", len(try_out(program, rehearsal).traces))
            except SkillError as error:
                whose = f"That would break {name}, which calls it" if name in callers else name
                raise SkillError(f"{whose}: {error} Nothing is changed.") from None
    return callers


def try_in_physics(
    library: Library, rehearsal: Rehearsal, skills: Sequence[Skill], physics: Physics
) -> list[tuple[Program, PhysicsTrial]]:
    """Each new skill that needs it. One that another of them calls is tried through that one."""
    changed, trials = [skill for skill in skills if library.get(skill.name) != skill], []
    for skill in changed:
        program = library.link(skill, {}, changed)
        called = any(skill.name in other.uses for other in changed if other != skill)
        if called or not any(primitives()[name].needs_physics or name == "go" for name in program.primitives):
            continue
        try:
            trial = try_out(program, rehearsal)
        except SkillError:  # storing it will say why
            return []
        if trial.needs_physics:
            if not passed(outcome := physics(trial.program)):
                raise SkillError(f"{skill.name} failed in the PyBullet twin. {outcome['message']} Nothing is changed.")
            trials.append((program, outcome))
    return trials
