"""What one goal may cost. Code enforces it; the model is never asked to."""

import math
from dataclasses import dataclass, replace

from robot_agent.errors import InputError
from robot_agent.reports import Cost

CHARS_PER_TOKEN = 3  # on the safe side for code and English
MIN_REPLY_TOKENS = 16


class OverBudgetError(Exception):
    """The next model call would cost more than is left."""


@dataclass(frozen=True)
class Budget:
    """The most that one goal may cost."""

    calls: int = 24
    tokens: int = 100_000
    money: float = math.inf
    price_in: float = 0.0  # for a million tokens, in the currency of `money`
    price_out: float = 0.0
    minutes: float = math.inf
    battery_percent: float = math.inf

    def __post_init__(self) -> None:
        if math.isfinite(self.money) and not (self.price_in or self.price_out):
            raise InputError("A money budget needs the model's prices. Add --price-in and --price-out.")


@dataclass
class Spending:
    """The model calls so far, against a budget."""

    budget: Budget
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0

    @property
    def money(self) -> float:
        return (self.tokens_in * self.budget.price_in + self.tokens_out * self.budget.price_out) / 1e6

    def allow(self, prompt_chars: int, reply_tokens: int) -> int:
        """How many of the wanted reply tokens the next call may have."""
        budget, prompt_tokens = self.budget, prompt_chars // CHARS_PER_TOKEN
        if self.calls >= budget.calls:
            raise OverBudgetError(f"The budget of {budget.calls} model calls is spent. Raise --max-calls.")
        by_tokens = budget.tokens - self.tokens_in - self.tokens_out - prompt_tokens
        if by_tokens < MIN_REPLY_TOKENS:
            raise OverBudgetError(
                f"The next call would pass the budget of {budget.tokens:,} tokens. Raise --max-tokens."
            )
        left = (budget.money - self.money) * 1e6 - prompt_tokens * budget.price_in
        by_money = left / budget.price_out if budget.price_out else math.copysign(math.inf, left)
        if by_money < MIN_REPLY_TOKENS:
            raise OverBudgetError(f"The next call would pass the money budget of {budget.money:g}. Raise --max-money.")
        return int(min(reply_tokens, by_tokens, by_money))

    def share(self, parts: int) -> Budget:
        """An equal part of what is left."""
        calls, tokens = self.budget.calls - self.calls, self.budget.tokens - self.tokens_in - self.tokens_out
        money = (self.budget.money - self.money) / parts
        return replace(self.budget, calls=calls // parts, tokens=tokens // parts, money=money)

    def add(self, other: "Spending") -> None:
        self.calls += other.calls
        self.tokens_in += other.tokens_in
        self.tokens_out += other.tokens_out

    def report(self) -> Cost:
        return {"llm_calls": self.calls, "tokens": self.tokens_in + self.tokens_out, "money": round(self.money, 6)}
