"""Goals that start by themselves, while `serve` runs."""

import re
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product

from robot_agent.belief.situation import Situation
from robot_agent.clock import DAYS, parse_days, parse_time
from robot_agent.commands.desk import Desk, Report, check_goal
from robot_agent.errors import InputError
from robot_agent.names import key
from robot_agent.store.database import Database

MAX_SCHEDULES = 50
MAX_MENTIONS = 8
GRACE = timedelta(hours=1)  # a start that is missed, as the robot is busy or off, is made up for this long


def list_schedules(desk: Desk) -> Report:
    rows = desk.library.database.read("SELECT id, goal, days, at FROM schedules ORDER BY at, id")
    schedules = [dict(zip(("number", "goal", "days", "at"), row, strict=True)) for row in rows]
    return {"status": "done", "schedules": schedules, "message": "" if rows else "Nothing is scheduled."}


def add(desk: Desk, goal: str, at: str, days: str = "daily") -> Report:
    """Nobody will be there to look at a preview, so the goal must be known already."""
    goal, when = check_goal(goal), f"{parse_time(at):%H:%M}"
    days = ",".join(DAYS[day] for day in parse_days(days))
    if not desk.known_goal(goal, desk.stage().today):
        raise InputError(f'No skill is known by that goal. Teach it first: robot-agent teach "{goal}"')
    with desk.library.database.writing() as db:
        db.execute("DELETE FROM schedules WHERE goal = ? AND days = ? AND at = ?", (goal, days, when))
        if db.execute("SELECT count(*) FROM schedules").fetchone()[0] >= MAX_SCHEDULES:
            raise InputError(f"There can be {MAX_SCHEDULES} schedules. Remove one first.")
        number = db.execute(
            "INSERT INTO schedules VALUES (NULL, ?, ?, ?, ?)", (goal, days, when, time.time())
        ).lastrowid
    told = "every day" if days.count(",") == 6 else f"on {days}"
    message = f"It will start at {when} {told}, while `robot-agent serve` runs. To end that: schedule remove {number}"
    return {"status": "done", "number": number, "message": message}


def add_daily(desk: Desk, goal: str, skill: str) -> str:
    """For "keep the house clean on 20 minutes a day". Other minutes replace the old."""
    today, at, days = desk.stage().today, f"{datetime.now():%H:%M}", "daily"
    for row in list_schedules(desk)["schedules"]:
        if (program := desk.known_goal(row["goal"], today)) and program.name == skill:
            if row["goal"] == goal:
                return ""
            at, days = row["at"], row["days"]
            remove(desk, row["number"])
    return str(add(desk, goal, at, days)["message"])


def remove(desk: Desk, number: int) -> Report:
    with desk.library.database.writing() as db:
        if not db.execute("DELETE FROM schedules WHERE id = ?", (number,)).rowcount:
            raise InputError(f"There is no schedule {number}. See `robot-agent schedule`.")
    return {"status": "done", "message": f"Removed schedule {number}."}


def rename_room(desk: Desk, old: str, new: str, before: Situation) -> None:
    """Each goal is reworded so that it starts the same skill on the same room. The skills must not be renamed yet."""
    after = before.model_copy(update={"rooms": {new if k == old else k: room for k, room in before.rooms.items()}})

    def renamed(value: object) -> object:
        return [*map(renamed, value)] if isinstance(value, list) else new if value == old else value

    for row in list_schedules(desk)["schedules"]:
        if program := desk.known_goal(row["goal"], before):
            wanted = program.name, {name: renamed(value) for name, value in program.arguments.items()}
            for goal in _rewordings(row["goal"], old, new):
                if (found := desk.known_goal(goal, after)) and (found.name, found.arguments) == wanted:
                    with desk.library.database.writing() as db:
                        db.execute("UPDATE schedules SET goal = ? WHERE id = ?", (goal, row["number"]))
                    break


def _rewordings(goal: str, old: str, new: str) -> Iterator[str]:
    """With each choice of its mentions replaced, none first, since one may be part of a longer name."""
    pattern = r"\W*".join(map(re.escape, key(old).split()))
    parts = re.split(rf"(?<!\w)({pattern})(?!\w)", goal, maxsplit=MAX_MENTIONS, flags=re.IGNORECASE)
    return map("".join, product(*((part, new) if k % 2 else (part,) for k, part in enumerate(parts))))


def take_due(database: Database, now: datetime, by: datetime | None = None) -> str | None:
    """A goal that is due now, and fell due `by` then. It is marked first, so that it is taken only once."""
    for number, goal, days, at, last_s in database.read("SELECT id, goal, days, at, last_s FROM schedules ORDER BY at"):
        due = datetime.combine(now.date(), parse_time(at))
        due -= timedelta(days=due > now)
        if due.weekday() in parse_days(days) and now - due <= GRACE and last_s < due.timestamp() and due <= (by or now):
            with database.writing() as db:
                db.execute("UPDATE schedules SET last_s = ? WHERE id = ?", (now.timestamp(), number))
            return str(goal)
    return None
