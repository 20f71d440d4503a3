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
