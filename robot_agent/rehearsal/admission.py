"""The one way into the library."""

from collections.abc import Sequence

from robot_agent.errors import SkillError
from robot_agent.library.library import Library, built_in
from robot_agent.library.phrases import slots
from robot_agent.library.skill import Skill
from robot_agent.rehearsal.trial import Rehearsal, try_out


def store_checked(library: Library, rehearsal: Rehearsal, skills: Sequence[Skill], goal: str, author: str) -> list[str]:
    """Store all of the skills or none. They and their callers must pass. Returns the callers."""
    # One transaction, so that another process can't change a callee between the check and the write.
    with library.database.writing():
        changed = [skill for skill in skills if library.get(skill.name) != skill]
        names = [skill.name for skill in changed]
        callers = library.callers(names)
        for skill in changed:
            if skill.name in built_in() and not library.history(skill.name):
                raise SkillError(f"{skill.name} is built in. Give your skill another name.")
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
