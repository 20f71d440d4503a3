"""What every behaviour shares. A behaviour is a generator that yields one wish a tick."""

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.home import Belief
from robot_agent.body import Percept, RobotProfile
from robot_agent.geometry import Array, Point, length_m
from robot_agent.motion.floor import CLIFF_MARGIN_M, Floor, Survey
from robot_agent.motion.route import route
from robot_agent.safety import zones
from robot_agent.safety.records import Wish

Result = TypeVar("Result")
Behaviour = Generator[Wish, None, Result]


class StuckError(Exception):
    """The robot needs a person. The message says why."""


class Pilot:
    def __init__(
        self, belief: Belief, percept: Percept, profile: RobotProfile, keep_out: zones.KeepOut, background: Background
    ) -> None:
        self.belief = belief
        self.percept = percept
        self.profile = profile
        self.keep_out = keep_out
        self.activity = "starting"
        self.blocked: list[Point] = []  # places that the centre failed to reach in this step
        self.setbacks: list[Point] = []  # where the robot was at each failure
        self._background = background

    def survey(self) -> Survey:
        return Survey(self.belief, self.profile, self.keep_out, self.blocked)

    def wait_for(self, work: Callable[[], Result]) -> Behaviour[Result]:
        """Stand still while slow work runs beside the tick."""
        future = self._background.submit(work)
        yield Wish()
        while not future.done():
            yield Wish()
        return future.result()

    def plan(self, planner: Callable[[Floor], Result]) -> Behaviour[Result]:
        """Run a planner on the floor as now believed, and measure the way home while at it."""
        survey, dock = self.survey(), self.belief.known.dock

        def work() -> tuple[Result, Array | None]:
            floor = survey.floor()
            return planner(floor), route(floor, floor.start, dock.xy)

        result, way_home = yield from self.wait_for(work)
        if way_home is not None:
            self.belief.battery.home_m = length_m(way_home)
        return result

    def obstacles_near(self, point: Array, reach_m: float) -> Array:
        """Rows of x, y and the extra margin that each needs: the live scan, hazards and keep-outs."""
        known = self.belief.known
        groups = [(self.belief.scan_points, 0.0), (self.keep_out.near((point[0], point[1]), reach_m), zones.MARGIN_M)]
        for marks, margin_m in ((known.hazards.cliffs, CLIFF_MARGIN_M), (known.hazards.bumps, 0.0)):
            if len(marks):
                groups.append((known.graph.locate_all(marks)[:, :2], margin_m))
        rows = np.concatenate([np.column_stack([p, np.full(len(p), margin_m)]) for p, margin_m in groups])
        return rows[np.hypot(rows[:, 0] - point[0], rows[:, 1] - point[1]) < reach_m]

    @property
    def startled(self) -> bool:
        return self.percept.bump_rad is not None or any(self.percept.cliffs)
