"""Draws a goal together with its code, from the rules in wording/.

A rule's lines read `WEIGHT* WORDING => CODE`, and the weight is optional. With no code, the wording stands for it.

    (a|b|)          one of these
    <rule>          drawn once for the line; <rule2> is another draw. If the wording leaves it out, its code is empty
    <rule>[[x]]     with x in place of the rule's _. If x has do(y) in it, the rule's code for y goes there instead
    a;b  if c:«a»   lines of code, and a block
"""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from robot_agent.names import NUMBER_WORDS

NAME_RULES = ("r", "hue", "nowhere", "furniture", "item", "pet", "routine")
_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"<([a-z_]+\d?)>(?!\[\[)")
_APPLIED = re.compile(r"<([a-z_]+\d?)>\[\[(.*?)\]\]")
_HOLE = re.compile(r"(?<!\w)_(?!\w)")
_WORDS = {number: word for word, number in NUMBER_WORDS.items()}
_NUMBERS: dict[str, tuple[Sequence[int], Callable[[int], float]]] = {
    "count": ((2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6), int),
    "minutes": ((*range(2, 21), *range(5, 61, 5), 5, 10, 10, 15, 20, 90), int),
    "percent": ((*range(10, 96, 5), *range(20, 81, 10), 33, 42, 68), int),
    "share": ((*range(10, 96, 5), *range(20, 81, 10)), lambda n: n / 100),
    "days": ((*range(2, 11), *range(2, 8), 12, 14), int),
    "area": ((*range(5, 21), 10, 10, 12, 15, 25, 30, 40), int),
    "am": (range(5, 12), int),
    "pm": ((*range(1, 12), *range(6, 11)), lambda n: n + 12),
    "clock": (range(6, 24), int),
    "early": (range(5, 10), int),
    "late": (range(19, 24), int),
    "morning": (range(7, 12), int),
    "afternoon": (range(1, 7), lambda n: n + 12),
    "evening": (range(6, 12), lambda n: n + 12),
}


class Drawn(NamedTuple):
    """Words, with the code that they mean."""

    text: str
    code: str


@cache
def rules() -> dict[str, list[tuple[float, str, str]]]:
    found: dict[str, list[tuple[float, str, str]]] = {}
    for file in sorted(Path(__file__).with_name("wording").glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if re.fullmatch(r"\w+:", line):
                current = found[line[:-1]] = []
            elif parts := re.fullmatch(r"  (?:([\d.]+)\* )?(.*?)(?: => (.*))?", line):
                current.append((float(parts[1] or 1), parts[2], parts[3] or ""))
    return found


class Drawing:
    """One goal. `names` replaces the name rules' own lists, and `used` tells which names were drawn."""

    def __init__(self, rng: random.Random, names: Mapping[str, Sequence[str]] | None = None) -> None:
        self._rng, self._names, self._rules = rng, names or {}, rules()
        self.used: dict[str, str] = {}  # each name's rule

    def goal(self, rule: str = "goal", more_rules: Mapping[str, Sequence[tuple[str, str]]] | None = None) -> Drawn:
        """Raises LookupError if the home has too few names for the goal that was drawn."""
        self._rules = rules() | {name: [(1, *line) for line in lines] for name, lines in (more_rules or {}).items()}
        text, code = self._draw(rule)
        return Drawn(re.sub(r" (?=[,.]|'s\b)", "", " ".join(text.split())), _laid_out(code))

    def _draw(self, rule: str) -> Drawn:
        rng = self._rng
        if rule in _NUMBERS:
            number = rng.choice(_NUMBERS[rule][0])
            spelt = _WORDS.get(number) if rule not in ("clock", "early", "late") and rng.random() < 0.4 else None
            return Drawn(spelt or str(number), f"{_NUMBERS[rule][1](number):g}")
        if rule == "fraction":
            return Drawn(*[f"0.{rng.choice((2, 25, 3, 4, 5, 5, 6, 7, 75, 8))}"] * 2)
        if rule in NAME_RULES:
            return self._name(rule)
        wording, code = self._line(rule)
        parts: dict[str, Drawn] = {}

        def text_of(found: re.Match[str]) -> str:
            if found[1] not in parts:
                parts[found[1]] = self._draw(found[1].rstrip("0123456789"))
            return parts[found[1]].text

        def code_of(found: re.Match[str]) -> str:
            return parts[found[1]].code if found[1] in parts else ""

        wording = _APPLIED.sub(lambda found: _HOLE.sub(lambda _: found[2], text_of(found)), wording)
        wording = _REFERENCE.sub(text_of, wording)
        # An act that only the code names has no wording of its own.
        for found in _APPLIED.finditer(code):
            if found[1].endswith("_act"):
                text_of(found)
        code = _APPLIED.sub(lambda found: _apply(code_of(found), _REFERENCE.sub(code_of, found[2])), code)
        return Drawn(wording, _REFERENCE.sub(code_of, code) if code else wording)

    def _line(self, rule: str) -> tuple[str, str]:
        lines = self._rules[rule]
        [(_, wording, code)] = self._rng.choices(lines, [line[0] for line in lines])
        while _CHOICE.search(wording):
            wording = _CHOICE.sub(lambda found: self._rng.choice(found[1].split("|")), wording)
        return wording, code

    def _name(self, rule: str) -> Drawn:
        for _ in range(30):
            name = self._rng.choice(self._names[rule]) if rule in self._names else self._line(rule)[0]
            if name not in self.used:
                self.used[name] = rule
                codes = {"routine": f"{skill_of(name)}()", "nowhere": name, "hue": repr(f"{name} room")}
                return Drawn(name, codes.get(rule, repr(name)))
        raise LookupError(rule)


def words_of(rule: str) -> list[str]:
    """Of a rule whose lines are plain lists."""
    return [word for _, wording, _ in rules()[rule] for word in wording.strip("()").split("|")]


def skill_of(routine: str) -> str:
    return routine.replace(" ", "_")


def _apply(act: str, target: str) -> str:
    if "do(" in target:
        return re.sub(r"\bdo\((.*?)\)", lambda found: _apply(act, found[1]), target)
    return _HOLE.sub(lambda _: target, act)


def _laid_out(code: str) -> str:
    depth, lines = 0, []
    for text, mark in re.findall(r"([^;«»]*)([;«»]|$)", code.replace("else:«»", "")):
        lines += ["    " * depth + text] if text else []
        depth += (mark == "«") - (mark == "»")
    return "\n".join(lines)
