"""Compiles the hot loops with numba, as they are imported. The code is cached, so only the first start waits."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core import event

from robot_agent.cores import usable_cores

Function = TypeVar("Function", bound=Callable[..., Any])
# On a first start a second process compiles these into the cache. They import little, and are needed late.
ASIDE = (
    "belief.splitter", "belief.floormemory", "belief.calibration.response", "belief.trail", "safety.arcs",
    "safety.utility", "motion.tour",
)  # fmt: skip
log = logging.getLogger(__name__)


def compiled(signature: Any, fastmath: bool = False) -> Callable[[Function], Function]:
    """Assign to an array element by element: a tuple or an array into a slice costs seconds of compiling."""

    def compile_now(function: Function) -> Function:
        def report(seconds: float) -> None:
            log.info("First start: compiled %s.%s in %.1f s", function.__module__, function.__name__, seconds)
            _compile_aside()

        with event.install_timer("numba:compile", report):
            return njit(signature, cache=True, nogil=True, fastmath=fastmath, no_cfunc_wrapper=True)(function)

    return compile_now


@cache
def _compile_aside() -> subprocess.Popen[bytes] | None:
    if "ROBOT_AGENT_COMPILING" in os.environ or usable_cores() == 1:
        return None
    command = [sys.executable, "-c", "import " + ", ".join(f"robot_agent.{module}" for module in ASIDE)]
    environment, quiet = os.environ | {"ROBOT_AGENT_COMPILING": "1"}, subprocess.DEVNULL
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], env=environment, stdout=quiet, stderr=quiet)
