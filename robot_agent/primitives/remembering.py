"""Primitives that keep plain values between runs."""

# mypy: disable-error-code="empty-body, misc"
import ast
from collections.abc import Generator, Mapping
from typing import Any

from robot_agent.belief.forecast import Forecast
from robot_agent.errors import SkillError
from robot_agent.primitives import primitive

MAX_NOTES = 1000
MAX_KEY_CHARS, MAX_VALUE_CHARS = 200, 10_000
MAX_NESTING = 20


@primitive(silent=True)
def remember(key: str, value: Any) -> None:
    """Keep a number, text, list, tuple or dict for later runs of any skill. None forgets it."""


@remember.performs
def _remember(robot: Any, key: str, value: Any) -> Generator[Any, None, None]:
    yield from robot.keep_note(key, _literal(key, value, robot.notes))


@remember.predicts
def _predict(home: Forecast, key: str, value: Any) -> None:
    home.notes[key] = home.remembered[key] = _literal(key, value, home.notes)


def _recalled(notes: Mapping[str, str | None], key: str, default: Any) -> Any:
    return default if (literal := notes.get(key)) is None else ast.literal_eval(literal)


@primitive(
    silent=True,
    perform=lambda robot, key, default: _recalled(robot.notes, key, default),
    predict=lambda home, key, default: _recalled(home.notes, key, default),
)
def recall(key: str, default: Any = None) -> Any:
    """What was remembered under that key, or the default."""


def _literal(key: str, value: Any, notes: Mapping[str, str | None]) -> str | None:
    if value is None:
        return None
    if len(key) > MAX_KEY_CHARS or not key.isprintable():
        raise SkillError(f"remember() takes a key of at most {MAX_KEY_CHARS} printable characters.")
    if notes.get(key) is None and sum(each is not None for each in notes.values()) >= MAX_NOTES:
        raise SkillError(f"{MAX_NOTES:,} things are remembered already. See `robot-agent notes`.")
    if len(literal := repr(_plain(value, MAX_NESTING))) > MAX_VALUE_CHARS:
        raise SkillError(f"remember() takes a value of at most {MAX_VALUE_CHARS:,} characters.")
    return literal


def _plain(value: Any, depth: int) -> Any:
    """A record becomes a tuple."""
    if not depth:
        raise SkillError(f"remember() takes a value that nests at most {MAX_NESTING} deep.")
    if isinstance(value, dict):
        return {_plain(key, depth - 1): _plain(each, depth - 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_plain(each, depth - 1) for each in value)
    if isinstance(value, str | None) or (isinstance(value, int | float) and abs(value) < 1e300):
        return value
    raise SkillError("remember() takes only finite numbers, text, lists, tuples and dicts.")
