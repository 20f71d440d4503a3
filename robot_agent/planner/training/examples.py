"""Goals with their skills, each in a home of its own and verified by rehearsal there."""

import json
import random
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.geometry import Array
from robot_agent.library.builtin import built_in
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.retrieval import embedder
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import parse_skills
from robot_agent.names import says, words
from robot_agent.planner.intents import Intent, split_intents
from robot_agent.planner.onboard.signatures import nearness, signature_line
from robot_agent.planner.onboard.slots import Slots, TooLongError, decode, encode, mask
from robot_agent.planner.training.grammar import Drawing, skill_of, words_of
from robot_agent.planner.training.invented import bystanders, invented_goal
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.trace import Trace, rehearse
from robot_agent.situation import MOVING, RoomState, Situation

MAX_GOAL_WORDS = 36
ABSENT_SHARE = 0.06  # of things, which the model must then spell
TYPO_SHARE = 0.1  # of goals
INVENTED_SHARE, BYSTANDER_SHARE = 0.24, 0.03  # of goals: they need a plug-in, or are shown one that they don't need
KNOWN_SHARE = 0.5  # of the things that a wording names by itself
_THING = re.compile(r"(?:find|go|spot|follow|avoid|keep_away|allow|where)\('(.*?)'")
_THINGS = [*words_of("furniture"), *words_of("item"), "table", "door", "chair", "window", "mug", "bottle", "sink"]
_FURTHER_ROOMS = ("north wing", "south wing", "east wing", "west wing")


@dataclass(frozen=True)
class Example:
    """A goal with its right program, as the model sees them."""

    slots: Slots
    written: str  # the code as the model is to write it
    home: Situation
    functions: Sequence[str] = ()  # the sources of those that it is shown

    def intents(self, written: str) -> tuple[Intent, ...] | None:
        try:
            return split_intents(decode(written, self.slots))[0]
        except SkillError:
            return None

    def rehearse(self, written: str, sandbox: Sandbox, situation: Situation | None = None) -> Trace:
        """A stand-in for each of the owner's skills says its name."""
        calls = [name for name in self.slots.names.values() if name.endswith(")")]
        names = sorted({call.partition("(")[0] for call in calls})
        stand_ins = "".join([*(f"def {name}():\n    say({name!r})\n" for name in names), *self.functions])
        try:
            intents, job = split_intents(decode(written, self.slots))
            lines = [*(each.arguments["condition"] for each in intents if each.name == "trigger"), job, "pass"]
            body = textwrap.indent("\n".join(lines), "    ")
            skills = parse_skills(f"def example():\n{body}\n{stand_ins}")
        except SkillError as error:
            return Trace("failed", str(error), error)
        program = Program((*skills, *(built_in()[name] for name in sorted(skills[0].uses & built_in().keys()))), {})
        return rehearse(program, situation or self.home, sandbox, Experience())


def generate(seed: int, sandbox: Sandbox) -> Iterator[Example]:
    """Without end, and with no goal twice."""
    rng, seen, verified = random.Random(seed), set(), {}
    while True:
        drawing = Drawing(rng)
        try:
            example = _draw(drawing, rng)
        except (LookupError, TooLongError):
            continue
        if (shown := (example.slots.text, *example.slots.api)) in seen:
            continue
        seen.add(shown)
        if example.written not in verified:
            error = example.rehearse(example.written, sandbox).error
            verified[example.written] = error is None or (
                isinstance(error, UnknownRoomError) and drawing.used.get(error.name) == "nowhere"
            )
        if verified[example.written]:
            yield example


def _draw(drawing: Drawing, rng: random.Random) -> Example:
    if rng.random() < INVENTED_SHARE:
        (goal, code), functions = invented_goal(drawing, rng)
    else:
        goal, code = drawing.goal()
        # A plug-in that is drawn at random might be able to do what is declined.
        functions = bystanders(rng) if rng.random() < BYSTANDER_SHARE and "'unable'" not in code else []
    if len(goal.split()) > MAX_GOAL_WORDS:
        raise TooLongError
    home, copied = _home_for(goal, code, drawing.used, rng), re.findall(r"'(.*?)'", code)
    routines = [name for name, rule in drawing.used.items() if rule == "routine"]
    return example_of(_roughened(goal, [*drawing.used, *copied], rng), code, home, routines, functions)


