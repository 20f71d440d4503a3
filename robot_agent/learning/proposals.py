"""A skill that somebody other than the owner wants. It is checked as any other, and then waits for the owner's yes."""

import time

from robot_agent.errors import InputError, SkillError
from robot_agent.learning.change import Change
from robot_agent.learning.gate import Gate
from robot_agent.library.builtin import built_in
from robot_agent.library.library import Library
from robot_agent.library.skill import misuses_ask, parse_skills
from robot_agent.rehearsal.admission import check_name_is_free, try_in_physics
from robot_agent.rehearsal.physics import Physics, add_evidence
from robot_agent.rehearsal.trial import Rehearsal, try_out
from robot_agent.store import maps

MAX_WAITING = 50


def propose_source(source: str, author: str, library: Library, rehearsal: Rehearsal, physics: Physics) -> Change | None:
    """None if it has been proposed before."""
    gate = Gate(library, rehearsal)
    if sum(change.status == "waiting" for change in gate.all()) >= MAX_WAITING:
        raise InputError(f"{MAX_WAITING} changes are waiting already. The owner must look at those first.")
    try:
        if len(skills := parse_skills(source)) != 1 or skills[0].name in built_in():
            raise SkillError("A proposal is one function, with a name that no built-in skill has.")
        if not library.history(skills[0].name):
            check_name_is_free(skills[0])
        if warning := misuses_ask(skills[0]):
            raise SkillError(warning)
        try_out(library.link(skills[0], {}, skills), rehearsal)
        for program, trial in try_in_physics(library, rehearsal, skills, physics):
            add_evidence(library, program, trial)
    except SkillError as error:
        raise InputError(str(error)) from None
    [skill], old = skills, library.get(skills[0].name)
    summary = f"{'Replace' if old else 'Add'} the skill {skill.name}: {skill.description[:200]}"
    sources = {"source_before": old.source if old else None, "source_after": skill.source}
    common = {"map_id": maps.used_last(library.database) or 0, "author": author, "proposed_s": time.time()}
    return gate.propose(Change(kind="skill", key=skill.name, summary=summary, **common, **sources))
