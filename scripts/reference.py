"""Prints the reference page of the commands or of the routes, from the operations' declarations."""

import argparse
import importlib
import inspect
import sys
from collections.abc import Iterator

from robot_agent.cli import arguments, dispatch
from robot_agent.cli.options import Planning
from robot_agent.operations.declaration import DECLARED, Operation, all_operations

MADE = "`scripts/write-api` makes this page from the declarations in the code."


def commands() -> Iterator[str]:
    common, planning = argparse.ArgumentParser(add_help=False), argparse.ArgumentParser(add_help=False)
    arguments.add_common(common)
    dispatch.add_options(planning, Planning)
    yield f"# Commands\n\nEach is given as `robot-agent COMMAND`. {MADE}\n\nAll commands take:\n"
    yield from options(common)
    yield "\nThose that may call a language model also take these *planning options*:\n"
    yield from options(planning)
    by_function: dict[str, list[arguments.Command]] = {}
    for command in sorted(arguments.declared()):
        importlib.import_module(command.module)
        by_function.setdefault(command.function, []).append(command)
    for name, (command, *aliases) in by_function.items():
        operation, parser = DECLARED[name], argparse.ArgumentParser(add_help=False)
        dispatch.add_options(parser, operation.request, operation.positional)
        also = "".join(f" Also `{alias.words}`." for alias in aliases)
        yield f"\n## {command.words}\n\n{summary(operation)}{also}{' It takes the planning options.' * operation.plans}"
        if listed := list(options(parser)):
            yield "\n".join(["", *listed])


def options(parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        names = action.metavar or action.dest.upper()
        value = "" if action.nargs == 0 else " ".join(names) if isinstance(names, tuple) else names
        usage = " ".join([*action.option_strings, value + "…" * (action.nargs in ("*", "+"))]).strip()
        optional = not action.option_strings and action.nargs in ("?", "*")
        yield f"- `{f'[{usage}]' if optional else usage}`{f': {action.help}' if action.help else ''}".replace("%%", "%")


def routes() -> Iterator[str]:
    yield "# HTTP routes\n"
    yield "`serve` offers these, and [the console's page](console.md#who-can-get-in) says who may use them."
    yield f"`/openapi.json` has the type of each parameter and reply. {MADE}\n"
    yield "| Route | What it does |\n|---|---|"
    routed = [(*each.route.split(), each) for each in all_operations().values() if each.route]
    for method, path, operation in sorted(routed, key=lambda row: (row[1], row[0])):
        if not path.startswith("/private"):
            yield f"| `{method} /api{path}` | {summary(operation)} |"


def summary(operation: Operation) -> str:
    return " ".join((inspect.getdoc(operation.function) or "").split())


if __name__ == "__main__":
    print(*{"commands": commands, "routes": routes}[sys.argv[1]](), sep="\n")
