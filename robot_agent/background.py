"""Runs slow work beside the tick."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class Background:
    """On a live robot, work runs in threads. In lockstep it runs between ticks, so a seed gives one run."""

    def __init__(self, lockstep: bool) -> None:
        self._threads = None if lockstep else ThreadPoolExecutor(3, "background")
        self._waiting: list[tuple[Future[Any], Callable[[], Any]]] = []

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        if self._threads:
            return self._threads.submit(work)
        future: Future[Result] = Future()
        self._waiting.append((future, work))
        return future

    def between_ticks(self) -> None:
        while self._waiting:
            future, work = self._waiting.pop(0)
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    def close(self) -> None:
        self._waiting.clear()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
