"""The minutes and battery that one job may use, and how they are shared among its steps."""

import math
from collections import Counter, defaultdict

from robot_agent.belief.battery import drained_percent
from robot_agent.belief.experience import Tool
from robot_agent.budget import Budget
from robot_agent.library.quotas import plan_quotas
from robot_agent.library.sandbox import Program
from robot_agent.library.world import Doing, World
from robot_agent.steps import Event


class Allowance:
    """`spent` is about the owner's budget, and `own_limit_reached` about one that the skill set itself."""

    def __init__(self, budget: Budget, world: World, program: Program) -> None:
        self.spent = self.own_limit_reached = False
        self._world, self._program = world, program
        self._used_before = world.battery_used_percent
        self._end_min, self._battery_percent = world.minutes + budget.minutes, budget.battery_percent
        self._own_end_min = math.inf
        self._quotas: Counter[Tool] | defaultdict[Tool, int] | None = None

    @property
    def battery_used_percent(self) -> float:
        return self._world.battery_used_percent - self._used_before

    def limit_to(self, minutes: float) -> float:
        """Returns the minutes that are left."""
        self._own_end_min = min(self._own_end_min, self._world.minutes + minutes)
        return min(self._own_end_min, self._end_min) - self._world.minutes

    def minutes_left(self) -> float:
        """At the least, until the robot must head home."""
        if math.isinf(min(self._end_min, self._own_end_min, self._battery_percent)):
            return math.inf
        world, profile = self._world, self._world.experience.profile
        home_min = world.minutes_home
        spare = self._battery_percent - self.battery_used_percent - drained_percent(profile, home_min, "off")
        budget_min = min(self._end_min - world.minutes - home_min, spare / drained_percent(profile, 1, "max"))
        own_min = self._own_end_min - world.minutes - home_min
        self.spent |= budget_min <= 1e-9
        self.own_limit_reached |= own_min <= 1e-9
        return 0.0 if self.spent or self.own_limit_reached else min(budget_min, own_min)

    def passes_for(self, event: Event) -> Doing[int]:
        """Takes them from the step's quota."""
        world = self._world
        if not math.isfinite(min(self._end_min, self._battery_percent)):
            return int(event.get("passes", 1))
        if self._quotas is None:
            situation = world.situation()
            left = self._end_min - world.minutes, self._battery_percent - self.battery_used_percent

            def plan() -> Counter[Tool] | defaultdict[Tool, int]:
                minutes, percent, events = world.foresee(self._program, situation)
                if minutes <= left[0] and percent <= left[1]:
                    return defaultdict(lambda: 10**6)
                return plan_quotas(
                    [e for e in events if "power" in e and "target" in e], situation, world.like_this_goal(), *left
                )

            self._quotas = yield from world.compute(plan)
        tool = event["do"], event["target"]
        passes = min(event.get("passes", 1), self._quotas[tool])
        self._quotas[tool] -= passes
        return passes
