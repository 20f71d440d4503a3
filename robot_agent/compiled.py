"""Compiles the hot loops with numba, as they are imported. The code is cached, so only the first start waits."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)


def compiled(signature: Any, fastmath: bool = False) -> Callable[[Function], Function]:
    """Assign to an array element by element: a tuple or an array into a slice costs seconds of compiling."""

    def compile_now(function: Function) -> Function:
        def report(seconds: float) -> None:
            log.info("First start: compiled %s.%s in %.1f s", function.__module__, function.__name__, seconds)

        with event.install_timer("numba:compile", report):
            return njit(signature, cache=True, nogil=True, fastmath=fastmath, no_cfunc_wrapper=True)(function)

    return compile_now
