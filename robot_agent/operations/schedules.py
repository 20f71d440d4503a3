"""Goals that start by themselves."""

import itertools
import re
from collections.abc import Iterator
from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.names import key
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Number, Shown, about, operation
from robot_agent.operations.skills import knows
from robot_agent.owner import check_goal
from robot_agent.reports import Answer, done
from robot_agent.rules import schedules
from robot_agent.situation import Name, Situation
from robot_agent.store import schedules as stored

MAX_MENTIONS = 8


class Schedules(Answer):
    """Each with its number, goal, days and time."""

    schedules: list[dict[str, int | str]]


class Scheduled(Answer):
    """With the new schedule's number."""

    number: int


@operation("schedule", "schedule list", route="GET /schedules")
def list_schedules(context: Context) -> Schedules:
    """List the goals that start by themselves."""
    rows = [{k: v for k, v in each._asdict().items() if k != "last_s"} for each in stored.load(context.database)]
    return {"status": "done", "schedules": rows, "message": "" if rows else "Nothing is scheduled."}


@operation("schedule add", route="POST /schedules")
def add_schedule(
    context: Context,
    goal: Goal,
    *,
    at: Annotated[Name, Shown("09:30")],
    days: Annotated[Name, about("daily, weekdays, weekends, mon-fri or tue,sat")] = "daily",
) -> Scheduled:
    """Start a known goal at a set time. It must be known, since nobody will be there to look at a preview."""
    if not knows(context, goal := check_goal(goal)):
        raise InputError(f'No skill is known by that goal. Teach it first: robot-agent teach "{goal}"')
    number, message = schedules.add(context.database, goal, at, days)
    return {"status": "done", "number": number, "message": message}


@operation("schedule remove", route="DELETE /schedules/{number}")
def remove_schedule(context: Context, number: Number) -> Answer:
    """Remove a schedule."""
    if number not in (each.number for each in stored.load(context.database)):
        raise InputError(f"There is no schedule {number}. See `robot-agent schedule`.")
    stored.remove(context.database, number)
    return done(f"Removed schedule {number}.")


def follow_renaming(context: Context, old: str, new: str, before: Situation) -> None:
    """Each goal is reworded so that it starts the same skill on the same room. The skills must not be renamed yet."""
    after = before.model_copy(update={"rooms": {new if k == old else k: room for k, room in before.rooms.items()}})

    def renamed(value: object) -> object:
        return [*map(renamed, value)] if isinstance(value, list) else new if value == old else value

    for schedule in stored.load(context.database):
        if program := context.library.program_for(schedule.goal, before):
            wanted = program.name, {name: renamed(value) for name, value in program.arguments.items()}
            for goal in _rewordings(schedule.goal, old, new):
                if (found := context.library.program_for(goal, after)) and (found.name, found.arguments) == wanted:
                    stored.put(context.database, schedule._replace(goal=goal))
                    break


def _rewordings(goal: str, old: str, new: str) -> Iterator[str]:
    """With each choice of its mentions replaced, none first, since one may be part of a longer name."""
    pattern = r"\W*".join(map(re.escape, key(old).split()))
    parts = re.split(rf"(?<!\w)({pattern})(?!\w)", goal, maxsplit=MAX_MENTIONS, flags=re.IGNORECASE)
    return map("".join, itertools.product(*((part, new) if k % 2 else (part,) for k, part in enumerate(parts))))
