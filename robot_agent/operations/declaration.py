"""How an operation is declared. Its parameters are its request, and its return type is its response."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from robot_agent import operations
from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.operations.context import Context
from robot_agent.owner import MAX_GOAL_CHARS

Function = TypeVar("Function", bound=Callable[..., Any])
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


class Shown(NamedTuple):
    """How a parameter appears on the command line, where its name is not enough."""

    metavar: str | tuple[str, ...] | None = None  # several, for a flag that takes that many values
    flag: str | None = None
    repeated: bool = False  # each value of a list has a flag of its own


def about(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)


Number = Annotated[int, Field(ge=1, le=10**9)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Metres = Annotated[float, about("metres", ge=-1e7, le=1e7)]
Goal = Annotated[str, about('in plain words, such as "clean the house"', min_length=1, max_length=MAX_GOAL_CHARS)]
Detector = Annotated[Path | None, about("your own detector, in place of DETR"), Shown("YOLO.onnx")]
SituationFile = Annotated[Path | None, about("rehearse in this what-if, not the saved home"), Shown("FILE")]
Jobs = Annotated[int | None, about("run on this many local processes", ge=1, le=256), Shown("N")]
Ray = Annotated[str | None, about("or on a Ray cluster: HOST:PORT, or auto"), Shown("ADDRESS")]


class Download(NamedTuple):
    """A response that is a file."""

    content: bytes
    media_type: str
    filename: str = ""


class NotFoundError(InputError):
    """HTTP answers this with 404."""


@dataclass(frozen=True)
class Operation:
    """On the command line, parameters after a `*` are flags. HTTP never takes one that names a file."""

    function: Callable[..., Any]
    commands: tuple[str, ...]
    route: str | None = None  # such as "POST /rooms/rename"
    on_robot: bool = False  # the command line hands it to `serve`, if that is running
    plans: bool = False  # it uses language models, so the command line takes their options
    cancellable: bool = False  # Ctrl-C sets the owner's `cancelled`, and raises nothing
    urgent: bool = False  # it is quick, and must not queue behind slow requests
    upload: str | None = None  # the file parameter that receives an HTTP request's body

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """Less the context."""
        return list(inspect.signature(self.function, eval_str=True).parameters.values())[1:]

    @property
    def positional(self) -> list[str]:
        return [each.name for each in self.parameters if each.kind != inspect.Parameter.KEYWORD_ONLY]

    @cached_property
    def request(self) -> type[BaseModel]:
        return model_of(self.name, self.parameters)

    @property
    def response(self) -> Any:
        return inspect.signature(self.function, eval_str=True).return_annotation

    def run(self, context: Context, values: Mapping[str, Any]) -> Any:
        return self.function(context, **dict(validate(self.request, values, "the request")))


DECLARED: dict[str, Operation] = {}


def operation(*commands: str, **facts: Any) -> Callable[[Function], Function]:
    """`commands` are its words on the command line, as literals. The keywords are `Operation`'s fields."""

    def declare(function: Function) -> Function:
        assert function.__name__ not in DECLARED, f"Two operations are called {function.__name__}"
        DECLARED[function.__name__] = Operation(function, commands, **facts)
        return function

    return declare


def model_of(name: str, parameters: list[inspect.Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model(name.title().replace("_", ""), __config__=STRICT, **fields)


def all_operations() -> dict[str, Operation]:
    for module in pkgutil.iter_modules(operations.__path__):
        importlib.import_module(f"{operations.__name__}.{module.name}")
    return DECLARED


def caller(context: Context, allowed: Collection[str]) -> Callable[..., Any]:
    """For a way in that may use only those operations. It takes one's name, and its arguments as keywords."""
    chosen = {name: all_operations()[name] for name in allowed}
    return lambda name, /, **values: chosen[name].run(context, values)
