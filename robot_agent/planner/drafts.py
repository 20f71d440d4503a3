"""Turns a model's code into skills: one for each function, and one to start, known by the owner's words."""

import ast
import unicodedata
from collections.abc import Callable, Sequence

from robot_agent.errors import SkillError
from robot_agent.library.phrases import Vocabulary, plain
from robot_agent.library.skill import (
    PHRASES_HEADING,
    Skill,
    docstring,
    is_reserved,
    parse_code,
    parse_skill,
    statements,
)
from robot_agent.names import key, says, words
from robot_agent.primitives.registry import api_names, primitives

MAX_NAME_WORDS = 7


def skill_name(text: str, taken: Callable[[str], bool]) -> str:
    said = unicodedata.normalize("NFKC", " ".join(plain(unicodedata.normalize("NFKC", text))))  # as Python does
    letters = "".join(c if f"x{c}".isidentifier() and c != "_" else " " for c in said.replace("'", ""))
    stem = "_".join(letters.split()[:MAX_NAME_WORDS])[:60]
    stem = stem if stem[:1].isalpha() else f"skill_{stem}".rstrip("_")
    candidates = (stem if k == 1 else f"{stem}_{k}" for k in range(1, 10**6))
    return next(name for name in candidates if not (is_reserved(name) or taken(name)))


def draft_skills(
    code: str, name: str, goal: str, phrases: Sequence[str], home: Vocabulary | None, taken: Callable[[str], bool]
) -> list[Skill]:
    """The skill to start comes first. It needs no arguments, and with no `home` it takes none."""
    body = [node for node in statements(parse_code(code)) if not _imports_typing(node)]
    # Models copy the API's stubs into their answers.
    functions = [node for node in body if isinstance(node, ast.FunctionDef) and not _is_stub(node)]
    script = [line for node in body if not isinstance(node, ast.FunctionDef) for line in _unguarded(node)]
    if not script:
        called = {node.id for function in functions for node in ast.walk(function) if isinstance(node, ast.Name)}
        roots = [f for f in functions if f.name not in called and len(f.args.defaults) == len(f.args.args)]
        if not roots:
            raise SkillError("Nothing starts the work. End with a line that calls your function.")
        script = ast.parse(f"{roots[-1].name}()").body
    for function in functions:
        if not function.args.args and [ast.unparse(line) for line in script] == [f"{function.name}()"]:
            script = function.body[bool(ast.get_docstring(function)) :] or [ast.Pass()]
            functions.remove(function)
            break

    renamed: dict[str, str] = {}
    for function in functions:
        renamed[function.name] = skill_name(function.name, lambda n: n == name or n in renamed.values() or taken(n))
    for node in (child for top in (*functions, *script) for child in ast.walk(top)):
        if isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
    for function in functions:
        function.name = renamed[function.name]
        # Only the owner's own words may start a skill.
        _document(function, (ast.get_docstring(function) or "").partition(PHRASES_HEADING)[0].strip())

    parameters, template = _lift(script, functions, goal, home) if home else ([], "")
    [entry] = ast.parse(f"def {name}({', '.join(parameters)}) -> None: pass").body
    assert isinstance(entry, ast.FunctionDef)
    entry.body = script
    known_by = dict.fromkeys([*(" ".join(words(text)) for text in phrases), *([template] if parameters else [])])
    _document(entry, docstring(goal, known_by))
    return [parse_skill(ast.unparse(ast.fix_missing_locations(function))) for function in (entry, *functions)]


def draft_predicate(condition: str, name: str) -> Skill:
    return parse_skill(
        f"def {name}() -> bool:\n    {'Whether to start, for a trigger.'!r}\n    return bool({condition})\n"
    )


def _is_stub(function: ast.FunctionDef) -> bool:
    """A function with a primitive's name is a copy or a mock of it, unless it is made of other primitives."""
    names = {node.id for line in function.body for node in ast.walk(line) if isinstance(node, ast.Name)}
    return function.name in api_names() and not names & (primitives().keys() - {function.name, "say"})


def _imports_typing(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "typing"


def _unguarded(node: ast.stmt) -> list[ast.stmt]:
    return node.body if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test) else [node]


def _document(function: ast.FunctionDef, text: str) -> None:
    rest = function.body[ast.get_docstring(function) is not None :]
    function.body = [ast.Expr(ast.Constant(text or function.name.replace("_", " "))), *rest]


def _lift(script: list[ast.stmt], helpers: list[ast.FunctionDef], goal: str, home: Vocabulary) -> tuple[list[str], str]:
    """Make parameters of the rooms and numbers that the script takes straight from the goal.

    Returns them with the goal's own values as defaults, and the goal with slots in their places.
    """
    constants = [node for line in script for node in ast.walk(line) if isinstance(node, ast.Constant)]
    elsewhere = [node.value for f in helpers for node in ast.walk(f) if isinstance(node, ast.Constant)]
    used = {node.id for line in script for node in ast.walk(line) if isinstance(node, ast.Name)}
    texts = [value for value in (*(c.value for c in constants), *elsewhere) if isinstance(value, str)]
    template, parameters = f" {' '.join(words(goal))} ", []
    slots: dict[int, str] = {}
    for room in sorted(home.rooms, key=len, reverse=True):
        spelled = f" {key(room)} "
        mentions = [text for text in texts if says(text, key(room))]
        direct = [c for c in constants if isinstance(c.value, str) and key(c.value) == key(room)]
        if spelled in template and direct and len(direct) == len(mentions):
            slot = skill_name("place", lambda n: n in used)
            used.add(slot)
            template = template.replace(spelled, f" {{{slot}}} ")
            parameters.append(f"{slot}: RoomName = {room!r}")
            slots |= {id(constant): slot for constant in direct}
    for word in template.split():
        direct = [c for c in constants if type(c.value) is int and str(c.value) == word]
        # 0 and 1 turn up in code for reasons of their own, and an hour of the clock may have been converted.
        plain_count = len(direct) == 1 and word not in ("0", "1") and "hour" not in used
        if plain_count and template.count(f" {word} ") == 1 and direct[0].value not in elsewhere:
            slot = skill_name("number", lambda n: n in used)
            used.add(slot)
            template = template.replace(f" {word} ", f" {{{slot}}} ")
            parameters.append(f"{slot}: int = {word}")
            slots[id(direct[0])] = slot

    class Lift(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            return ast.Name(slots[id(node)], ast.Load()) if id(node) in slots else node

    script[:] = [Lift().visit(line) for line in script]
    return parameters, template.strip()
