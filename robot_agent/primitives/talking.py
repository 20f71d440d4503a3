"""Primitives that speak to the owner, or steer the job itself."""

# mypy: disable-error-code="empty-body, misc"
import math
from typing import NoReturn

from robot_agent.errors import SkillError
from robot_agent.owner import Question
from robot_agent.primitives import primitive
from robot_agent.primitives.asking import MINUTES

MAX_OPTIONS, MAX_OPTION_CHARS = 50, 100


@primitive(words=lambda event: f'say "{event["text"][:200]}"', answer=lambda skill, text: skill.tell(text))
def say(text: str) -> None:
    """Tell the owner something."""


@primitive(answer=lambda skill, reason: skill.end("refused", reason))
def decline(reason: str) -> NoReturn:
    """The goal is impossible or unsafe for this robot."""


@primitive(answer=lambda skill, question: skill.end("unclear", question))
def ask(question: str) -> NoReturn:
    """The goal is too unclear to act on. This ends the job, and returns nothing: to get an answer, use choose."""


def _question(text: str, options: list[str] | None) -> Question:
    if len(options or ()) > MAX_OPTIONS or not all(0 < len(option) <= MAX_OPTION_CHARS for option in options or ()):
        raise SkillError(f"choose() takes at most {MAX_OPTIONS} options, of 1 to {MAX_OPTION_CHARS} characters.")
    return Question(text, tuple(options or ()))


@primitive(
    words=lambda event: f'ask "{event["text"][:200]}"',
    event_keys={"question": "text"},
    ranges=MINUTES,
    stays=None,
    perform=lambda robot, text, options, minutes: robot.choose(_question(text, options), minutes),
    predict=lambda home, text, options, minutes: home.answer_to(_question(text, options), minutes),
)
def choose(question: str, options: list[str] | None = None, minutes: float = 10) -> str | None:
    """Ask the owner, and wait. Returns the answer, which is one of any options, or None if none comes in time."""


@primitive(
    words="slow to {speed_m_s:g} m/s",
    ranges={"speed_m_s": (0.05, math.inf)},
    in_every_prompt=False,
    answer=lambda skill, speed_m_s: skill.limit_speed(speed_m_s),
)
def slow(speed_m_s: float) -> None:
    """Drive no faster than this for the rest of the job. It can't raise a limit."""
