"""A predicate is a stored skill that only asks questions, and returns True or False."""

from robot_agent.errors import SkillError
from robot_agent.library.sandbox import Program
from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal.trial import Rehearsal, try_out

NO_QUESTIONS = {"remember", "within", "decline", "ask", "clearance", "pose"}


def check_predicate(program: Program, rehearsal: Rehearsal) -> None:
    """Raises SkillError."""
    skill = program.skills[0]
    if needed := set(skill.required) - program.arguments.keys():
        raise SkillError(f"It needs {', '.join(sorted(needed))}. Name one of its phrases instead.")
    if acts := [name for name in sorted(program.primitives) if not _is_question(name)]:
        raise SkillError(f"It calls {acts[0]}(), and a predicate may only ask about the home. Put that in the goal.")
    if not skill.returns_a_value:
        raise SkillError("It returns nothing. A predicate ends with a line such as: return where('cat') == 'hall'")
    try_out(program, rehearsal)


def is_true(program: Program, rehearsal: Rehearsal) -> bool:
    """Raises SkillError. Whatever else the skill may have been edited to do is only rehearsed."""
    trace = rehearsal.rehearse(program)
    if trace.error:
        raise trace.error
    return trace.returned_true


def only_reports(program: Program) -> bool:
    """Whether it looks something up and says it. `map_home` reads like that too, but is run for the exploring."""
    others, maps = program.primitives - {"say"}, any(skill.name == "map_home" for skill in program.skills)
    return "say" in program.primitives and bool(others) and all(map(_is_question, others)) and not maps


def _is_question(name: str) -> bool:
    each = primitives()[name]
    return name not in NO_QUESTIONS and (each.silent or bool(each.answer and not each.words))
