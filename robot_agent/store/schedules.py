"""The stored schedules."""

from typing import NamedTuple

from robot_agent.store.database import Database


class Schedule(NamedTuple):
    """`last_s` is when it was made, or last fell due. A trigger has a predicate, and no days or time."""

    number: int
    goal: str
    days: str
    at: str
    last_s: float
    predicate: str = ""
    cool_down_min: float = 0.0
    suspended: bool = False


def load(database: Database) -> list[Schedule]:
    return [Schedule(*row) for row in database.read("SELECT * FROM schedules ORDER BY at, id")]


def in_force(database: Database) -> list[Schedule]:
    return [each for each in load(database) if not each.suspended]


def put(database: Database, schedule: Schedule) -> int:
    """With the number 0, it is a new one."""
    return database.write("INSERT OR REPLACE INTO schedules VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)", *schedule)


def remove(database: Database, number: int) -> None:
    database.write("DELETE FROM schedules WHERE id = ?", number)


def mark(database: Database, number: int, last_s: float) -> None:
    database.write("UPDATE schedules SET last_s = ? WHERE id = ?", last_s, number)
