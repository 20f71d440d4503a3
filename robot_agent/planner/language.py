"""Tells whether the English word lists can be trusted with a goal."""

from collections.abc import Sequence
from functools import cache

from robot_agent.names import words
from robot_agent.planner.training.grammar import rules

ENGLISH_SHARE = 0.6


def is_english(goal: str, names: Sequence[str]) -> bool:
    """Most of its words, the home's names aside, are in the training data. Detectors fail on so few words."""
    said = [word for word in words(goal) if word.isalpha() and word not in words(" ".join(names))]
    return sum(word in _english() for word in said) >= ENGLISH_SHARE * len(said)


@cache
def _english() -> set[str]:
    return set(words(" ".join(line[1] for rule, lines in rules().items() if "foreign" not in rule for line in lines)))
