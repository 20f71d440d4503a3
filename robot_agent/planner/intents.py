"""What a sentence can ask for besides a job. A model writes these calls on the first lines of its program.

They are not part of the skill API: they are taken off the program before it is checked, and never run in the sandbox.
"""

# mypy: disable-error-code="empty-body"
import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, validate_call

from robot_agent.clock import parse_span, parse_start, parse_time
from robot_agent.errors import InputError, SkillError
from robot_agent.library.skill import parse_code
from robot_agent.reports import Kind

Topic = Literal[
    "battery", "doing", "here", "where", "dirt", "last_clean", "last_run", "rooms", "schedules", "rules", "limits",
    "abilities", "other",
]  # fmt: skip
DECLARED: dict[str, Callable[..., None]] = {}
KINDS: dict[str, Kind] = {"keep_away": "rule"}  # which a skill can call too
NEED_A_JOB = {"schedule", "later", "trigger"}
_CHECKS: dict[str, Callable[[str], object]] = {
    "at": parse_time,
    "days": parse_start,
    "during": parse_span,
    "quiet": lambda text: text == "none" or parse_span(text),
}


def _intent(kind: Kind) -> Callable[[Callable[..., None]], None]:
    def declare(function: Callable[..., None]) -> None:
        DECLARED[function.__name__], KINDS[function.__name__] = function, kind

    return declare


@_intent("stop")
def stop() -> None:
    """End the present job."""


@_intent("pause")
def pause() -> None:
    """Hold the present job."""


@_intent("resume")
def resume() -> None:
    """Go on with it."""


@_intent("correction")
def correct() -> None:
    """The words amend the last job, and make no sense alone."""


@_intent("question")
def answer(topic: Topic, about: str = "") -> None:
    """The words are a question, perhaps about a room or a thing."""


@_intent("schedule")
def schedule(at: str, days: str = "") -> None:
    """Start the rest at "21:30". Days are "daily", "mon,thu" and so on, or for once "tomorrow" or "next fri"."""


@_intent("schedule")
def later(minutes: Annotated[float, Field(gt=0, le=1440)]) -> None:
    """Start the rest in so many minutes."""


@_intent("schedule")
def unschedule() -> None:
    """Remove the schedules."""


@_intent("trigger")
def trigger(condition: str) -> None:
    """Start the rest each time that this turns true, as in trigger(where("cat") != "den")."""


@_intent("rule")
def never(place: str, during: str = "", with_there: str = "", power: Literal["", "normal", "max"] = "") -> None:
    """A lasting ban on a room or "everywhere": in hours such as "13-15", with a pet there, or from that power up."""


@_intent("rule")
def require(place: str, after: str = "", battery: Annotated[float, Field(ge=0, le=100)] = 0) -> None:
    """From now on, clean a room only after another, or with that much charge."""


@_intent("rule")
def allow(place: str) -> None:
    """Lift the bans on a room or a thing."""


@_intent("limit")
def limit(speed: Annotated[float, Field(ge=0)] | Literal["slower", "faster"] = 0, quiet: str = "") -> None:
    """A lasting top speed in m/s, or quiet hours such as "22-7" or "none"."""


@dataclass(frozen=True)
class Intent:
    """One such call, with every argument by name."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]


def stubs() -> str:
    """For a named model's prompt."""
    lines = (f"{name}{inspect.signature(each)}  # {each.__doc__}" for name, each in DECLARED.items())
    return re.sub(r"typing\.| -> None|Annotated\[(float), FieldInfo\(.*?\]\)\]", r"\1", "\n".join(lines))


def split_intents(code: str, taken: Container[str] = ()) -> tuple[tuple[Intent, ...], str]:
    """The calls at the start, and the rest. A `taken` name is a skill's or a plug-in's. Raises SkillError."""
    tree, intents = parse_code(code), list[Intent]()
    own = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    for line in [line for line in tree.body if not isinstance(line, ast.FunctionDef)]:
        call = line.value if isinstance(line, ast.Expr) else None
        if not isinstance(call, ast.Call) or (name := ast.unparse(call.func)) not in DECLARED.keys() - own:
            break
        if name in taken:
            break
        intents.append(_read(name, call))
        tree.body.remove(line)
    if not intents:
        return (), code
    if len({intent.kind for intent in intents}) > 1:
        raise SkillError("Write only one kind of request, such as a schedule or a rule.")
    if any((intent.name in NEED_A_JOB) != bool(tree.body) for intent in intents):
        raise SkillError(f"{intents[0].name}() {'must stand alone' if tree.body else 'needs a job after it'}.")
    return tuple(intents), ast.unparse(tree)


def as_one_skill(intents: tuple[Intent, ...], job: str) -> tuple[tuple[Intent, ...], str]:
    """A delay becomes a wait, and a trigger a condition. Anything else stays as it is."""
    names = [intent.name for intent in intents]
    if names == ["later"]:
        return (), f"wait({intents[0].arguments['minutes']:g})\n{job}"
    if names == ["trigger"] and "def " not in job:
        return (), f"if {intents[0].arguments['condition']}:\n{textwrap.indent(job, '    ')}"
    return intents, job


def _read(name: str, call: ast.Call) -> Intent:
    function, value_of = DECLARED[name], ast.unparse if name == "trigger" else ast.literal_eval
    try:
        given = inspect.signature(function).bind(
            *map(value_of, call.args), **{str(each.arg): value_of(each.value) for each in call.keywords}
        )
        validate_call(config={"strict": True, "allow_inf_nan": False})(function)(**given.arguments)
        given.apply_defaults()
        for key, check in _CHECKS.items():
            if given.arguments.get(key) or (key == "at" and key in given.arguments):
                check(given.arguments[key])
    except InputError as error:
        raise SkillError(str(error)) from None
    except (ValidationError, TypeError, ValueError):
        raise SkillError(f"{name}() can't take those arguments. Give plain values that fit its signature.") from None
    return Intent(name, dict(given.arguments))
