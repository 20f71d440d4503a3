"""Primitives that speak to the owner, or steer the job itself."""

# mypy: disable-error-code="empty-body, misc"
import math
from typing import NoReturn

from robot_agent.primitives import (
    primitive,
)


@primitive(words=lambda event: f'say "{event["text"][:200]}"', answer=lambda skill, text: skill.tell(text))
def say(text: str) -> None:
    """Tell the owner something."""


@primitive(answer=lambda skill, reason: skill.end("refused", reason))
def decline(reason: str) -> NoReturn:
    """The goal is impossible or unsafe for a vacuum."""


@primitive(answer=lambda skill, question: skill.end("unclear", question))
def ask(question: str) -> NoReturn:
    """The goal is too unclear to act on."""


@primitive(
    words="slow to {speed_m_s:g} m/s",
    ranges={"speed_m_s": (0.05, math.inf)},
    in_every_prompt=False,
    answer=lambda skill, speed_m_s: skill.limit_speed(speed_m_s),
)
def slow(speed_m_s: float) -> None:
    """Drive no faster than this for the rest of the job. It can't raise a limit."""
