"""Goals that start by themselves, while `serve` runs."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from robot_agent.clock import DAYS, parse_days, parse_start, parse_time
from robot_agent.errors import InputError
from robot_agent.store import schedules as stored
from robot_agent.store.database import Database

MAX_SCHEDULES = 50
GRACE = timedelta(hours=1)  # a start that is missed, as the robot is busy or off, is made up for this long


def add(database: Database, goal: str, at: str, days: str) -> tuple[int, str]:
    """Returns its number, and words for the owner."""
    number = put(database, new := planned(goal, at, days))
    return number, (
        f"It will start {schedule_words(new)}, while `robot-agent serve` runs. To end that: schedule remove {number}"
    )


def planned(goal: str, at: str, days: str) -> stored.Schedule:
    """One that starts once has a date for its days."""
    date = parse_start(days, start := parse_time(at), datetime.now())
    days = date.isoformat() if date else ",".join(DAYS[day] for day in parse_days(days))
    return stored.Schedule(0, goal, days, f"{start:%H:%M}", time.time())


def schedule_words(schedule: stored.Schedule) -> str:
    if schedule.predicate:
        return "on its trigger"
    if date := parse_start(schedule.days):
        return f"at {schedule.at} on {date:%A} {date.day} {date:%B}, once"
    return f"at {schedule.at} {'every day' if schedule.days.count(',') == 6 else f'on {schedule.days}'}"


def add_trigger(database: Database, goal: str, predicate: str, cool_down_min: float) -> tuple[int, str]:
    number = put(database, stored.Schedule(0, goal, "", "", 0.0, predicate, cool_down_min))
    return number, (
        f"It will start when {predicate} turns true, at most once in {cool_down_min:g} min, while `robot-agent serve` "
        f"runs. To end that: schedule remove {number}"
    )


def put(database: Database, new: stored.Schedule) -> int:
    """In place of any that starts the same goal at the same moments."""
    with database.writing():
        for old in stored.load(database):
            if (old.goal, old.days, old.at, old.predicate) == (new.goal, new.days, new.at, new.predicate):
                stored.remove(database, old.number)
        if len(stored.load(database)) >= MAX_SCHEDULES:
            raise InputError(f"There can be {MAX_SCHEDULES} schedules. Remove one first.")
        return stored.put(database, new)


def add_daily(database: Database, goal: str, replaces: Callable[[str], bool]) -> str:
    """At this time of day, or in place of a schedule whose goal it `replaces`."""
    at, days = f"{datetime.now():%H:%M}", "daily"
    for old in (
        old for old in stored.load(database) if not (old.predicate or parse_start(old.days)) and replaces(old.goal)
    ):
        if old.goal == goal:
            return ""
        at, days = old.at, old.days
        stored.remove(database, old.number)
    return add(database, goal, at, days)[1]


def take_due(database: Database, now: datetime, by: datetime | None = None) -> str | None:
    """A goal that is due now, and fell due `by` then. It is marked first, so that it is taken only once."""
    for schedule in (schedule for schedule in stored.in_force(database) if not schedule.predicate):
        if date := parse_start(schedule.days):
            if (due := datetime.combine(date, parse_time(schedule.at))) <= min(now, by or now):
                stored.remove(database, schedule.number)
                if now - due <= GRACE:
                    return schedule.goal
            continue
        due = datetime.combine(now.date(), parse_time(schedule.at))
        due -= timedelta(days=due > now)
        waiting = now - due <= GRACE and schedule.last_s < due.timestamp() and due <= (by or now)
        if waiting and due.weekday() in parse_days(schedule.days):
            stored.put(database, schedule._replace(last_s=now.timestamp()))
            return schedule.goal
    return None
