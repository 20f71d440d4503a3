"""Runs slow work beside the tick. Results are handed over only between ticks, so that a run can be replayed."""

import logging
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Background:
    """On a live robot, work runs in threads. In lockstep it runs between ticks, so a seed gives one run."""

    def __init__(self, lockstep: bool) -> None:
        self._lockstep, self._threads = lockstep, ThreadPoolExecutor(4, "background")
        self._pending: dict[int, tuple[Future[Any], Callable[[], Any], Callable[[], bool]]] = {}
        self._count = self._tick_count = 0
        self.failing: set[str] = set()  # the kinds of work whose last attempt failed

    def attempt(self, kind: str, work: Callable[[], Result]) -> Future[Result | None]:
        """For work that the robot can do without for a while. A failure gives None, and puts `kind` in `failing`."""
        outcome: Future[Result | None] = Future()

        def hand_over(done: Future[Result]) -> None:
            if (error := done.exception()) is None:
                self.failing.discard(kind)
            elif kind not in self.failing:
                self.failing.add(kind)
                log.error("%s failed: %r", kind.capitalize(), error)
                log.debug("Its traceback", exc_info=error)
            outcome.set_result(None if error else done.result())

        self.submit(work).add_done_callback(hand_over)
        return outcome

    def submit(self, work: Callable[[], Result], lag_ticks: int = 0) -> Future[Result]:
        """In lockstep, work with a lag gets a thread too, and is handed over exactly that many ticks later."""
        future: Future[Result] = Future()
        self._count, due = self._count + 1, self._tick_count + lag_ticks
        if self._lockstep:
            result = self._threads.submit(work).result if lag_ticks else work
            self._pending[self._count] = future, result, lambda: self._tick_count > due
        else:
            running = self._threads.submit(work)
            self._pending[self._count] = future, running.result, running.done
        return future

    def between_ticks(self, only: Collection[int] | None = None) -> list[int]:
        """Hand over what is ready, or in a replay what was. Returns the numbers of those pieces of work."""
        self._tick_count += 1
        ready = [k for k, (_, _, is_ready) in self._pending.items() if (is_ready() if only is None else k in only)]
        for future, result, _ in map(self._pending.pop, ready):
            try:
                future.set_result(result())
            except Exception as error:
                future.set_exception(error)
        return ready

    def close(self) -> None:
        self._pending.clear()
        self._threads.shutdown(cancel_futures=True)
