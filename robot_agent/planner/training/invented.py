"""Made-up plug-ins, from wording/invented.api, by which the model learns to read a signature."""

import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from robot_agent.planner.training.grammar import Drawing, Drawn

RENAMED_SHARE = 0.35  # so that a goal's words alone never tell what to call
_STARTS = ("do", "run", "start", "arm", "robot", "use", "auto", "tool", "make", "set", "my", "bot")
_ENDS = ("it", "now", "up", "once", "task", "action", "step", "thing", "item", "here", "mode", "cycle")


class Invented(NamedTuple):
    """A function, with the lines of wording that call it."""

    name: str
    source: str
    lines: list[tuple[str, str]]


@cache
def families() -> list[list[Invented]]:
    found: list[list[Invented]] = []
    for block in (Path(__file__).with_name("wording") / "invented.api").read_text(encoding="utf-8").split("\n\n")[1:]:
        found.append([])
        for line in block.splitlines():
            if header := re.fullmatch(r"((\w+)\(.*\))  # (.*)", line):
                source = f"def {header[1]}:\n    {header[3]!r}\n    say({header[2]!r})\n"
                found[-1].append(Invented(header[2], source, []))
            else:
                wording, _, code = line.strip().partition(" => ")
                found[-1][-1].lines.append((wording, code))
    return found


def bystanders(rng: random.Random) -> list[str]:
    """The sources of some functions that a goal has no use for."""
    return [rng.choice(family).source for family in rng.sample(families(), rng.choice((1, 1, 2, 3)))]


def invented_goal(drawing: Drawing, rng: random.Random) -> tuple[Drawn, list[str]]:
    """With the sources of the functions to show, which have those that it needs among them."""
    family, other = rng.sample(families(), 2)
    second = rng.choice((family, family, other))
    steps = {"made_up": rng.choice(family).lines, "also_made_up": rng.choice(second).lines}
    goal, code = drawing.goal("invented_goal", steps)
    needed = [each for each in (*family, *other) if re.search(rf"\b{each.name}\(", code)]
    spare = [each for each in (*family, rng.choice(other)) if each not in needed]
    if code.startswith("decline"):
        spare = other
    count = min(max(rng.choice((1, 2, 2, 3, 3, 4)) - len(needed), 0), len(spare))
    shown = [*needed, *rng.sample(spare, count)]
    sources = [each.source for each in shown]
    for each in shown:
        if rng.random() < RENAMED_SHARE and (name := _another_name(each, rng)) not in " ".join(sources):
            code, *sources = (re.sub(rf"\b{each.name}\(", f"{name}(", text) for text in (code, *sources))
    return Drawn(goal, code), sources


def _another_name(function: Invented, rng: random.Random) -> str:
    parts, told = function.name.split("_"), re.findall(r"[a-z]{4,}", function.source.split("\n")[1].lower()) or ["it"]
    options = ([rng.choice(_STARTS), *parts], [*parts, rng.choice(_ENDS)], parts[::-1], [told[0], rng.choice(told)])
    return "_".join(rng.choice(options))
