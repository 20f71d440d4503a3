"""Steps that keep succeeding become a skill, and goals that keep following each other become a routine."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from robot_agent.learning.episodes import CAUSE_WORDS, Episode
from robot_agent.learning.replay import sittings
from robot_agent.library.builtin import built_in
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import docstring
from robot_agent.names import words
from robot_agent.planner.drafts import skill_name
from robot_agent.steps import Step

MIN_EPISODES = 5
MIN_SUCCESS = 0.7
MAX_PARTS = 6
_FIXED = ("clean_rooms",)  # of the built-in skills, those whose steps the owner chose


class Distilled(NamedTuple):
    """A skill or routine made from repeated episodes."""

    kind: Literal["skill", "routine"]
    name: str
    source: str
    evidence: list[int]


def distil(past: Sequence[Episode], library: Library) -> Iterator[Distilled]:
    """Only what the latest episode adds to."""
    sound = [episode for episode in past if episode.skill and not episode.outside]
    yield from _skill(sound, library)
    yield from _routine(sittings(sound), library)


def _skill(past: list[Episode], library: Library) -> Iterator[Distilled]:
    groups: defaultdict[tuple[str, ...], list[Episode]] = defaultdict(list)
    for episode in past:
        groups[tuple(map(_call, episode.steps))].append(episode)
    calls = tuple(map(_call, past[-1].steps)) if past else ()
    group = groups[calls]
    # A skill that works out its steps must not be frozen, and one that takes no arguments is already this skill.
    chosen = all(e.arguments and (e.skill in _FIXED or e.skill not in built_in()) for e in group)
    if not (2 <= len(calls) <= MAX_PARTS and chosen and _proven([[episode] for episode in group])):
        return
    steps = group[-1].steps
    phrase = " then ".join(step.target for step in steps)
    failures = Counter(f"{s.target}: {CAUSE_WORDS[s.cause]}" for e in group for s in e.steps if s.failed)
    known = f" Known failures: {'; '.join(failures)}." if failures else ""
    body = [
        f"if not {call}:\n        say({f'Checkpoint {k} of {len(calls)} failed: {step.do} {step.target}.'!r})"
        for k, (call, step) in enumerate(zip(calls, steps, strict=True), 1)
    ]
    about = ", then ".join(f"{step.do} {step.target}" for step in steps).capitalize()
    yield from _new("skill", phrase, f"{about}.{known}", body, group, library)


def _routine(runs: list[list[Episode]], library: Library) -> Iterator[Distilled]:
    def calls(run: list[Episode]) -> list[str]:
        return [Program((skill,), e.arguments).call if (skill := library.get(e.skill)) else "" for e in run]

    if not (runs and 2 <= len(runs[-1]) <= MAX_PARTS and all(last := calls(runs[-1])) and len(set(last)) > 1):
        return
    same = [run for run in runs if len(run) == len(last) and calls(run) == last]
    if _proven(same):
        phrase = " then ".join(episode.goal for episode in runs[-1])
        about = ", then ".join(episode.goal.rstrip(".") for episode in runs[-1])
        yield from _new("routine", phrase, f"{about}.", last, [e for run in same for e in run], library)


def _proven(runs: list[list[Episode]]) -> bool:
    worked = sum(all(episode.outcome != "failure" for episode in run) for run in runs)
    return worked >= MIN_EPISODES and worked >= MIN_SUCCESS * len(runs)


def _call(step: Step) -> str:
    options = [f"passes={step.passes}"] * (step.passes > 1) + [f"power={step.power!r}"] * (
        step.power in ("quiet", "max")
    )
    return f"{step.do}({', '.join([repr(step.target), *options])})"


def _new(
    kind: Literal["skill", "routine"], phrase: str, about: str, body: list[str], behind: list[Episode], library: Library
) -> Iterator[Distilled]:
    name = skill_name(phrase, lambda _: False)
    if not library.get(name) and not library.history(name):
        note = docstring(about, [" ".join(words(phrase))])
        lines = "".join(f"    {line}\n" for line in body)
        source = ast.unparse(ast.parse(f"def {name}() -> None:\n    {note!r}\n{lines}")) + "\n"
        yield Distilled(kind, name, source, [episode.number for episode in behind])
