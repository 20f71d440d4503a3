"""Finds every installed primitive, and writes the stub that skills are checked against."""

import inspect
from functools import cache
from importlib.metadata import entry_points

from robot_agent.body import RobotProfile
from robot_agent.errors import InputError
from robot_agent.primitives import records
from robot_agent.primitives.declaration import Primitive

OURS = "robot_agent"
IMPORTS = "import math  # noqa: F401\nfrom typing import Any, Literal, NamedTuple, NoReturn\n\n"


@cache
def by_package() -> dict[str, list[Primitive]]:
    """An entry point names a module of primitives, or one primitive. Ours come first, each package's by entry name."""
    found: dict[str, list[Primitive]] = {OURS: []}
    for entry in sorted(entry_points(group="robot_agent.primitives"), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
        except Exception as error:  # it is a stranger's code
            raise InputError(f"Can't load the primitives in {entry.value}: {error!r}. Mend or uninstall it.") from None
        members = [loaded] if isinstance(loaded, Primitive) else vars(loaded).values()
        for each in (member for member in members if isinstance(member, Primitive)):
            same_name = [other for others in found.values() for other in others if other.name == each.name]
            if same_name and same_name[0] is not each:
                raise InputError(f"{entry.value} declares {each.name}, which is taken. Rename or uninstall it.")
            if not (each.answer or (each.perform and each.predict)):
                raise InputError(f"{entry.value}: {each.name} needs `answers`, or both `performs` and `predicts`.")
            if not same_name:
                found.setdefault(each.function.__module__.partition(".")[0], []).append(each)
    return found


@cache
def primitives() -> dict[str, Primitive]:
    return {each.name: each for declared in by_package().values() for each in declared}


def definitions(chosen: list[Primitive]) -> str:
    types = inspect.getsource(records).partition("NamedTuple\n\n")[2]
    return "\n\n".join([types, *(each.stub for each in chosen)])


@cache
def api_source() -> str:
    return IMPORTS + definitions(list(primitives().values()))


def api_names() -> set[str]:
    return {*primitives(), "Any", "math", "NoReturn", *(name for name in vars(records) if not name.startswith("_"))}


def available(profile: RobotProfile) -> dict[str, Primitive]:
    """Those that this body can do."""
    return {name: each for name, each in primitives().items() if not each.missing_on(profile)}
