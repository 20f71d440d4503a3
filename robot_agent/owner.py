"""The person who gave the goal, as the layers below a way in see them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from robot_agent.errors import InputError
from robot_agent.names import words
from robot_agent.reports import SkillReport

MAX_GOAL_CHARS = 1000


@dataclass(frozen=True)
class Owner:
    """How a way in follows an operation, answers it and cancels it.

    `review` is given a preview or a question. It returns yes, no, or words; None means that nobody is there.
    """

    progress: Callable[[str], None] = lambda _: None
    tell: Callable[[str], None] = lambda _: None
    review: Callable[[SkillReport], bool | str | None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    shutting_down: threading.Event = field(default_factory=threading.Event)  # the cancel is not the owner's wish
    present: bool = False  # at a terminal, so a preview can be put to them


def check_goal(goal: str) -> str:
    if len(goal) > MAX_GOAL_CHARS or not words(goal):
        raise InputError(f'Give a goal of up to {MAX_GOAL_CHARS:,} characters, such as "clean the house".')
    return " ".join("".join(c if c.isprintable() else " " for c in goal).split())
