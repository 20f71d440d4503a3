"""Teaching the served robot, with a preview in its status or a proposal among its changes."""

from typing import Annotated, cast

from typing_extensions import TypedDict

from robot_agent.errors import InputError
from robot_agent.learning.proposals import propose_source
from robot_agent.learning.rehearsals import rehearsal_on
from robot_agent.learning.teaching import Teacher, TeachOptions, teach
from robot_agent.library.skill import MAX_SOURCE_CHARS
from robot_agent.names import check_name
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Number, about, operation
from robot_agent.owner import MAX_GOAL_CHARS, Owner, check_goal
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Answer, SkillReport
from robot_agent.runtime.goal import Order
from robot_agent.runtime.twin import Twin
from robot_agent.situation import Name


class Started(TypedDict, total=False):
    """The number of the job, or of the lesson if there is a preview first. Both appear in the status."""

    job: int
    lesson: int


class Proposed(SkillReport, total=False):
    """With the number of the change, if it waits for the owner."""

    change: int


@operation(route="POST /lessons")
def start_lesson(context: Context, goal: Goal, name: Name | None = None) -> Started:
    """Start a lesson. Its preview or question appears in the status."""
    return lesson_for(context, check_goal(goal), name and check_name(name), then_run=False)


@operation(route="POST /lessons/{number}/answer")
def answer_lesson(
    context: Context, number: Number, answer: Annotated[bool | Goal, about("Accept, reject, or what to change.")]
) -> Answer:
    """Answer a lesson's preview or question."""
    if not (lesson := context.service.lesson) or lesson.shown["number"] != number:
        raise InputError("That lesson is over.")
    lesson.answer(answer)
    return {"status": "done"}


@operation(route="POST /proposals")
def propose(
    context: Context,
    goal: Goal | None = None,
    name: Name | None = None,
    source: Annotated[
        str | None, about("One Python function, in place of a goal.", max_length=MAX_SOURCE_CHARS)
    ] = None,
) -> Proposed:
    """Propose a skill, which waits among the changes for the owner's yes."""
    rehearsal, previews = _rehearsal(context), list[SkillReport]()
    if source is None:
        owner = Owner(review=previews.append)
        report = teach(goal or "", TeachOptions(name), context.library, context.settings, owner, rehearsal)
        if not previews or previews[0]["status"] != "ready":
            return cast(Proposed, report)
        source = report["code"]
    change = propose_source(source, "an assistant", context.library, rehearsal, Twin(context.database, context.owner))
    if change is None or change.status != "waiting":
        return {"status": "refused", "message": str(change.replay) if change else "That has been proposed before."}
    context.service.notices.add("proposed", "An assistant proposes a skill.")
    preview, message = (
        previews[0]["preview"] if previews else [],
        f"It is change {change.number}, and waits for the owner's yes.",
    )
    return {"status": "waiting", "change": change.number, "preview": preview, "message": message}


def _rehearsal(context: Context) -> Rehearsal:
    now = context.service.read_map()
    return rehearsal_on(context.library, now.floor_map, now.situation)


def open_lesson(
    context: Context, lesson: Lesson, rehearsal: Rehearsal, proposal: Proposal, instead: bool = False
) -> int:
    """Shows the proposal in the console, and starts the skill if it is accepted."""

    def teaching(owner: Owner) -> SkillReport:
        options = TeachOptions(physics=Twin(context.database, owner))
        teacher = Teacher(options, context.library, context.settings, owner, rehearsal)
        return _then_run(context, teacher.teach(lesson, proposal), rehearsal, instead)

    return context.service.teach(lesson.goal, teaching)


def lesson_for(context: Context, goal: str, name: str | None, then_run: bool) -> Started:
    rehearsal = _rehearsal(context)

    def teaching(owner: Owner) -> SkillReport:
        options = TeachOptions(name, physics=Twin(context.database, owner), only_skills=True)
        report = teach(goal, options, context.library, context.settings, owner, rehearsal)
        return _then_run(context, report, rehearsal) if then_run else report

    return {"lesson": context.service.teach(goal, teaching)}


def _then_run(context: Context, report: SkillReport, rehearsal: Rehearsal, instead: bool = False) -> SkillReport:
    if report["status"] == "learned" and (
        program := context.library.program_for(report["skill"] or "", rehearsal.today)
    ):
        try:
            context.service.submit(Order(program.skills[0].description[:MAX_GOAL_CHARS], program=program), instead)
        except InputError as error:
            return report | {"message": f"It is stored with the skills, and hasn't started. {error}"}
    return report
