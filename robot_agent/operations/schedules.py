"""Goals that start by themselves."""

import itertools
import re
import time
from collections.abc import Iterator
from typing import Annotated, Any

from robot_agent.errors import InputError, SkillError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.names import key, renamed
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Number, Shown, about, operation
from robot_agent.operations.skill_names import knows
from robot_agent.owner import check_goal
from robot_agent.rehearsal.predicates import check_predicate
from robot_agent.reports import Answer, done
from robot_agent.rules import schedules
from robot_agent.situation import Name, Situation
from robot_agent.store import schedules as stored

MAX_MENTIONS = 8


class Schedules(Answer):
    """Each with its number, goal, days and time, or with what it waits for."""

    schedules: list[dict[str, bool | int | float | str]]


class Scheduled(Answer):
    """With the new schedule's number."""

    number: int


@operation("schedule", "schedule list", route="GET /schedules")
def list_schedules(context: Context) -> Schedules:
    """List the goals that start by themselves."""
    found, rows = stored.load(context.database), list[dict[str, bool | int | float | str]]()
    for each in found:
        rows.append({"number": each.number, "goal": each.goal, "days": each.days, "at": each.at})
        if any(other.predicate for other in found):
            rows[-1] |= {"when": each.predicate, "cool_down_min": each.cool_down_min}
        if any(other.suspended for other in found):
            rows[-1]["suspended"] = bool(each.suspended)
    return {"status": "done", "schedules": rows, "message": "" if rows else "Nothing is scheduled."}


@operation("schedule add", route="POST /schedules")
def add_schedule(
    context: Context,
    goal: Goal,
    *,
    at: Annotated[Name | None, Shown("09:30")] = None,
    days: Annotated[Name, about("daily, weekdays, mon-fri or tue,sat; for once, tomorrow or a date")] = "daily",
    when: Annotated[Goal | None, about("in place of --at: as this skill's answer turns true"), Shown("SKILL")] = None,
    cool_down: Annotated[float, about("between starts by --when", ge=0, le=10**6), Shown("MINUTES")] = 30,
) -> Scheduled:
    """Start a known goal at a set time, or when something happens. Nobody will be there to look at a preview."""
    if (at is None) == (when is None) or (when and days != "daily"):
        raise InputError("Give --at with any --days, or else --when. A predicate can ask weekday() itself.")
    if not knows(context, goal := check_goal(goal)):
        raise InputError(f'No skill is known by that goal. Teach it first: robot-agent teach "{goal}"')
    if when:
        number, message = schedules.add_trigger(context.database, goal, _predicate(context, when), cool_down)
    else:
        number, message = schedules.add(context.database, goal, at or "", days)
    return {"status": "done", "number": number, "message": message}


@operation("schedule remove", route="DELETE /schedules/{number}")
def remove_schedule(context: Context, number: Number) -> Answer:
    """Remove a schedule."""
    stored.remove(context.database, _existing(context, number).number)
    return done(f"Removed schedule {number}.")


@operation("schedule change", route="POST /schedules/{number}")
def change_schedule(
    context: Context,
    number: Number,
    *,
    goal: Goal | None = None,
    at: Annotated[Name | None, Shown("09:30")] = None,
    days: Name | None = None,
    cool_down: Annotated[float | None, about("of a trigger", ge=0, le=10**6), Shown("MINUTES")] = None,
    suspended: Annotated[bool | None, about("while it is, it starts nothing"), Shown("yes|no")] = None,
) -> Answer:
    """Change or suspend a schedule. What is left out stays."""
    new = _existing(context, number)
    if goal and not knows(context, goal := check_goal(goal)):
        raise InputError("No skill is known by that goal. Teach it first.")
    if new.predicate and (at or days):
        raise InputError("A trigger has no time or days.")
    if not new.predicate:  # planned anew, so that a start from before now is not made up for
        timed = schedules.planned(new.goal, at or new.at, days or new.days) if at or days else new
        new = new._replace(at=timed.at, days=timed.days, last_s=time.time())
    given: dict[str, Any] = {"goal": goal, "cool_down_min": cool_down, "suspended": suspended}
    new = new._replace(**{name: value for name, value in given.items() if value is not None})
    schedules.put(context.database, new)
    return done("It is suspended." if new.suspended else f"It will start {schedules.schedule_words(new)}.")


def _existing(context: Context, number: int) -> stored.Schedule:
    if found := [each for each in stored.load(context.database) if each.number == number]:
        return found[0]
    raise InputError(f"There is no schedule {number}. See `robot-agent schedule`.")


def follow_renaming(context: Context, old: str, new: str, before: Situation) -> None:
    """Each goal is reworded so that it starts the same skill on the same room. The skills must not be renamed yet."""
    after = before.model_copy(update={"rooms": {new if k == old else k: room for k, room in before.rooms.items()}})

    def reworded(words: str) -> str:
        if program := context.library.program_for(words, before):
            wanted = program.name, {name: renamed(value, old, new) for name, value in program.arguments.items()}
            for goal in _rewordings(words, old, new):
                if (found := context.library.program_for(goal, after)) and (found.name, found.arguments) == wanted:
                    return goal
        return words

    for schedule in stored.load(context.database):
        goal, predicate = reworded(schedule.goal), schedule.predicate and reworded(schedule.predicate)
        stored.put(context.database, schedule._replace(goal=goal, predicate=predicate))


def _predicate(context: Context, words: str) -> str:
    rehearsal = stored_rehearsal(context.library)
    if not (program := context.library.program_for(words := check_goal(words), rehearsal.today)):
        raise InputError(f"There is no skill called {words[:100]!r}. Add one with `robot-agent skills import`.")
    try:
        check_predicate(program, rehearsal)
    except SkillError as error:
        raise InputError(f"{program.name} can't be a trigger. {error}") from None
    return words


def _rewordings(goal: str, old: str, new: str) -> Iterator[str]:
    """With each choice of its mentions replaced, none first, since one may be part of a longer name."""
    pattern = r"\W*".join(map(re.escape, key(old).split()))
    parts = re.split(rf"(?<!\w)({pattern})(?!\w)", goal, maxsplit=MAX_MENTIONS, flags=re.IGNORECASE)
    return map("".join, itertools.product(*((part, new) if k % 2 else (part,) for k, part in enumerate(parts))))
