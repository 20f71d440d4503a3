"""The parts of the belief. Each module here defines one `Factor`, and is found by its being here."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import Any

from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.body import Percept, Power
from robot_agent.perception.scan import Cloud

Stored = dict[str, Any]  # JSON values and NumPy arrays, under keys that no other factor uses


@dataclass(frozen=True)
class Evidence:
    """What one tick brings."""

    percept: Percept
    cloud: Cloud | None  # a scan not seen before
    power: Power  # that the vacuum has run at since the last tick
    seconds: float


class Factor:
    """One thing that the robot keeps track of. What outlasts the run goes into the floor map, or its `extras`."""

    order = 100  # the lowest is updated first
    needs_pose = True  # it waits while the robot is lost

    def __init__(self, belief: Belief) -> None:
        self.belief = belief

    def predict(self, evidence: Evidence) -> None:
        """The transition model: what time and motion have done."""

    def observe(self, evidence: Evidence) -> None:
        """The sensor model: what the readings say."""

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        return {}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        """A map that was saved before this factor existed has none of its keys."""


@cache
def factor_types() -> list[type[Factor]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return sorted(Factor.__subclasses__(), key=lambda kind: kind.order)
