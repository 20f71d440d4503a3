"""Which language models a goal may use, and at what cost."""

import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ConfigDict, with_config

from robot_agent.budget import Budget, OverBudgetError
from robot_agent.planner.client import CancelledError, Client, Endpoint, Model, UnavailableError
from robot_agent.planner.recording import Recording
from robot_agent.reports import Status

STATUSES: dict[type, Status] = {
    UnavailableError: "unavailable",
    OverBudgetError: "over_budget",
    CancelledError: "cancelled",
}


@with_config(ConfigDict(allow_inf_nan=True))  # a budget with no limit
@dataclass(frozen=True)
class Settings:
    """The model and the budget for a goal."""

    endpoint: Endpoint | None = None
    record: Path | None = None
    replay: Path | None = None
    budget: Budget = field(default_factory=Budget)
    onboard_first: bool = False  # the endpoint gets only what the on-board planner is unsure of

    def or_else(self, others: "Settings") -> "Settings":
        """With their model and budget, where these name none."""
        mine = self if self.budget != Budget() else replace(self, budget=others.budget)
        if self.endpoint:
            return mine
        return replace(mine, endpoint=others.endpoint, onboard_first=self.onboard_first or others.onboard_first)

    def models(self, state: Path, cancelled: threading.Event) -> list[Model]:
        """In the order in which they are asked."""
        named: Model | None = Client(self.endpoint, cancelled) if self.endpoint else None
        if self.replay:
            named = Recording(self.replay, None)
        elif named and self.record:
            named = Recording(self.record, named)
        if named and not self.onboard_first:
            return [named]
        # Every command makes settings, and few need all that these import.
        from robot_agent.planner.onboard.adapter import adapters_to_ask
        from robot_agent.planner.onboard.model import OnboardModel

        return [*(OnboardModel(path, cancelled) for path in adapters_to_ask(state)), *filter(None, [named])]
