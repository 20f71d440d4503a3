"""Finds whether a goal is a phrase that a skill is known by, with names and numbers in its slots.

This is a look-up and no planner: one word more or less, and the goal goes to the planner.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from robot_agent.names import NUMBER_WORDS, words

_PART = re.compile(r"\{(\w+\*?)\}|\(([^()]*\|[^()]*)\)|([^{(]+|.)")
_FILLERS = {"the", "my", "our", "your", "please"}
MAX_NAME_WORDS = 2
_NO_NAME = {"and", "then", "or", "if", "in", "out", "room", "rooms", "it", "me", "you", "someone", "anyone", "everyone"}
_JOINERS: tuple[list[str], ...] = (["and", "then"], ["and"], ["then"], [])


@dataclass(frozen=True)
class Vocabulary:
    """The names in this home."""

    rooms: Sequence[str] = ()
    things: Sequence[str] = ()


def plain(text: str) -> list[str]:
    return [word for word in words(text) if word not in _FILLERS]


def slots(phrase: str) -> list[str]:
    return [slot.rstrip("*") for slot, _, _ in _PART.findall(phrase) if slot]


def match(phrase: str, parameters: Mapping[str, str], goal: list[str], home: Vocabulary) -> dict[str, object] | None:
    """The arguments that make the phrase read as the goal, which comes from `plain`."""
    parts = _PART.findall(phrase)
    # Each way of reading the parts so far, by the number of words that it has used.
    readings: dict[int, dict[str, object]] = {0: {}}
    for slot, choice, text in parts:
        longer: dict[int, dict[str, object]] = {}
        for at, arguments in readings.items():
            if slot:
                name = slot.rstrip("*")
                others = _any_name(goal, at, home) if name != slot else ()
                for end, value in (*_values(parameters.get(name, ""), goal, at, home), *others):
                    if arguments.get(name, value) == value:
                        longer.setdefault(end, {**arguments, name: value})
                continue
            for option in map(plain, choice.split("|") if choice else [text]):
                if goal[at : at + len(option)] == option:
                    longer.setdefault(at + len(option), arguments)
        if not (readings := longer):
            return None
    return readings.get(len(goal))


def _values(annotation: str, goal: list[str], at: int, home: Vocabulary) -> Iterator[tuple[int, object]]:
    word = goal[at] if at < len(goal) else ""
    if annotation in ("int", "float"):
        if re.fullmatch(r"\d{1,9}", word, re.ASCII):
            yield at + 1, int(word)
        elif word in NUMBER_WORDS:
            unit = NUMBER_WORDS.get("".join(goal[at + 1 : at + 2]), 0)
            compound = NUMBER_WORDS[word] >= 20 and 0 < unit < 10
            yield at + 1 + compound, NUMBER_WORDS[word] + unit * compound
        elif annotation == "float" and re.fullmatch(r"\d{1,9}\.\d+", word, re.ASCII):
            yield at + 1, float(word)
    elif annotation == "Power":
        if word in ("quiet", "normal", "max"):
            yield at + 1, word
    elif annotation.startswith("list["):
        names: list[str] = []
        starts = [at]
        while found := next((hit for start in starts for hit in _names(annotation, goal, start, home)), None):
            at, names = found[0], [*names, found[1]]
            yield at, names
            starts = [at + len(joiner) for joiner in _JOINERS if goal[at : at + len(joiner)] == joiner]
    else:
        yield from _names(annotation, goal, at, home)


def _any_name(goal: list[str], at: int, home: Vocabulary) -> list[tuple[int, object]]:
    """For a slot with a star: the goal's last few words, unless they look like more than a name."""
    rest, rooms = goal[at:], {word for room in home.rooms for word in plain(room)}
    rest = rest[rest[:1] in (["a"], ["an"], ["any"]) :]
    fits = 0 < len(rest) <= MAX_NAME_WORDS and not (_NO_NAME | rooms) & set(rest)
    return [(len(goal), " ".join(rest))] if fits else []


def _names(annotation: str, goal: list[str], at: int, home: Vocabulary) -> Iterator[tuple[int, str]]:
    """Longest first."""
    known = [*home.rooms] if "RoomName" in annotation else [*home.rooms, *home.things]
    # Numbered rooms can be asked for before the home has been mapped.
    if goal[at : at + 1] == ["room"] and "".join(goal[at + 1 : at + 2]).isdecimal():
        known.append(f"room {goal[at + 1]}")
    for name in sorted(known, key=len, reverse=True):
        if (spelled := plain(name)) and goal[at : at + len(spelled)] == spelled:
            yield at + len(spelled), name
