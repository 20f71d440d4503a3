"""Turns the words of a command into its operation's request, and runs that here or in `serve`."""

import argparse
import gc
import importlib
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, get_origin

from pydantic import BaseModel, ValidationError

from robot_agent.cli.arguments import Command, Parser, path
from robot_agent.cli.options import Planning
from robot_agent.cli.terminal import Terminal
from robot_agent.client import served
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import DECLARED, Operation, Shown
from robot_agent.owner import Owner


@contextmanager
def importing() -> Iterator[None]:
    """Modules stay for good, and searching numba's for garbage would take a tenth of the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def prepare(
    command: Command, common: argparse.Namespace, parser: Parser, words: list[str]
) -> tuple[Operation, BaseModel, Context]:
    with importing():
        importlib.import_module(command.module)
    operation = DECLARED[command.function]
    add_options(parser, operation.request, operation.positional)
    if operation.plans:
        add_options(parser.add_argument_group("models, and the budget for this goal"), Planning)
    given, context = vars(parser.parse_args(words)), Context(common.state)
    try:
        if operation.plans:
            context.settings = Planning(**_values(Planning, given)).settings(common.llm_url, common.model)
        return operation, operation.request(**_values(operation.request, given)), context
    except ValidationError as error:
        fault = error.errors()[0]
        name = next((part for part in reversed(fault["loc"]) if part in given), "request")
        parser.error(f"correct the {str(name).replace('_', ' ')}: {fault['msg'].removeprefix('Value error, ')}")


def run(operation: Operation, request: BaseModel, context: Context, as_json: bool) -> dict[str, Any]:
    if operation.on_robot and (client := served(context.state)):
        values = request.model_dump() | ({"settings": asdict(context.settings)} if operation.plans else {})
        return client.request("POST", f"private/{operation.name}", portable(values))
    terminal, cancelled = Terminal(), context.owner.cancelled
    review, present = partial(terminal.review, cancelled=cancelled), sys.stdin.isatty() and not as_json
    context.owner = Owner(
        terminal.progress, terminal.tell, review, cancelled, present=present, ask=terminal.ask, show=terminal.show
    )
    with context, ExitStack() as stack:
        stack.callback(terminal.quiet)
        # Ctrl-C then stops the robot between ticks, and never in the middle of a write.
        for number in (signal.SIGINT, signal.SIGTERM) if operation.cancellable else ():
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: cancelled.set()))
        report = operation.function(context, **dict(request))
    return {key: value for key, value in report.items() if as_json or terminal.shown.get(key, ()) != value}


def portable(value: Any) -> Any:
    """As JSON, with paths that hold in another process."""
    if isinstance(value, dict):
        return {key: portable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(portable, value)]
    return str(value.resolve()) if isinstance(value, Path) else value


def _is_group(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def add_options(parser: Any, model: type[BaseModel], positional: Sequence[str] = ()) -> None:
    """A field that is itself a model is a group of flags."""
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        shown = next((each for each in field.metadata if isinstance(each, Shown)), Shown())
        options = {"help": field.description, "default": argparse.SUPPRESS}
        typed: dict[str, Any] = {"metavar": shown.metavar, "type": path if "Path" in repr(kind) else str}
        typed |= {"nargs": len(shown.metavar)} if isinstance(shown.metavar, tuple) else {}
        many = get_origin(kind) in (list, Sequence)
        if _is_group(kind):
            add_options(parser, kind)
        elif name in positional:
            count = ("+" if many else None) if field.is_required() else "*" if many else "?"
            parser.add_argument(name, nargs=count, **options | typed | {"default": None})
        else:
            how = (
                {"action": "store_true"}
                if kind is bool
                else typed
                | ({"action": "append"} if shown.repeated else {"action": "extend", "nargs": "+"} if many else {})
            )
            flag = shown.flag or f"--{name.replace('_', '-')}"
            parser.add_argument(flag, dest=name, required=field.is_required(), **options, **how)


def _values(model: type[BaseModel], given: dict[str, Any]) -> dict[str, Any]:
    kinds: dict[str, Any] = {name: field.annotation for name, field in model.model_fields.items()}
    values = {name: _values(kind, given) if _is_group(kind) else given.get(name) for name, kind in kinds.items()}
    return {name: value for name, value in values.items() if value not in (None, [])}