def example_of(
    goal: str, code: str, home: Situation, routines: Sequence[str] = (), functions: Sequence[str] = ()
) -> Example:
    names = Vocabulary(list(home.rooms), list(dict.fromkeys([*home.objects, *MOVING])))
    calls = {name: f"{skill_of(name)}()" for name in routines}
    lines = [signature_line(source) for source in functions]
    slots = mask(goal, names, calls, list(nearness(goal, lines, lambda texts: np.array([*map(_embedded, texts)]))))
    return Example(slots, encode(code, slots), home, functions)


@cache
def _embedded(text: str) -> Array:
    return embedder().embed(text)


def exam() -> list[Example]:
    """Model-written goals in free wording, which are never trained on."""
    content = json.loads(Path(__file__).with_name("exam.json").read_text(encoding="utf-8"))
    home = Situation.model_validate(content["home"])
    return [example_of(goal, code, home) for goal, code in content["goals"].items()]


def _home_for(goal: str, code: str, used: dict[str, str], rng: random.Random) -> Situation:
    """It has what was drawn, and by chance what the wording itself names."""
    said = set(words(goal)) - set(words(" ".join(used)))
    firsts = [word for word in words_of("before_room") if word in said and rng.random() < KNOWN_SHARE / 2]
    firsts += [name for name, rule in used.items() if rule == "hue"]
    names = [*(name for name, rule in used.items() if rule == "r"), *(f"{w} room" for w in firsts), *_FURTHER_ROOMS]
    named = [thing for thing in _THING.findall(code) if says(goal, thing) and thing not in names]
    named += [thing for thing in _THINGS if thing in said and thing not in code]
    rooms = {
        name: RoomState(
            area=rng.randint(4, 30),
            floor=rng.choice(("hard", "carpet")),
            dirt=round(rng.random(), 2),
            days_since_clean=rng.randint(0, 12),
        )
        for name in rng.sample(names, len(names))
    }
    things = [name for name, rule in used.items() if rule in ("furniture", "item", "pet")]
    things = [thing for thing in things if rng.random() > ABSENT_SHARE * (1 + 4 * (used[thing] == "item"))]
    things += [thing for thing in named if thing not in used and rng.random() < KNOWN_SHARE]
    objects = {thing: rng.choice(names) for thing in [*things, "person"]}
    clock = datetime(2026, 1, 5) + timedelta(hours=rng.randrange(7 * 24))
    return Situation(clock=clock, battery=rng.randint(10, 100), rooms=rooms, objects=objects)


def _roughened(goal: str, names: list[str], rng: random.Random) -> str:
    """As people type: no apostrophes, no articles, or a slip of the finger."""
    if rng.random() < 0.08:
        goal = goal.replace("n't", "nt").replace("it's", "its").replace("i'm", "im").replace("you're", "ur")
    if rng.random() < 0.05:
        goal = goal.replace(" the ", " ")
    if rng.random() < 0.12:  # dictated
        goal = re.sub(r"[,;?!]|[.:](?= |$)", "", goal)
    if rng.random() < 0.05:
        goal = goal.replace(", then", " then").replace(" you ", " u ")
    words = goal.split()
    long = [k for k, word in enumerate(words) if len(word) > 4 and word.isalpha() and word not in " ".join(names)]
    if long and rng.random() < TYPO_SHARE and "say" not in words:
        word = words[k := rng.choice(long)]
        at = rng.randrange(1, len(word) - 1)
        slips = (word[at + 1 :], word[at] + word[at:], word[at + 1] + word[at] + word[at + 2 :])
        words[k] = word[:at] + rng.choice(slips)
    return " ".join(words)
