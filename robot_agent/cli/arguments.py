"""Makes the command line from the operations. It imports only the one that is asked for, so that --help is quick."""

import argparse
import ast
import importlib.util
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from robot_agent import operations
from robot_agent.errors import InputError

OWN_MODULES = ("bench", "devices", "editor", "running")  # with operations that only the command line has


class Command(NamedTuple):
    """Where the operation for some words is declared."""

    words: str
    module: str
    function: str
    summary: str


class Parser(argparse.ArgumentParser):
    """Raises InputError, and does not exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def path(text: str) -> Path:
    return Path(text).expanduser()


def find_command(argv: list[str]) -> tuple[Command, argparse.Namespace, Parser, list[str]]:
    """With the options that every command has, a parser for the command's own, and the words that are left for it."""
    root = Parser("robot-agent", description="Tell a home robot what you want.", allow_abbrev=False)
    add_common(root)
    commands, groups = sorted(declared()), {"": root.add_subparsers(required=True, metavar="COMMAND")}
    for command in commands:
        group, _, name = command.words.rpartition(" ")
        has_actions = any(other.words.startswith(f"{command.words} ") for other in commands)
        parser = groups[group].add_parser(name, help=command.summary, allow_abbrev=False, add_help=has_actions)
        parser.set_defaults(command=command)
        add_common(parser)
        if has_actions:
            groups[command.words] = parser.add_subparsers(metavar="ACTION")
    common, rest = root.parse_known_args(argv, argparse.Namespace(json=False, state=None, llm_url=None, model=None))
    own = Parser(f"robot-agent {common.command.words}", description=common.command.summary, allow_abbrev=False)
    add_common(own)
    return common.command, common, own, rest


def add_common(parser: argparse.ArgumentParser) -> None:
    """These may come before or after the command."""
    unset = argparse.SUPPRESS
    parser.add_argument("--json", action="store_true", default=unset, help="print one JSON object, and nothing else")
    parser.add_argument("--state", type=path, default=unset, metavar="DIR", help="where maps and skills are kept")
    parser.add_argument("--llm-url", default=unset, metavar="URL", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", default=unset, help="the model at that endpoint")


def declared() -> Iterator[Command]:
    """Read from the source, since importing every operation takes seconds."""
    names = [f"{operations.__name__}.{module.name}" for module in pkgutil.iter_modules(operations.__path__)]
    for name in (*names, *(f"{__package__}.{module}" for module in OWN_MODULES)):
        spec: Any = importlib.util.find_spec(name)
        for function in ast.parse(Path(spec.origin).read_bytes()).body:
            for call in function.decorator_list if isinstance(function, ast.FunctionDef) else ():
                if isinstance(call, ast.Call) and ast.unparse(call.func) == "operation":
                    assert isinstance(function, ast.FunctionDef)
                    summary = (ast.get_docstring(function) or "").partition(". ")[0].rstrip(".")
                    yield from (Command(ast.literal_eval(words), name, function.name, summary) for words in call.args)
