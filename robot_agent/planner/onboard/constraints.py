"""Constrained decoding: the model can call a function that it is shown only as its signature allows."""

import ast
from collections.abc import Iterable

import regex

from robot_agent.planner.onboard.signatures import options_of, parameters_of

_TEXT = r"'[^'\n]+'|[A-Z]|r"  # a letter stands for a name, and r for each room of a loop
_BY_TYPE = {
    "int": r"-?\d+",
    "float": r"-?\d+(?:\.\d+)?",
    "bool": "True|False",
    "str": _TEXT,
    "RoomName": _TEXT,
    "Target": _TEXT,
}
_ANY_VALUE = r"(?:'[^'\n]*'|\([^()\n]*\)|[^,()'=\n])+"


class Calls:
    """The calls that some functions accept, given their sources."""

    def __init__(self, sources: Iterable[str]) -> None:
        functions = (node for source in sources for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
        self._arguments = {function.name: regex.compile(_arguments(function)) for function in functions}

    def may_begin(self, written: str) -> bool:
        """Whether a program that starts so can still call them all rightly."""
        return all(
            arguments.match(written, call.end(), partial=True)
            for name, arguments in self._arguments.items()
            for call in regex.finditer(rf"\b{name}\(", written)
        )


def _arguments(function: ast.FunctionDef) -> str:
    """A pattern for what follows the opening bracket."""
    pattern = ""
    for parameter, default in parameters_of(function):
        options = "|".join(f"' ?{regex.escape(o)}'" if isinstance(o, str) else repr(o) for o in options_of(parameter))
        kind = ast.unparse(parameter.annotation) if parameter.annotation else ""
        value = options or _BY_TYPE.get(kind, _ANY_VALUE)
        comma = r"(?:(?<=\()|(?<!\(), )"
        pattern += f"(?:{comma}(?:{parameter.arg}=)?(?:{value}))?" if default else f"{comma}(?:{value})"
    return rf"{pattern}\)"
