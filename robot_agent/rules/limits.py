"""The owner's limits, as stored."""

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


def new_skills_wait(database: Database) -> bool:
    return database.setting("new_skills") == "ask"


def note_real_robot(database: Database) -> None:
    """A new state folder asks before it runs new code on a real robot, unless the owner has chosen."""
    with database.writing():
        if database.setting("new_skills") == "auto":
            database.set_setting("new_skills", "ask")
