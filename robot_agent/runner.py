"""Runs independent tasks here, on local processes or on a Ray cluster. A lost worker's task is run again."""

import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar
from urllib.parse import urlsplit

from robot_agent.errors import InputError

TRIES = 4
POLL_S = 0.2
Task = TypeVar("Task")
Result = TypeVar("Result")


class Runner:
    """A function must be importable and its tasks self-contained, since a worker may be another machine.

    Workers start with the first task, and last until `close`. Once `cancelled` is set, no more results come.
    """

    def __init__(self, jobs: int = 1, ray: str | None = None, cancelled: threading.Event | None = None) -> None:
        if jobs > 1 and ray:
            raise InputError("Give --jobs or --ray, and not both.")
        self.on_cluster = ray is not None
        self.in_process = jobs == 1 and ray is None
        self._jobs, self._address, self._cancelled = jobs, ray, cancelled or threading.Event()
        self._scratch = ""
        self._pool: ProcessPoolExecutor | None = None
        self._ray: Any = None

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        return [result for _, result in sorted(self.each(function, tasks), key=lambda pair: pair[0])]

    def each(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[tuple[int, Result]]:
        """Each result with its task's index, as it comes."""
        if self.in_process:
            return ((k, function(task)) for k, task in enumerate(tasks) if not self._cancelled.is_set())
        return (self._on_ray if self.on_cluster else self._on_processes)(function, tasks)

    def close(self) -> None:
        if self._pool:
            # It would otherwise finish the tasks under way. Python 3.14 has `terminate_workers` for this.
            for process in list(self._pool._processes.values()):
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            shutil.rmtree(self._scratch, ignore_errors=True)
        if self._ray:
            self._ray.shutdown()
        self._pool = self._ray = None

    def _on_processes(self, function: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        left, fruitless = dict(enumerate(tasks)), 0
        while left:
            before = len(left)
            try:
                futures = {self._local_pool().submit(function, task): index for index, task in left.items()}
            except BrokenProcessPool:
                futures = {}
            while futures:
                if self._cancelled.is_set():
                    return
                for future in wait(futures, POLL_S, FIRST_COMPLETED).done:
                    index = futures.pop(future)
                    if not isinstance(future.exception(), BrokenProcessPool):
                        del left[index]
                        yield index, future.result()
            if left:
                self.close()
            if (fruitless := fruitless + 1 if len(left) == before else 0) == TRIES:
                raise InputError("The workers keep dying. Is there memory enough for this many --jobs?")

    def _local_pool(self) -> ProcessPoolExecutor:
        if not self._pool:
            self._scratch = tempfile.mkdtemp(prefix="robot-agent-")  # a killed worker can't tidy up after itself
            afresh = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._jobs, afresh, _start_worker, (self._scratch,))
        return self._pool

    def _on_ray(self, function: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        ray = self._ray = self._ray or _join(str(self._address))
        try:
            remote = ray.remote(max_retries=TRIES)(_call)
            pending = {remote.remote(function, task): index for index, task in enumerate(tasks)}
            while pending and not self._cancelled.is_set():
                for done in ray.wait(list(pending), timeout=POLL_S)[0]:
                    result, error = ray.get(done)
                    if error:
                        raise error
                    yield pending.pop(done), result
        except ray.exceptions.RayError as error:
            last_line = str(error).strip().rpartition("\n")[2]
            raise InputError(f"A Ray worker failed ({last_line}). Has each one this version of robot_agent?") from None


def _call(function: Callable[[Task], Any], task: Task) -> tuple[Any, Exception | None]:
    """The task's own error comes back as it is, so that it can be told from the cluster's."""
    try:
        return function(task), None
    except Exception as error:
        return None, error


def _start_worker(scratch: str) -> None:
    """Ctrl-C is the parent's to handle, and a worker ends when the parent does, however that came about."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _join(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError('--ray needs Ray. In a checkout, run: pip install ".[ray]"') from None
    try:
        if address != "auto":  # Ray itself keeps trying a dead address for minutes
            parts = urlsplit(address if "//" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("give HOST:PORT, or auto")
            socket.create_connection((parts.hostname, parts.port), 5).close()
        ray.init(address, log_to_driver=False, logging_level="error")
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Can't join a Ray cluster at {address!r}: {error}. Is `ray start --head` running?") from None
    return ray
