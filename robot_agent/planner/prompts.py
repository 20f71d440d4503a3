"""What the model is told. The fixed part comes first, so that servers can cache it. The examples are model-written."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from robot_agent.body import RobotProfile
from robot_agent.library.builtin import built_in
from robot_agent.library.crashes import Crash
from robot_agent.library.interpreter import ROOM_QUESTIONS
from robot_agent.library.library import Library
from robot_agent.library.skill import Skill
from robot_agent.planner import intents
from robot_agent.planner.client import Message
from robot_agent.primitives.registry import available, definitions, primitives
from robot_agent.rehearsal.preview import UNCHANGING
from robot_agent.situation import RoomState, Situation

_WRITER = """You program a {robot}. Answer each goal with a short Python program in one code block.
Use only the API below and the skills listed. Import nothing but math.
The program is kept and run on other days, so look up what can change: never assume today's answer.
Do all that the goal asks, in its order, and nothing more. The robot docks and recharges by itself.
{cleaning}For a long goal, write a typed function with a docstring for each step that could be reused, then call them.
If you take some words to mean a room or thing of another name, add a comment like: # "the loo" means bathroom
If the goal is unsafe, or nothing below can do it, call decline. If it could mean several things, call ask.
To put a question to someone while the program runs, call choose.
If the words ask for something other than a job to do now, begin with one of these.
A schedule or a trigger is followed by its job.
{intents}

Skills:
{skills}

API:
{api}"""

_CLEANING = 'To "do" a room, or just to name it, means to clean it. A mess near a thing calls for spot.\n'
_MENDER = """You mend a {robot}'s Python skill, which has crashed. Answer with the whole function in one code block.
Keep its name, its parameters and all that it is meant to do. Deal with the cause, and change nothing else.
Use only the API below and the skills shown.

API:
{api}"""
CALLS_SHOWN = 30
_EXAMPLE_HOME = "Rooms: study, den, pantry, porch, gym\nThings: piano, fern, rabbit, person"
_EXAMPLES = (
    ("Porch 4 times, then the gym, then park by the piano", 'clean("porch", passes=4)\nclean("gym")\ngo("piano")'),
    ("Water the fern", 'decline("This robot can\'t water plants.")'),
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
    ("The pantry on Mondays at half past two", 'schedule("14:30", "mon")\nclean("pantry")'),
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
    (
        "See whether anyone is on the porch, and if so send a picture and ask if you may stay",
        'if go("porch") and any(s.label == "person" for s in look()):\n    photo("The porch")\n'
        '    if choose("May I stay?", ["yes", "no"]) != "yes":\n        dock()',
    ),
    (
        "Trace a triangle in the gym with sides of 80 cm, and tell me how often you have done that",
        'go("gym")\nfor _ in range(3):\n    drive(0.8)\n    turn(120)\n'
        'remember("triangles", recall("triangles", 0) + 1)\nsay(str(recall("triangles")))',
    ),
    ("Study, and the gym as well when the charge is above 70", 'clean("study")\nif battery() > 70:\n    clean("gym")'),
)

_CRITIC = """You check a home robot's plan. You get the goal, and what the robot would do in several situations.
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
    ("Water the fern", f"Today: go to fern.\n{UNCHANGING}", "false", "Going there waters nothing."),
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


@dataclass(frozen=True)
class Offer:
    """What a model is shown of all that can be called: only what this body can do."""

    profile: RobotProfile
    api: tuple[str, ...]
    skills: tuple[Skill, ...]  # in every prompt. A small model does worse for each one more
    unable: frozenset[str]  # skills that need a part which the body lacks

    @staticmethod
    def of(library: Library, profile: RobotProfile) -> "Offer":
        index, able = library.index(), available(profile)
        own = {name for name in index if library.history(name)}
        # The owner's skill may be older than a primitive of its name, which taught skills then can't reach.
        api = tuple(name for name, each in able.items() if each.in_every_prompt and name not in own)
        lacking = [*(primitives().keys() - able.keys() - own)]
        unable = frozenset(library.callers(lacking))
        rare = {name for name, each in primitives().items() if not each.in_every_prompt or each.needs_physics}
        everyday = [s for s in built_in().values() if not (s.uses & rare or s.daily or s.name.startswith("do_"))]
        older = filter(None, map(library.get, sorted(own & primitives().keys())))
        return Offer(profile, api, (*(s for s in everyday if s.name not in unable | own), *older), unable)

    @property
    def robot(self) -> str:
        return "robot vacuum" if self.profile.has("vacuum") and not self.profile.extras else "home robot"

    @property
    def stubs(self) -> str:
        return "\n".join(filter(None, definitions([primitives()[name] for name in self.api]).split("\n")))

    def allows(self, code: str) -> bool:
        called = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
        return called & primitives().keys() <= set(self.api)


