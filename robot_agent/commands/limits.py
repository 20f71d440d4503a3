"""The owner's limits. Only these commands can loosen one."""

import re
from contextlib import closing
from pathlib import Path
from typing import Any

from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.safety.limits import Limits
from robot_agent.store.database import Database


def load_limits(database: Database) -> Limits:
    rows = database.read("SELECT value FROM settings WHERE key = 'limits'")
    return Limits.model_validate_json(rows[0][0]) if rows else Limits()


def change_limits(database: Database, **changes: object) -> Limits:
    with database.writing() as db:
        limits = validate(Limits, load_limits(database).model_dump() | changes, "the limits")
        db.execute("INSERT OR REPLACE INTO settings VALUES ('limits', ?)", (limits.model_dump_json(),))
    return limits


def set_limits(
    state: Path | None, speed_m_s: float | None, quiet_hours: str | None, weights: list[str]
) -> dict[str, Any]:
    with closing(Database(state)) as database:
        changes: dict[str, object] = {} if speed_m_s is None else {"speed_m_s": speed_m_s}
        if quiet_hours is not None:
            changes["quiet_hours"] = _hours(quiet_hours)
        if weights:
            changes["weights"] = load_limits(database).weights.model_dump() | dict(
                w.partition("=")[::2] for w in weights
            )
        limits = change_limits(database, **changes)
    quiet = "{:%H:%M} to {:%H:%M}".format(*limits.quiet_hours) if limits.quiet_hours else "none"
    weighed = ", ".join(f"{name} {value:g}" for name, value in limits.weights)
    message = (
        f"Top speed: {limits.speed_m_s:g} m/s, or the robot's own if lower.\nQuiet hours: {quiet}.\nWeights: {weighed}."
    )
    return {"status": "done", **limits.model_dump(mode="json"), "message": message}


def set_emergency_stop(state: Path | None, on: bool) -> dict[str, Any]:
    with closing(Database(state)) as database:
        change_limits(database, emergency_stop=on)
    return {
        "status": "done",
        "message": "The emergency stop is on, until `resume`." if on else "The emergency stop is off.",
    }


def _hours(text: str) -> tuple[str, ...] | None:
    if text == "none":
        return None
    if not (found := re.fullmatch(r"(\d\d?)(?::(\d\d))?-(\d\d?)(?::(\d\d))?", text, re.ASCII)):
        raise InputError("Give quiet hours as 22-7 or 21:30-06:45, or as none.")
    return tuple(f"{0 if found[k] == '24' else int(found[k]):02}:{found[k + 1] or '00'}" for k in (1, 3))
