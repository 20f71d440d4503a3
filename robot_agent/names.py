"""The names that owners give to rooms and things."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

from robot_agent.errors import InputError

MAX_NAME_CHARS = 60
ARTICLES = {"the", "my", "our"}
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|[^\W\d_]+(?:'[^\W\d_]+)?|[<>%]|!?=")
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} eighteen nineteen".split(), 1)} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}


def words(text: str) -> list[str]:
    """Lower-case words, numbers and signs that carry meaning, without punctuation."""
    return _WORD.findall(text.casefold().replace("\u2019", "'"))


def says(text: str, phrase: str) -> bool:
    """Whether the text has the phrase, as whole words."""
    return f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not words(name) or len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise InputError(f"A name needs 1 to {MAX_NAME_CHARS} printable characters, with a letter or a digit.")
    return name


def check_unused(name: str, taken: list[str], own_number: str = "") -> None:
    numbered = key(name).removeprefix("room ").isdecimal() and key(name) != own_number
    if numbered or key(name) in map(key, taken):
        raise InputError(f"The name {name!r} is taken, or is kept for a numbered room. Choose another.")


def key(name: str) -> str:
    """Equal for two spellings of one name."""
    parts = words(name)
    return " ".join(parts[1:] if len(parts) > 1 and parts[0] in ARTICLES else parts)


def resolve(name: str, known: Iterable[str]) -> str | None:
    """The known name that is meant. Case and a small typo are forgiven; another number is not."""
    known = list(known)
    if name in known:
        return name
    wanted = key(name[: 2 * MAX_NAME_CHARS])
    digits = re.findall(r"\d+", wanted)
    by_key = {key(option): option for option in known if re.findall(r"\d+", option) == digits}
    if wanted in by_key:
        return by_key[wanted]
    close = difflib.get_close_matches(wanted, by_key, n=2, cutoff=0.88)
    return by_key[close[0]] if len(close) == 1 else None


def renamed(value: Any, old: str, new: str) -> Any:
    """A skill's argument or result, with a room's new name in place of its old one."""
    return [renamed(each, old, new) for each in value] if isinstance(value, list) else new if value == old else value
