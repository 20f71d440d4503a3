"""The owner's limits. Only these commands can loosen one."""

from contextlib import closing
from pathlib import Path
from typing import Any

from robot_agent.clock import parse_span, span_words
from robot_agent.files import validate
from robot_agent.safety.limits import Limits
from robot_agent.store.database import Database


def load_limits(database: Database) -> Limits:
    stored = database.setting("limits")
    return Limits.model_validate_json(stored) if stored else Limits()


def change_limits(database: Database, **changes: object) -> Limits:
    with database.writing():
        limits = validate(Limits, load_limits(database).model_dump() | changes, "the limits")
        database.set_setting("limits", limits.model_dump_json())
    return limits


def set_limits(
    state: Path | None, speed_m_s: float | None, quiet_hours: str | None, weights: list[str]
) -> dict[str, Any]:
    with closing(Database(state)) as database:
        changes: dict[str, object] = {} if speed_m_s is None else {"speed_m_s": speed_m_s}
        if quiet_hours is not None:
            changes["quiet_hours"] = None if quiet_hours == "none" else parse_span(quiet_hours)
        if weights:
            changes["weights"] = load_limits(database).weights.model_dump() | dict(
                w.partition("=")[::2] for w in weights
            )
        limits = change_limits(database, **changes)
    quiet = span_words(limits.quiet_hours) if limits.quiet_hours else "none"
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
