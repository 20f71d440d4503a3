"""The owner's limits. Only these commands can loosen one."""

from contextlib import closing
from pathlib import Path
from typing import Any

from robot_agent.clock import parse_span, span_words
from robot_agent.errors import InputError
from robot_agent.runtime.stop import STOPPED, StopLatch
from robot_agent.store.database import Database
from robot_agent.store.limits import change_limits, load_limits


def set_limits(
    state: Path | None,
    speed_m_s: float | None,
    quiet_hours: str | None,
    weights: list[str],
    new_skills: str | None = None,
) -> dict[str, Any]:
    with closing(Database(state)) as database:
        changes: dict[str, object] = {} if speed_m_s is None else {"speed_m_s": speed_m_s}
        if quiet_hours is not None:
            changes["quiet_hours"] = None if quiet_hours == "none" else parse_span(quiet_hours)
        if weights:
            changes["weights"] = load_limits(database).weights.model_dump() | dict(
                w.partition("=")[::2] for w in weights
            )
        limits = change_limits(database, **changes) if changes else load_limits(database)
        if new_skills:
            database.set_setting("new_skills", new_skills)
        waits = new_skills_wait(database)
    quiet = span_words(limits.quiet_hours) if limits.quiet_hours else "none"
    weighed = ", ".join(f"{name} {value:g}" for name, value in limits.weights)
    lines = [
        f"Top speed: {limits.speed_m_s:g} m/s, or the robot's own if lower.",
        f"Quiet hours: {quiet}.",
        f"Weights: {weighed}.",
        f"A newly written skill {'waits for your yes' if waits else 'runs at once'}.",
        *[STOPPED] * limits.emergency_stop,
    ]
    facts = limits.model_dump(mode="json") | {"new_skills": "ask" if waits else "run"}
    return {"status": "done", **facts, "message": "\n".join(lines)}


def new_skills_wait(database: Database) -> bool:
    return database.setting("new_skills") == "ask"


def note_real_robot(database: Database) -> None:
    """A new state folder asks before it runs new code on a real robot, unless the owner has chosen."""
    with database.writing():
        if database.setting("new_skills") == "auto":
            database.set_setting("new_skills", "ask")


def stop_without_service(state: Path | None, order: str) -> dict[str, Any]:
    """A `run`, or ROS with no console, follows the stored latch."""
    with closing(Database(state)) as database:
        latch = StopLatch(database)
        if order in ("stop", "resume"):
            latch.set(order == "stop")
        elif not (order == "status" and latch.on):
            raise InputError(
                f"Nothing is serving this state folder, and the emergency stop is {'on' if latch.on else 'off'}. "
                "Start `robot-agent serve`, or stop a run with Ctrl-C."
            )
    if latch.on:
        return {"status": "done", "state": "stopped", "message": "The emergency stop is on, until `resume`."}
    return {"status": "done", "message": "The emergency stop is off."}
