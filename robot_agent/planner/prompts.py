"""What the model is told. The fixed part comes first, so that servers can cache it. The examples are model-written."""

from collections.abc import Sequence
from functools import cache

from robot_agent.library.library import built_in
from robot_agent.library.skill import Skill
from robot_agent.planner.client import Message
from robot_agent.primitives.registry import definitions, primitives
from robot_agent.rehearsal.preview import UNCHANGING
from robot_agent.situation import Situation

_WRITER = """You program a robot vacuum. Answer each goal with a short Python program in one code block.
Use only the API below and the skills listed. Import nothing.
The program is kept and run on other days, so look up what can change: never assume today's answer.
Do all that the goal asks, in its order, and nothing more. The robot docks and recharges by itself.
To "do" a room, or just to name it, means to clean it. A mess near a thing calls for spot.
For a long goal, write a typed function with a docstring for each step that could be reused, then call them.
If you take some words to mean a room or thing of another name, add a comment like: # "the loo" means bathroom
If the goal is unsafe, or not something a vacuum can do, call decline. If it could mean several things, call ask.

Skills:
{skills}

API:
{api}"""

_EXAMPLE_HOME = "Rooms: study, den, pantry, porch, gym\nThings: piano, fern, rabbit, person"
_EXAMPLES = (
    ("Porch 4 times, then the gym, then park by the piano", 'clean("porch", passes=4)\nclean("gym")\ngo("piano")'),
    ("Water the fern", 'decline("A vacuum can\'t water plants.")'),
    ("Soil has fallen all over the floor beneath the fern. Use turbo", 'spot("fern", power="max")'),
    (
        "Two quiet passes anywhere other than the gym or where the piano stands",
        'for r in rooms():\n    if r.name not in ["gym", where("piano")]:\n'
        '        clean(r.name, passes=2, power="quiet")',
    ),
    (
        "Vacuum the biggest room and announce its name",
        "best = max(rooms(), key=lambda r: r.area)\nclean(best.name)\nsay(best.name)",
    ),
    (
        "Pantry at maximum suction before 7 am, else quietly",
        'if hour() < 7:\n    clean("pantry", power="max")\nelse:\n    clean("pantry", power="quiet")',
    ),
    (
        "Tiled rooms with under 30% dirt that have gone 2 days or more without a clean",
        'for r in rooms():\n    if r.floor == "hard" and r.dirt < 0.3 and r.days_since_clean >= 2:\n'
        "        clean(r.name)",
    ),
    ("Ram the piano until it moves", 'decline("That would do damage.")'),
    (
        "Provided the rabbit is not in the den, do the skirting there, pause 5 minutes and say hello",
        'if where("rabbit") != "den":\n    edges("den")\n    wait(5)\n    say("hello")',
    ),
    (
        "Do the three cleanest rooms, and complain about any that is shut",
        "for r in sorted(rooms(), key=lambda r: r.dirt)[:3]:\n"
        '    if not clean(r.name):\n        say(r.name + " is shut")',
    ),
    (
        "Fill your battery, get the dust by the piano, and end with the den once the porch is finished",
        'charge()\nspot("piano")\nclean("porch")\nclean("den")',
    ),
    ("Study, and the gym as well when the charge is above 70", 'clean("study")\nif battery() > 70:\n    clean("gym")'),
)

_CRITIC = """You check a robot vacuum's plan. You get the goal, and what the robot would do in several situations.
Is that what the owner asked for? Object if it drops part of the goal, adds to it, does what was ruled out,
or gives a fixed answer to something that changes. The robot docks and recharges by itself.
Answer in JSON: {"ok": true or false, "reason": "one sentence"}"""

_VERDICTS = (
    ("Porch, then park by the piano", f"Today: clean porch, then go to piano.\n{UNCHANGING}", "true", "Both are done."),
    ("Edge the gym, then the den", f"Today: do the edges of gym.\n{UNCHANGING}", "false", "The den is left out."),
    (
        "Pantry at maximum suction before 7 am, else at normal",
        "Today: clean pantry.\nOn Friday at 06:30: clean pantry on full power.",
        "true",
        "The power follows the hour.",
    ),
    ("Water the fern", f"Today: go to fern.\n{UNCHANGING}", "false", "A vacuum can't water plants."),
    (
        "Go to the rabbit's room",
        "Today: go to den.\nWith the rabbit in the gym: go to gym.",
        "true",
        "It follows the rabbit.",
    ),
)  # fmt: skip

VERDICT_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["ok", "reason"],
    "additionalProperties": False,
}


@cache
def _api() -> str:
    """The common part of the skills' stub, less its blank lines."""
    lines = definitions([each for each in primitives().values() if each.in_every_prompt]).split("\n")
    return "\n".join(filter(None, lines))


def everyday_skills() -> list[Skill]:
    """The built-in skills that are in every prompt. A small model does worse for each one more."""
    rare = {name for name, each in primitives().items() if not each.in_every_prompt or each.phrases}
    return [skill for skill in built_in().values() if not (skill.uses & rare or skill.daily)]


def _summary(skill: Skill) -> str:
    return f"{skill.signature}  # {skill.description[:200]}"


def _chat(system: str, examples: Sequence[tuple[str, str]], request: str) -> list[Message]:
    turns = [("system", system), *(t for pair in examples for t in zip(("user", "assistant"), pair, strict=True))]
    return [{"role": role, "content": content} for role, content in [*turns, ("user", request)]]


def writing(
    goal: str, today: Situation, skills: Sequence[Skill], hints: Sequence[str], last: tuple[str, str] | None
) -> list[Message]:
    """`last` is the code of the last attempt, and what was wrong with it."""
    examples = [
        (f"{_EXAMPLE_HOME}\nGoal: {text}" if k == 0 else f"Goal: {text}", f"```python\n{code}\n```")
        for k, (text, code) in enumerate(_EXAMPLES)
    ]
    lines = [
        f"Rooms: {', '.join(today.rooms)}",
        f"Things: {', '.join(dict.fromkeys([*today.objects, *today.shown])) or 'none known'}",
    ]
    lines += [f"Skill: {_summary(skill)}" for skill in skills]
    lines += [f"Known: {hint}" for hint in hints]
    if last:
        lines.append(f"This program is wrong:\n```python\n{last[0][:3000]}\n```\n{last[1]}\nWrite a better one.")
    system = _WRITER.format(api=_api(), skills="\n".join(map(_summary, everyday_skills())))
    return _chat(system, examples, "\n".join([*lines, f"Goal: {goal}"]))


def criticising(goal: str, today: Situation, sentences: Sequence[str], asked: set[str]) -> list[Message]:
    examples = [(f"Goal: {g}\n{plan}", f'{{"ok": {ok}, "reason": "{why}"}}') for g, plan, ok, why in _VERDICTS]
    rooms = [
        f"{name} ({r.area:g} m², {r.floor}, {r.dirt:.0%} dirty, cleaned {r.days_since_clean:.0f} days ago)"
        if asked & {"rooms", "room", "within"}
        else name
        for name, r in today.rooms.items()
    ]
    facts = [f"Today is {today.clock:%A, %H:%M}, with {today.battery:.0f}% battery. Rooms: {', '.join(rooms)}."]
    if "where" in asked:
        facts.append(" ".join(f"The {thing} is in the {room}." for thing, room in today.objects.items()))
    return _chat(_CRITIC, examples, "\n".join([*facts, f"Goal: {goal}", *sentences]))
