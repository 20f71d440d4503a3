"""What every behaviour shares. A behaviour is a generator that yields one wish a tick."""

import math
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import TypeVar

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.home import Belief
from robot_agent.body import TICK_S, Percept, RobotProfile
from robot_agent.geometry import Array, Point, length_m
from robot_agent.motion.floor import MARGINS_M, Floor, Survey
from robot_agent.motion.route import route
from robot_agent.perception.scan import within
from robot_agent.safety import zones
from robot_agent.safety.records import Wish
from robot_agent.steps import Bounds

MEASURE_HOME_EVERY_M = 5.0
Result = TypeVar("Result")
Behaviour = Generator[Wish, None, Result]


class StuckError(Exception):
    """The robot needs a person. The message says why."""

    def __init__(self, message: str, at: Point | None = None) -> None:
        super().__init__(message)
        self.at = at  # where it is trapped, if that is the trouble


class Pilot:
    """The belief, the newest percept, and the means to plan beside the tick."""

    def __init__(
        self, belief: Belief, percept: Percept, profile: RobotProfile, keep_out: zones.KeepOut, background: Background
    ) -> None:
        self.belief = belief
        self.percept = percept
        self.before_cliff = percept.odometry  # the last with every cliff sensor over floor
        self.profile = profile
        self.keep_out = keep_out
        self.has_dock = "dock" not in profile.lacks
        self.activity = "starting"
        self.bounds = Bounds()
        self.give_way_until_s = -math.inf
        self.held_s = -math.inf  # when the behaviour was last paused, by the owner or by a fault
        self.blocked: list[Point] = []  # places that the centre failed to reach in this step
        self.setbacks: list[Point] = []  # where the robot was at each failure
        self.looked: list[Array] = []  # where it has gone for a closer look in this job
        self.path: Array = np.empty((0, 2))  # the last that was followed
        self.recharges = 0  # unasked, in this job
        self.arc, self.arc_until_s = Wish(), -math.inf
        self._background = background
        self._way_home: Future[Array | None] | None = None
        self._measured_at_m = 0.0

    def take(self, percept: Percept) -> None:
        self.percept = percept
        if not any(percept.cliffs):
            self.before_cliff = percept.odometry

    def start_job(self) -> None:
        self.bounds.speed_m_s, self.recharges, self.arc_until_s = math.inf, 0, -math.inf
        self.blocked.clear()
        self.setbacks.clear()
        self.looked.clear()
        self.belief.start_trail()
        self._way_home, self._measured_at_m = None, 0.0

    def battery_low(self) -> bool:
        return self.belief.battery.low

    @property
    def least_turn_rad(self) -> float:
        """A heading can't be hit more closely than this, by wheels that have a dead band."""
        return 0.6 * TICK_S * self.belief.calibrator.wheels.slowest_rad_s(self.profile)

    def settle(self) -> Behaviour[None]:
        """Stand still until the readings have caught up with the commands."""
        return self.pause(self.belief.calibrator.wheels.delay_s)

    def survey(self) -> Survey:
        return Survey(
            self.belief, self.profile, self.keep_out, self.blocked, self.percept.time_s < self.give_way_until_s
        )

    def wait_for(self, work: Callable[[], Result]) -> Behaviour[Result]:
        """Stand still while slow work runs beside the tick, or keep to an arc that the skill is about to go on with."""
        future = self._background.submit(work)
        while True:
            yield self.arc if self.percept.time_s < self.arc_until_s else Wish()
            if future.done():
                return future.result()

    def pause(self, seconds: float) -> Behaviour[None]:
        until_s = self.percept.time_s + seconds
        while self.percept.time_s < until_s:
            yield Wish()

    def plan(self, planner: Callable[[Floor], Result]) -> Behaviour[Result]:
        """Run a planner on the floor as now believed."""
        survey = self.survey()
        return (yield from self.wait_for(lambda: planner(survey.floor())))

    def measure_way_home(self) -> None:
        """Every few metres, in the background."""
        belief = self.belief
        if self._way_home and self._way_home.done():
            if (way := self._way_home.result()) is not None:
                belief.battery.home_m = length_m(way) + belief.driven_m - self._measured_at_m
            self._way_home = None
        elif not self._way_home and belief.driven_m > self._measured_at_m + MEASURE_HOME_EVERY_M:
            survey, here, dock = self.survey(), belief.pose.xy, belief.floor_map.dock.xy
            self._measured_at_m = belief.driven_m
            self._way_home = self._background.attempt(
                "measuring the way home", lambda: route(survey.floor(), here, dock)
            )

    def obstacles_near(self, point: Array, reach_m: float, scan_margin_m: float = 0.0) -> Array:
        """Rows of x, y and the extra margin that each needs: the live scan, hazards and keep-outs."""
        x, y = point.tolist()
        groups = [(self.belief.scan_points, scan_margin_m), (self.keep_out.near((x, y), reach_m), zones.MARGIN_M)]
        groups += zip(self.belief.around[:4], MARGINS_M, strict=False)
        rows = [np.empty((0, 3))]
        for points, margin_m in groups:
            if len(points) and len(near := within(points, x, y, reach_m)):
                rows.append(np.full((len(near), 3), margin_m))
                rows[-1][:, :2] = near
        return np.concatenate(rows)

    @property
    def startled(self) -> bool:
        return self.percept.bump_rad is not None or any(self.percept.cliffs)
