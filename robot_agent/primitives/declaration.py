"""How a primitive is declared. Its stub, its line in the prompt, its events and its previews all come from that."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar, get_origin

from pydantic import TypeAdapter, ValidationError

from robot_agent.belief.experience import Experience
from robot_agent.body import RobotProfile
from robot_agent.errors import SkillError
from robot_agent.reports import Status
from robot_agent.situation import Situation
from robot_agent.steps import Event, MapPoint

MAX_TEXT_CHARS = 2000
MAX_POINT_M = 1e7
Function = TypeVar("Function", bound=Callable[..., Any])


class RunningSkill(Protocol):
    """What an `answers` function has, in every world."""

    @property
    def situation(self) -> Situation: ...

    @property
    def experience(self) -> Experience: ...

    def limit_time(self, minutes: float) -> Generator[Any, None, list[str]]:
        """Returns the rooms most worth cleaning in the time left."""

    def limit_speed(self, speed_m_s: float) -> None: ...

    def present_name(self, name: str) -> str:
        """Of a room that the owner may have renamed during the run."""

    def identify(self, word: str) -> Generator[Any, None, str]:
        """The name that a word for a thing goes by, once the robot has looked it up in what it has seen."""

    def looks_up(self, thing: str) -> None:
        """In rehearsal, a person or pet that is asked after again and again moves on."""

    def tell(self, text: str) -> None: ...

    def end(self, status: Status, message: str) -> None: ...


@dataclass
class Primitive:
    """One function of the skill API.

    Either it `answers`, the same in every world, or it `performs` on the robot and `predicts` on a `Forecast`.
    Each of those is given the call's arguments, may be a generator, and returns a `Result` if it has a target.
    """

    function: Callable[..., Any]  # only its signature and docstring count
    words: str | Callable[[Event], str] | None = None  # for a preview: a format of the event
    event_keys: Mapping[str, str] = field(default_factory=dict)  # for parameters that an event names otherwise
    phrases: tuple[str, ...] = ()  # goals that call it with no model, as in a skill's docstring
    requires: tuple[str, ...] = ()  # of the body: see `RobotProfile.has`
    target: Callable[[str, Situation], str | None] | None = None  # resolves the first argument to a room or a thing
    refusal: Callable[[str, Situation], str | None] = lambda *_: None  # why it can't be done to that target
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of its numbers
    needs_map: bool | None = None  # the robot explores first, if it has not yet. By default, if there is a target
    enters: bool = True  # the target's room, so that house rules apply
    stays: bool | None = False  # the robot doesn't go home if this was its last move. With None, it is no move
    silent: bool = False  # it leaves no event and takes no time, though it is performed
    joins: bool = False  # it takes up from an arc without a stop
    brief: bool = False  # a loop may well call it hundreds of times, so it is not counted against a rehearsal's steps
    needs_physics: bool = False  # rooms are too coarse to judge it, so a new skill that calls it is tried in PyBullet
    interruptible: bool = True  # by the budget
    in_every_prompt: bool = True  # if not, a model is shown it only through skills that use it
    answer: Callable[..., Any] | None = None
    perform: Callable[..., Any] | None = None
    predict: Callable[..., Any] | None = None

    def answers(self, function: Function) -> Function:
        self.answer = function
        return function

    def performs(self, function: Function) -> Function:
        self.perform = function
        return function

    def predicts(self, function: Function) -> Function:
        self.predict = function
        return function

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function, eval_str=True)

    @cached_property
    def stub(self) -> str:
        source = "\n" + textwrap.dedent(inspect.getsource(self.function))
        return source[source.index(f"\ndef {self.name}(") + 1 :]

    @property
    def heading(self) -> str:
        [function] = ast.parse(self.stub).body
        assert isinstance(function, ast.FunctionDef)
        return f"{self.name}({ast.unparse(function.args)}) -> {ast.unparse(function.returns or ast.Constant(None))}"

    def missing_on(self, profile: RobotProfile) -> str | None:
        """A part that it requires, and the body lacks."""
        return next((part for part in self.requires if not profile.has(part)), None)

    def describe(self, event: Event) -> str:
        return self.words(event) if callable(self.words) else (self.words or self.name).format(**event)

    def check(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The type checker can be fooled, so each call is checked again as it leaves the sandbox."""
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise SkillError(f"{self.name}(): {error}.") from None
        bound.apply_defaults()
        arguments: dict[str, Any] = {}
        for key, value in bound.arguments.items():
            is_target = self.target and not arguments
            value = getattr(value, "name", value) if is_target else value
            if (
                is_target
                and isinstance(value, tuple | list)
                and self._adapters[key].validator.isinstance_python((0, 0))
            ):
                arguments[key] = self._point(value)
                continue
            try:
                arguments[key] = self._adapters[key].validate_python(value, strict=True)
            except ValidationError:
                raise SkillError(f"{self.name}() can't take {repr(value)[:60]} as its {key}.") from None
            if is_target and not isinstance(value, str):
                raise SkillError(f"{self.name}() needs a name as its {key}.")
            if isinstance(value, str) and len(value) > MAX_TEXT_CHARS:
                raise SkillError(f"{self.name}() takes at most {MAX_TEXT_CHARS:,} characters.")
        for key, (low, high) in self.ranges.items():
            if not low <= arguments[key] <= high:
                raise SkillError(f"{self.name}() takes {low:g} to {high:g} {key}.")
        return arguments

    def _point(self, value: Any) -> MapPoint:
        """Of a pair, or of a record with an x and a y. A remembered pose has a heading after those."""
        xy = (value.x, value.y) if hasattr(value, "x") else value[:2] if len(value) <= 3 else ()
        if len(xy) != 2 or not all(type(m) in (int, float) and abs(m) <= MAX_POINT_M for m in xy):
            raise SkillError(f"{self.name}() can't take {repr(value)[:60]} as a point. Give (x, y) in metres.")
        return MapPoint.at(*xy)

    @property
    def cut_short(self) -> Any:
        """What it returns when the skill's own time limit breaks it off."""
        kind = self.signature.return_annotation
        return False if kind is bool else [] if get_origin(kind) is list else None

    @cached_property
    def returned(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.signature.return_annotation)

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        return {key: TypeAdapter(parameter.annotation) for key, parameter in self.signature.parameters.items()}


def primitive(**facts: Any) -> Callable[[Callable[..., Any]], Primitive]:
    """Declares a function with no body as a primitive. The keywords are `Primitive`'s fields."""
    return lambda function: Primitive(function, **facts)
