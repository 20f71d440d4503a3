"""The operation that teaches a skill."""

from dataclasses import replace
from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.learning import teaching
from robot_agent.operations.answers import Answers
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Shown, SituationFile, about, operation
from robot_agent.operations.storing import twin_of
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import SkillReport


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

    def answer(lesson: Lesson, proposal: Proposal, rehearsal: Rehearsal) -> SkillReport:
        if proposal.kind != "question":
            return teaching.no_skill(lesson, proposal, rehearsal)
        answers = Answers(context, rehearsal, live=bool(situation))
        return {"status": "answered", "message": " ".join(map(answers.to, proposal.intents))}

    options = replace(options, only_skills=True, other_requests=answer)
    return teaching.teach(goal, options, context.library, context.settings, context.owner)
