"""The minutes and battery that one job may use, and how they are shared among its steps."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from robot_agent.belief.battery import drained_percent
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.motion.actions import Result
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.planner.budget import Budget
from robot_agent.planner.experience import Experience, Tool
from robot_agent.planner.quotas import plan_quotas
from robot_agent.planner.rehearsal import rehearse

RETURN_M_PER_MIN = 12.0
DOCKING_MIN = 0.3
OUT_OF_BUDGET = Result(False, "no time or battery left in the budget", "budget")


class Allowance:
    def __init__(self, budget: Budget, pilot: Pilot, program: Program, sandbox: Sandbox) -> None:
        self.spent = False
        self.own_limit_reached = False
        self._pilot, self._program, self._sandbox = pilot, program, sandbox
        self._drained_before = pilot.belief.battery.drained_percent
        self._end_min, self._battery_percent = self._now_min + budget.minutes, budget.battery_percent
        self._own_end_min = math.inf  # the limit that the skill set itself
        self._quotas: Counter[Tool] | defaultdict[Tool, int] | None = None

    @property
    def battery_used_percent(self) -> float:
        return self._pilot.belief.battery.drained_percent - self._drained_before

    def limit_to(self, minutes: float) -> float:
        """Returns the minutes that are left."""
        self._own_end_min = min(self._own_end_min, self._now_min + minutes)
        return min(self._own_end_min, self._end_min) - self._now_min

    def time_to_go_home(self) -> bool:
        pilot = self._pilot
        return_min = 0.0 if pilot.percept.docked else DOCKING_MIN + pilot.belief.battery.home_m / RETURN_M_PER_MIN
        needed = self.battery_used_percent + drained_percent(pilot.profile, return_min, "off")
        self.spent |= self._now_min + return_min >= self._end_min or needed >= self._battery_percent
        self.own_limit_reached |= self._now_min + return_min >= self._own_end_min
        return self.spent or self.own_limit_reached

    def passes_for(self, event: dict[str, Any], experience: Callable[[], Experience]) -> Behaviour[int]:
        """Takes them from the step's quota."""
        if not math.isfinite(min(self._end_min, self._battery_percent)):
            return int(event.get("passes", 1))
        if self._quotas is None:
            situation = self._pilot.belief.situation()
            left = self._end_min - self._now_min, self._battery_percent - self.battery_used_percent

            def plan() -> Counter[Tool] | defaultdict[Tool, int]:
                known = experience()
                trace = rehearse(self._program, situation, self._sandbox, known)
                if trace.minutes <= left[0] and trace.battery_percent <= left[1]:
                    return defaultdict(lambda: 10**6)
                return plan_quotas([e for e in trace.events if "power" in e], situation, known, *left)

            self._quotas = yield from self._pilot.wait_for(plan)
        tool = event["do"], event["target"]
        passes = min(event.get("passes", 1), self._quotas[tool])
        self._quotas[tool] -= passes
        return passes

    @property
    def _now_min(self) -> float:
        return self._pilot.percept.time_s / 60
