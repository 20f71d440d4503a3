"""Bodies and devices register as entry points, so that a package can add one without a fork."""

from importlib.metadata import entry_points
from typing import Any

from robot_agent.errors import InputError


def plugin_names(kind: str) -> list[str]:
    return sorted(entry_points(group=f"robot_agent.{kind}").names)


def plugin(kind: str, name: str) -> Any:
    found = entry_points(group=f"robot_agent.{kind}")
    if name not in found.names:
        raise InputError(
            f"{name[:60]!r} is not among the known {kind}: {', '.join(sorted(found.names)) or 'none is installed'}."
        )
    return found[name].load()
