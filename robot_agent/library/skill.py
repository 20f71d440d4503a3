"""A skill is one Python function. This reads its source without running it."""

import ast
import builtins
import keyword
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from robot_agent_skills import api

from robot_agent.errors import SkillError
from robot_agent.names import key
from robot_agent.primitives.registry import api_names

MAX_SOURCE_CHARS = 20_000
MAX_NESTING = 60
PHRASES_HEADING = "Phrases:"
DAILY = "Repeats: daily"  # a line of a docstring
_FORBIDDEN = {"open", "eval", "exec", "compile", "input", "__import__"}


@dataclass(frozen=True)
class Skill:
    """A function's source, and what can be read from it."""

    name: str
    source: str
    signature: str
    description: str
    phrases: tuple[str, ...]
    parameters: dict[str, str]  # name to annotation
    required: tuple[str, ...]  # parameters with no default
    uses: frozenset[str]  # names that it takes from outside itself
    daily: bool  # running it puts its goal on the daily schedule

    @property
    def returns_a_value(self) -> bool:
        return any(isinstance(node, ast.Return) and node.value for node in ast.walk(ast.parse(self.source)))


def parse_code(source: str, max_chars: int = MAX_SOURCE_CHARS) -> ast.Module:
    if len(source) > max_chars:
        raise SkillError(f"The code is longer than {max_chars:,} characters.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except SyntaxError as error:
        raise SkillError(f"Line {error.lineno or 1} is not valid Python: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise SkillError("The code is not valid Python.") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise SkillError(f"The code nests deeper than {MAX_NESTING} levels.")
    return tree


def docstring(about: str, phrases: Iterable[str]) -> str:
    lines = "".join(f"        {phrase}\n" for phrase in phrases)
    return f"{about.replace(PHRASES_HEADING, PHRASES_HEADING.lower())}\n\n    {PHRASES_HEADING}\n{lines}    "


def with_name_changed(source: str, old: str, new: str) -> str:
    """In the strings that are that name and no more. Comments and layout stay."""
    tree, lines = ast.parse(source), source.encode().splitlines(keepends=True)
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    prose |= {id(part) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    strings = [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    for node in sorted(strings, key=lambda node: -node.col_offset):
        if key(str(node.value)) == key(old) and id(node) not in prose and node.lineno == node.end_lineno:
            line = lines[node.lineno - 1]
            lines[node.lineno - 1] = line[: node.col_offset] + repr(new).encode() + line[node.end_col_offset :]
    return b"".join(lines).decode()


def is_api_import(node: ast.AST) -> bool:
    """A file may import the API, for the sake of its author's editor."""
    return isinstance(node, ast.ImportFrom) and node.module == api.__name__


def is_math_import(node: ast.AST) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom) or any(alias.asname for alias in node.names):
        return False
    return ([node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]) == ["math"]


def statements(tree: ast.Module) -> list[ast.stmt]:
    """Less the imports that the sandbox makes needless."""
    body = tree.body[bool(ast.get_docstring(tree)) :]
    return [node for node in body if not (is_api_import(node) or is_math_import(node))]


def with_calls_renamed(source: str, names: Mapping[str, str]) -> str:
    """Every line keeps its number. An attribute or a keyword argument of that name is left alone."""
    lines = source.encode().splitlines(keepends=True)
    places = [(n.lineno, n.col_offset, n.id) for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Name)]
    function = ast.parse(source).body[0]
    assert isinstance(function, ast.FunctionDef)
    places.append((1, lines[0].index(function.name.encode(), len("def")), function.name))
    for number, column, name in sorted(places, reverse=True):
        if name in names:
            line = lines[number - 1]
            lines[number - 1] = line[:column] + names[name].encode() + line[column + len(name) :]
    return b"".join(lines).decode()


def misuses_ask(skill: Skill) -> str | None:
    """A warning, if the skill expects an answer from ask()."""
    nodes = list(ast.walk(ast.parse(skill.source)))
    alone = {id(node.value) for node in nodes if isinstance(node, ast.Expr | ast.Return)}
    for node in nodes if "ask" in skill.uses else ():
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "ask" and id(node) not in alone:
            return f"{skill.name}: ask() ends the job, and returns no answer. To ask and go on, use choose()."
    return None


def parse_skill(source: str) -> Skill:
    skills = parse_skills(source)
    if len(skills) != 1:
        raise SkillError("A skill is one function.")
    return skills[0]


def parse_skills(source: str, max_chars: int = MAX_SOURCE_CHARS) -> list[Skill]:
    """Every function of a file."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    body, lines = statements(parse_code(source, max_chars)), source.split("\n")
    for node in (child for statement in body for child in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom) and not is_math_import(node):
            raise SkillError(f"Line {node.lineno}: a skill can't import modules, but for math, and not with `as`.")
        if isinstance(node, ast.Name) and node.id in _FORBIDDEN:
            raise SkillError(f"Line {node.lineno}: a skill can't use {node.id}(). It has only the skill API.")
        if isinstance(node, ast.Global):
            raise SkillError(f"Line {node.lineno}: a skill can't have global variables.")
    skills = [_read_function(node, lines) for node in body]
    if len({skill.name for skill in skills}) < len(skills):
        raise SkillError("Two functions have the same name.")
    return skills


def is_reserved(name: str) -> bool:
    """A skill of this name would hide something that other skills use."""
    return name in api_names() or _is_pythons(name)


def _is_pythons(name: str) -> bool:
    return hasattr(builtins, name) or keyword.iskeyword(name) or name.startswith("_")


def _read_function(function: ast.stmt, lines: list[str]) -> Skill:
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        raise SkillError(f"Line {function.lineno}: a skill is a plain function, with nothing else beside it.")
    if _is_pythons(function.name):
        raise SkillError(f"The name {function.name} is taken by Python. Choose another.")
    source = "\n".join(lines[function.lineno - 1 : function.end_lineno]) + "\n"
    if len(source) > MAX_SOURCE_CHARS:
        raise SkillError(f"{function.name} is longer than {MAX_SOURCE_CHARS:,} characters.")
    if function.args.vararg or function.args.kwarg or function.args.posonlyargs or function.args.kwonlyargs:
        raise SkillError("A skill takes only plain, named parameters.")
    about = (ast.get_docstring(function) or "").split("\n")
    description, _, phrases = "\n".join(line for line in about if line != DAILY).partition(PHRASES_HEADING)
    parameters = {arg.arg: ast.unparse(arg.annotation) if arg.annotation else "" for arg in function.args.args}
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)} | parameters.keys() | {function.name}
    return Skill(
        name=function.name,
        source=source,
        signature=f"{function.name}({ast.unparse(function.args)})",
        description=" ".join(description.split()) or function.name.replace("_", " "),
        phrases=tuple(line.strip() for line in phrases.splitlines() if line.strip()),
        parameters=parameters,
        required=tuple(parameters)[: len(parameters) - len(function.args.defaults)],
        uses=frozenset({node.id for node in names} - own),
        daily=DAILY in about[1:],
    )
