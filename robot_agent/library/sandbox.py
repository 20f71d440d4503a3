"""Runs untrusted skills in Monty, a Python interpreter with no files, network or modules of the host."""

import builtins
import hashlib
import math
import re
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import pydantic_monty as monty

from robot_agent.errors import SkillError
from robot_agent.library.builtin import is_built_in
from robot_agent.library.skill import Skill, with_calls_renamed
from robot_agent.primitives.declaration import Primitive
from robot_agent.primitives.registry import api_names, api_source, primitives

MAX_CPU_S = 1.0
MAX_MEMORY_BYTES = 32_000_000
MAX_RECURSION = 100
MAX_CALLS = 10_000
MAX_JOB_H = 48
MAX_RUNS = 16  # at once. A job keeps its worker while it rehearses in another, so one for each core is too few
OWN = "_own_"  # before the name of a skill that a primitive has too
_LIMITS = monty.ResourceLimits(
    max_feed_duration_secs=MAX_CPU_S,
    max_memory=MAX_MEMORY_BYTES,
    max_recursion_depth=MAX_RECURSION,
    max_suspensions=MAX_CALLS + 10,
    max_total_sleep_secs=0,
)
_PAST_LIMIT: dict[type, str] = {
    TimeoutError: f"The skill computed for more than {MAX_CPU_S:g} s. Does it loop for ever?",
    MemoryError: f"The skill used more than {MAX_MEMORY_BYTES // 1_000_000} MB of memory.",
    RecursionError: f"The skill recursed more than {MAX_RECURSION} calls deep.",
}
Call = tuple[Primitive, dict[str, Any]]  # with its arguments, in order
Run = Generator[Call, object, bool]  # it returns whether the skill returned something true


@dataclass(frozen=True)
class Program:
    """A skill with every skill that it calls, and the arguments to start it with."""

    skills: tuple[Skill, ...]  # the one to start comes first
    arguments: dict[str, object]

    @property
    def name(self) -> str:
        return self.skills[0].name

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value!r}' for key, value in self.arguments.items())})"

    @property
    def hash(self) -> str:
        """Evidence is stored under this, so an edit to any of the skills voids it."""
        return hashlib.sha256(self.definitions.encode()).hexdigest()

    @property
    def definitions(self) -> str:
        return "\n".join(skill.source for skill in self.skills)

    @property
    def primitives(self) -> set[str]:
        """Those that it may call."""
        own = {skill.name for skill in self.skills}
        used = (skill.uses - (set() if is_built_in(skill) else own) for skill in self.skills)
        return set().union(*used) & primitives().keys()

    def sandboxed(self) -> tuple[str, str]:
        """Its definitions and its call, as the sandbox gets them.

        A skill may be older than a primitive of the same name. Taught skills go on meaning the skill by it, and
        built-in ones the primitive.
        """
        names = {skill.name for skill in self.skills}
        hidden = {name: OWN + name for name in names & api_names()}
        sources = [
            skill.source
            if is_built_in(skill) or not (own := {k: v for k, v in hidden.items() if k in {skill.name, *skill.uses}})
            else with_calls_renamed(skill.source, own)
            for skill in self.skills
        ]
        used = set().union(*(skill.uses for skill in self.skills)) - names - api_names() - set(dir(builtins))
        imports = ["import math", *(f"from math import {name}" for name in sorted(used & set(dir(math))))]
        imports += ["from typing import Literal"] * ("Literal[" in self.definitions)
        return "\n".join([*sources, *imports]), hidden.get(self.name, self.name) + self.call.removeprefix(self.name)


class Sandbox:
    """Checks and runs programs. Its worker process starts on first use."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._lock = threading.Lock()
        self._pool: monty.Monty | None = None

    def check(self, program: Program) -> None:
        """Type-check against the skill API."""
        with (
            _explained(),
            self._workers().checkout(
                limits=_LIMITS, type_check=True, type_check_stubs=api_source(), type_check_format="concise"
            ) as session,
        ):
            definitions, call = program.sandboxed()
            start = f"def _start() -> None:\n    {call}\n" if program.arguments else ""
            session.feed_start(f"{definitions}\n{start}")

    def run(self, program: Program) -> Run:
        """Yields each call that the skill makes, and is sent its result."""
        with _explained(), self._workers().checkout(limits=_LIMITS) as session:
            paused = session.feed_start("{}\nbool({})".format(*program.sandboxed()), print_callback=_discard)
            for _ in range(MAX_CALLS):
                if isinstance(paused, monty.MontyComplete):
                    return bool(paused.output)
                if isinstance(paused, monty.NameLookupSnapshot):
                    raise SkillError(f"The skill uses {paused.variable_name}, which it may at most call.")
                if not isinstance(paused, monty.FunctionSnapshot) or paused.is_os_function:
                    raise SkillError("A skill can't reach files or the system. It has only the skill API.")
                if not (called := primitives().get(str(paused.function_name))):
                    raise SkillError(f"{paused.function_name}() is not in the skill API.")
                result = yield called, called.check(paused.args, paused.kwargs)
                paused = paused.resume({"return_value": result})
            raise SkillError(f"The skill called the API more than {MAX_CALLS:,} times. Does it loop for ever?")

    def close(self) -> None:
        self._stack.close()

    def _workers(self) -> monty.Monty:
        with self._lock:
            self._pool = self._pool or self._stack.enter_context(
                monty.Monty(binary_path=_binary(), max_processes=MAX_RUNS, checkout_timeout=20, request_timeout=20)
            )
            return self._pool


def advance(run: Run, result: object) -> Call | bool:
    """Hand the skill the result of its last call, and return its next, or at its end what the run returns."""
    try:
        return run.send(result)
    except StopIteration as end:
        return bool(end.value)


def _binary() -> str | None:
    """Monty looks only beside this Python and on the PATH, and under ROS it may be in neither place."""
    with suppress(metadata.PackageNotFoundError):
        files = metadata.files("pydantic-monty-runtime") or []
        return next((str(file.locate()) for file in files if file.name in ("monty", "monty.exe")), None)
    return None


def _discard(_stream: str, _text: str) -> None:
    """A skill talks to the owner with say(), not print()."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except monty.MontyTypingError as error:
        faults = re.sub(r"(?m)^main\.py:(\d+):\d+: \S+", r"Line \1:", error.display()).strip().splitlines()
        raise SkillError(" ".join(faults[:3])[:600]) from None
    except monty.MontyRuntimeError as error:
        message = _PAST_LIMIT.get(type(error.exception()), f"The skill raised {error.display('type-msg')[:300]}")
        failure, frames = SkillError(message), error.traceback()[1:][-5:]
        failure.traceback = "\n".join(f"In {each.function_name}: {(each.source_line or '').strip()}" for each in frames)
        failure.functions = tuple(str(each.function_name).removeprefix(OWN) for each in frames)
        raise failure from None
    except TimeoutError:
        raise SkillError(f"{MAX_RUNS} skills are running or being rehearsed already. Try again shortly.") from None
    except monty.MontyError as error:
        raise SkillError(f"The sandbox stopped the skill: {str(error)[:300]}") from None
