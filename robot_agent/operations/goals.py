"""Giving the served robot something to do."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.teaching import OtherRequests, TeachOptions, teach
from robot_agent.library.builtin import built_in
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.names import resolve
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, about, operation
from robot_agent.operations.dialogue import Dialogue
from robot_agent.operations.lessons import Started, lesson_for
from robot_agent.owner import MAX_GOAL_CHARS, check_goal
from robot_agent.planner.models import Settings
from robot_agent.primitives import Power
from robot_agent.primitives.moving import MAX_PASSES
from robot_agent.reports import SkillReport
from robot_agent.runtime.goal import IfNew, Order
from robot_agent.runtime.twin import Twin
from robot_agent.situation import Name

Passes = Annotated[int, Field(ge=1, le=MAX_PASSES)]
_CLEAN_HOME = '''def clean_every_room(passes: int, power: Power) -> None:
    """Vacuum every room of the home."""
    for each in rooms():
        clean(each, passes, power)
'''
_IF_NEW = (
    "For a goal that no skill is known by: learn it and run it, preview it, or refuse. "
    "If this is left out it is learned, and waits for a yes if the owner has chosen that."
)


@operation(route="POST /goals")
def give_goal(
    context: Context, goal: Goal, if_new: Annotated[Literal["learn", "preview", "refuse"] | None, about(_IF_NEW)] = None
) -> Started:
    """Start on a goal."""
    goal, service = check_goal(goal), context.service
    if if_new is None or if_new == "learn":
        return {"job": service.submit(Order(goal, if_new=if_new, other_requests=other_requests(context)))}
    if context.library.program_for(goal, service.read_map().situation):
        return {"job": service.submit(Order(goal, if_new="refuse"))}
    if if_new == "refuse":
        raise InputError("No skill is known by that goal. Use a skill's name or one of its phrases, or propose one.")
    return lesson_for(context, goal, None, then_run=True)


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
        goal or "", settings=settings, if_new=if_new, other_requests=other_requests(context, if_new == "learn")
    )
    order = replace(order, out=out and writable_folder(out), answers=tuple(answers))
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
    passes: Passes = 1,
    power: Power = "normal",
) -> Started:
    """Clean these rooms, in order."""
    names = [room.name for room in context.service.view.rooms.all]
    if unknown := [name for name in rooms if not resolve(name, names)]:
        raise InputError(f"There is no room called {unknown[0]!r}. The rooms are: {', '.join(names)}.")
    program = Program((built_in()["clean_rooms"],), {"names": rooms, "passes": passes, "power": power})
    return {"job": context.service.submit(Order(f"clean {', '.join(rooms)}"[:MAX_GOAL_CHARS], program=program))}


@operation(route="POST /clean-home")
def clean_home(context: Context, passes: Passes = 1, power: Power = "normal") -> Started:
    """Clean every room."""
    if (passes, power) == (1, "normal"):
        return give_goal(context, "clean the house")
    program = Program((parse_skill(_CLEAN_HOME),), {"passes": passes, "power": power})
    return {"job": context.service.submit(Order("clean the house", program=program))}


def other_requests(context: Context, yes: bool = False) -> OtherRequests:
    """For a goal that turns out to be no job. It is dealt with as `tell` would."""
    return lambda lesson, proposal, now: Dialogue(context, now, yes=yes, in_a_job=True).act(lesson, proposal)


def teach_here(context: Context, goal: str) -> SkillReport | None:
    """At this process's terminal, for a robot that another serves. None if the goal is known."""
    rehearsal = stored_rehearsal(context.library)
    if context.library.program_for(goal, rehearsal.today):
        return None
    options = TeachOptions(physics=Twin(context.database, context.owner), other_requests=other_requests(context))
    return teach(goal, options, context.library, context.settings, context.owner, rehearsal)