def _summary(skill: Skill) -> str:
    return f"{skill.signature}  # {skill.description[:200]}"


def _chat(system: str, examples: Sequence[tuple[str, str]], request: str) -> list[Message]:
    turns = [("system", system), *(t for pair in examples for t in zip(("user", "assistant"), pair, strict=True))]
    return [{"role": role, "content": content} for role, content in [*turns, ("user", request)]]


def writing(
    offer: Offer,
    goal: str,
    today: Situation,
    skills: Sequence[Skill],
    hints: Sequence[str],
    last: tuple[str, str] | None,
) -> list[Message]:
    """`last` is the code of the last attempt, and what was wrong with it."""
    examples = [
        (f"{_EXAMPLE_HOME}\nGoal: {text}" if k == 0 else f"Goal: {text}", f"```python\n{code}\n```")
        for k, (text, code) in enumerate(example for example in _EXAMPLES if offer.allows(example[1]))
    ]
    lines = [
        f"Rooms: {', '.join(today.rooms)}",
        f"Things: {', '.join(dict.fromkeys([*today.objects, *today.shown])) or 'none known'}",
    ]
    lines += [f"Skill: {_summary(skill)}" for skill in skills]
    lines += [f"Known: {hint}" for hint in hints]
    if last:
        lines.append(f"This program is wrong:\n```python\n{last[0][:3000]}\n```\n{last[1]}\nWrite a better one.")
    cleaning, known = _CLEANING * offer.profile.has("vacuum"), "\n".join(map(_summary, offer.skills))
    system = _WRITER.format(
        robot=offer.robot, cleaning=cleaning, api=offer.stubs, skills=known, intents=intents.stubs()
    )
    return _chat(system, examples, "\n".join([*lines, f"Goal: {goal}"]))


def repairing(
    offer: Offer, broken: Skill, others: Sequence[Skill], crash: Crash, last: tuple[str, str] | None
) -> list[Message]:
    """`others` are the taught skills that ran with it, and `last` is as for `writing`."""
    then = crash.situation
    rooms = ", ".join(name + " (shut)" * room.closed for name, room in then.rooms.items())
    things = ", ".join(f"{thing} (in the {room})" for thing, room in then.objects.items()) or "none known"
    calls = [f"{name}({arguments}) -> {repr(value)[:300]}" for name, arguments, value in crash.returned[-CALLS_SHOWN:]]
    lines = [
        f"Goal: {crash.goal}",
        f"Then: {then.clock:%A at %H:%M}, {then.battery:.0f}% battery\nRooms: {rooms}\nThings: {things}",
        *(
            f"It ran with this skill, which stays as it is:\n```python\n{other.source[:3000]}```"
            for other in others[:5]
        ),
        f"This is the skill to mend:\n```python\n{broken.source}```",
        "\n".join(["Its last calls, and what they returned:", *(calls or ["none"])]),
        f"Error: {crash.error}\n{crash.traceback}".strip(),
    ]
    if last:
        lines.append(f"This repair is wrong:\n```python\n{last[0][:3000]}\n```\n{last[1]}\nWrite a better one.")
    return _chat(_MENDER.format(robot=offer.robot, api=offer.stubs), (), "\n".join(lines))


def criticising(goal: str, today: Situation, sentences: Sequence[str], asked: set[str]) -> list[Message]:
    examples = [(f"Goal: {g}\n{plan}", f'{{"ok": {ok}, "reason": "{why}"}}') for g, plan, ok, why in _VERDICTS]

    def age(room: RoomState) -> str:
        return "never cleaned" if room.never_cleaned else f"cleaned {room.days_since_clean:.0f} days ago"

    rooms = [
        f"{name} ({r.area:g} m², {r.floor}, {r.dirt:.0%} dirty, {age(r)})" if asked & ROOM_QUESTIONS else name
        for name, r in today.rooms.items()
    ]
    facts = [f"Today is {today.clock:%A, %H:%M}, with {today.battery:.0f}% battery. Rooms: {', '.join(rooms)}."]
    if asked & {"where", "things_in"}:
        facts.append(" ".join(f"The {thing} is in the {room}." for thing, room in today.objects.items()))
    return _chat(_CRITIC, examples, "\n".join([*facts, f"Goal: {goal}", *sentences]))
