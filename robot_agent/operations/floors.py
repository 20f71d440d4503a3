"""The stored floors."""

import json
import time
from typing import Annotated

from typing_extensions import TypedDict

from robot_agent.belief import saved
from robot_agent.names import check_name
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import NotFoundError, Number, about, operation
from robot_agent.operations.viewing import Plan, plan
from robot_agent.reports import Answer
from robot_agent.situation import Name
from robot_agent.store import maps


class FloorList(TypedDict):
    """Each with its number and name."""

    floors: list[dict[str, int | str]]


@operation(route="GET /floors")
def list_floors(context: Context) -> FloorList:
    """List the floors."""
    names, numbers = _names(context), sorted(maps.numbers(context.database))
    return {"floors": [{"number": n, "name": names.get(str(n), f"Floor {n}")} for n in numbers]}


@operation(route="GET /floors/{number}")
def show_floor(context: Context, number: Number) -> Plan:
    """A floor as it was saved."""
    return plan(saved.load(context.database, _existing(context, number)), time.time())


@operation(route="POST /floors/{number}/rename")
def rename_floor(context: Context, number: Number, name: Name) -> Answer:
    """Give a floor a name."""
    names = _names(context) | {str(_existing(context, number)): check_name(name)}
    context.database.set_setting("floors", json.dumps(names))
    return {"status": "done"}


@operation(route="POST /floors/switch")
def switch_floor(context: Context, number: Annotated[Number | None, about("None starts a new floor.")]) -> Answer:
    """For when the robot has been carried to another floor, or asks which one it is on."""
    context.service.change_floor([_existing(context, number)] if number else [], chosen=True)
    return {"status": "done"}


def _names(context: Context) -> dict[str, str]:
    return dict(json.loads(context.database.setting("floors") or "{}"))


def _existing(context: Context, number: int) -> int:
    if number not in maps.numbers(context.database):
        raise NotFoundError("There is no such floor.")
    return number
