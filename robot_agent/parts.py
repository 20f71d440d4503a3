"""A robot's parts, as one. It keeps their commands from outliving the wheels', even if the agent hangs."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from robot_agent.body import Command, Part, PartOptions, RobotProfile
from robot_agent.errors import InputError
from robot_agent.plugins import plugin

WATCH_EVERY_S = 0.02
Settings = Mapping[str, Mapping[str, Any]]  # by the part's name


def with_parts(profile: RobotProfile, parts: Settings) -> RobotProfile:
    kinds: list[type[Part]] = [plugin("parts", name) for name in parts]
    actuators = tuple(actuator for kind in kinds for actuator in kind.actuators)
    sensors = tuple(sensor for kind in kinds for sensor in kind.sensors)
    for names in ([actuator.name for actuator in actuators], list(sensors)):
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two of the robot's parts declare {twice[0]!r}. Leave one out of the profile.")
    return replace(profile, extras=(*profile.extras, *parts), actuators=actuators, sensors=sensors)


class Parts:
    """With no `client` they are real, and a thread rests them when a command expires on the monotonic clock."""

    def __init__(self, parts: Settings, client: int | None = None, robot: int | None = None) -> None:
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._expires_s: float | None = None
        with ExitStack() as stack:
            self._parts: list[Part] = [
                stack.enter_context(closing(plugin("parts", name)(PartOptions(settings, client, robot))))
                for name, settings in parts.items()
            ]
            self._opened = stack.pop_all()
        if parts and client is None:
            threading.Thread(target=self._watch, name="parts", daemon=True).start()

    def sense(self) -> dict[str, Any]:
        with self._lock:
            return {name: value for part in self._parts for name, value in part.sense().items()}

    def act(self, command: Command, now_s: float) -> None:
        with self._lock:
            self._apply(command.actuators if now_s < command.expires_s else {})
            self._expires_s = command.expires_s if command.actuators else None

    def close(self) -> None:
        self._closing.set()
        with self._lock, self._opened:
            self._apply({})
            self._expires_s = None

    def _apply(self, values: Mapping[str, float]) -> None:
        for part in self._parts:
            part.act({each.name: values[each.name] for each in part.actuators if each.name in values})

    def _watch(self) -> None:
        while not self._closing.wait(WATCH_EVERY_S):
            with self._lock:
                if self._expires_s is not None and time.monotonic() >= self._expires_s:
                    self._apply({})
                    self._expires_s = None
