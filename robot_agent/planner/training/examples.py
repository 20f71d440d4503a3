"""Goals with their skills, each in a home of its own and verified by rehearsal there."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import parse_skills
from robot_agent.planner.onboard.slots import Slots, TooLongError, decode, encode, mask
from robot_agent.planner.training.grammar import Drawing, skill_of
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.trace import Trace, rehearse
from robot_agent.situation import MOVING, RoomState, Situation

MAX_GOAL_WORDS = 36
ABSENT_SHARE = 0.06  # of things, which the model must then spell
TYPO_SHARE = 0.1  # of goals
_FURTHER_ROOMS = ("north wing", "south wing", "east wing", "west wing")


@dataclass(frozen=True)
class Example:
    """A goal with its right program, as the model sees them."""

    slots: Slots
    written: str  # the code as the model is to write it
    home: Situation

    def rehearse(self, written: str, sandbox: Sandbox, situation: Situation | None = None) -> Trace:
        """A stand-in for each of the owner's skills says its name."""
        calls = [name for name in self.slots.names.values() if name.endswith(")")]
        names = sorted({call.partition("(")[0] for call in calls})
        stand_ins = "".join(f"def {name}():\n    say({name!r})\n" for name in names)
        try:
            body = "".join(f"    {line}\n" for line in decode(written, self.slots).split("\n"))
            program = Program(tuple(parse_skills(f"def example():\n{body}{stand_ins}")), {})
        except SkillError as error:
            return Trace("failed", str(error), error)
        return rehearse(program, situation or self.home, sandbox, Experience())


def generate(seed: int, sandbox: Sandbox) -> Iterator[Example]:
    """Without end, and with no goal twice."""
    rng, seen, verified = random.Random(seed), set(), {}
    while True:
        drawing = Drawing(rng)
        try:
            goal, code = drawing.goal()
            home = _home_for(drawing.used, rng)
            routines = [name for name, rule in drawing.used.items() if rule == "routine"]
            example = example_of(_roughened(goal, drawing.used, rng), code, home, routines)
        except (LookupError, TooLongError):
            continue
        if example.slots.text in seen or len(goal.split()) > MAX_GOAL_WORDS:
            continue
        seen.add(example.slots.text)
        if example.written not in verified:
            error = example.rehearse(example.written, sandbox).error
            verified[example.written] = error is None or (
                isinstance(error, UnknownRoomError) and drawing.used.get(error.name) == "nowhere"
            )
        if verified[example.written]:
            yield example


def example_of(goal: str, code: str, home: Situation, routines: list[str] | None = None) -> Example:
    names = Vocabulary(list(home.rooms), list(dict.fromkeys([*home.objects, *MOVING])))
    slots = mask(goal, names, {name: f"{skill_of(name)}()" for name in routines or ()})
    return Example(slots, encode(code, slots), home)


def exam() -> list[Example]:
    """Model-written goals in free wording, which are never trained on."""
    content = json.loads(Path(__file__).with_name("exam.json").read_text(encoding="utf-8"))
    home = Situation.model_validate(content["home"])
    return [example_of(goal, code, home) for goal, code in content["goals"].items()]


def _home_for(used: dict[str, str], rng: random.Random) -> Situation:
    names = [*(name for name, rule in used.items() if rule == "r"), *_FURTHER_ROOMS]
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
    objects = {thing: rng.choice(names) for thing in [*things, "person"] if rng.random() > ABSENT_SHARE}
    clock = datetime(2026, 1, 5) + timedelta(hours=rng.randrange(7 * 24))
    return Situation(clock=clock, battery=rng.randint(10, 100), rooms=rooms, objects=objects)


def _roughened(goal: str, names: dict[str, str], rng: random.Random) -> str:
    """As people type: no apostrophes, no articles, or a slip of the finger."""
    if rng.random() < 0.08:
        goal = goal.replace("n't", "nt").replace("it's", "its").replace("i'm", "im").replace("you're", "ur")
    if rng.random() < 0.05:
        goal = goal.replace(" the ", " ")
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
