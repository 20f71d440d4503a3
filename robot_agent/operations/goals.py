"""Giving the served robot something to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import Field
from typing_extensions import TypedDict

from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.learning.proposals import propose_source
from robot_agent.learning.rehearsals import rehearsal_on
from robot_agent.learning.teaching import TeachOptions, teach
from robot_agent.library.builtin import built_in
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import MAX_SOURCE_CHARS
from robot_agent.names import check_name, resolve
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Number, about, operation
from robot_agent.owner import MAX_GOAL_CHARS, Owner, check_goal
from robot_agent.planner.models import Settings
from robot_agent.primitives import Power
from robot_agent.primitives.moving import MAX_PASSES
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Answer, SkillReport
from robot_agent.runtime.goal import IfNew, Order
from robot_agent.runtime.twin import Twin
from robot_agent.situation import Name

_IF_NEW = (
    "For a goal that no skill is known by: learn it and run it, preview it, or refuse. "
    "If this is left out it is learned, and waits for a yes if the owner has chosen that."
)


class Started(TypedDict, total=False):
    """The number of the job, or of the lesson if there is a preview first. Both appear in the status."""

    job: int
    lesson: int


class Proposed(SkillReport, total=False):
    """With the number of the change, if it waits for the owner."""

    change: int


@operation(route="POST /goals")
def give_goal(
    context: Context, goal: Goal, if_new: Annotated[Literal["learn", "preview", "refuse"] | None, about(_IF_NEW)] = None
) -> Started:
    """Start on a goal."""
    goal, service = check_goal(goal), context.service
    if if_new is None or if_new == "learn":
        return {"job": service.submit(Order(goal, if_new=if_new))}
    if context.library.program_for(goal, service.read_map().situation):
        return {"job": service.submit(Order(goal, if_new="refuse"))}
    if if_new == "refuse":
        raise InputError("No skill is known by that goal. Use a skill's name or one of its phrases, or propose one.")
    return _lesson(context, goal, None, then_run=True)


@operation(on_robot=True)
def submit(
    context: Context,
    goal: str | None,
    settings: Settings,
    out: Path | None,
    if_new: IfNew | None,
    answers: Sequence[str] = (),
) -> Started:
    """For the command line, which names files and models. With no goal, the job that a restart cut short goes on."""
    order = Order(
        goal or "", settings=settings, if_new=if_new, out=out and writable_folder(out), answers=tuple(answers)
    )
    return {"job": context.service.submit(order if goal is not None else order.going_on(context.service.journal))}


@operation(route="POST /go-on")
def go_on(context: Context) -> Started:
    """Take up the job that a restart cut short, less the cleaning that it had finished."""
    return submit(context, None, Settings(), None, None)


@operation(route="POST /dock")
def dock(context: Context) -> Started:
    """End any job, and go home."""
    return {"job": context.service.submit(Order("go home", program=Program((built_in()["go_home"],), {})), True)}


@operation(route="POST /clean")
def clean_rooms(
    context: Context,
    rooms: Annotated[list[Name], Field(min_length=1, max_length=100)],
    passes: Annotated[int, Field(ge=1, le=MAX_PASSES)] = 1,
    power: Power = "normal",
) -> Started:
    """Clean these rooms, in order."""
    names = [room.name for room in context.service.view.rooms.all]
    if unknown := [name for name in rooms if not resolve(name, names)]:
        raise InputError(f"There is no room called {unknown[0]!r}. The rooms are: {', '.join(names)}.")
    program = Program((built_in()["clean_rooms"],), {"names": rooms, "passes": passes, "power": power})
    return {"job": context.service.submit(Order(f"clean {', '.join(rooms)}"[:MAX_GOAL_CHARS], program=program))}


@operation(route="POST /lessons")
def start_lesson(context: Context, goal: Goal, name: Name | None = None) -> Started:
    """Start a lesson. Its preview or question appears in the status."""
    return _lesson(context, check_goal(goal), name and check_name(name), then_run=False)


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


def _lesson(context: Context, goal: str, name: str | None, then_run: bool) -> Started:
    rehearsal = _rehearsal(context)

    def teaching(owner: Owner) -> SkillReport:
        options = TeachOptions(name, physics=Twin(context.database, owner))
        report = teach(goal, options, context.library, context.settings, owner, rehearsal)
        if then_run and report["status"] == "learned":
            context.service.submit(Order(goal, if_new="refuse"))
        return report

    return {"lesson": context.service.teach(goal, teaching)}
