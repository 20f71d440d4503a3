"""The threads beside the tick. docs/architecture.md says what each one owns."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

PATIENCE_S = 10.0
Result = TypeVar("Result")


class Threads:
    """Starts them, and at the end stops them, the newest first. Python aborts if it exits with one in onnxruntime."""

    def __init__(self) -> None:
        self._writer = ThreadPoolExecutor(1, "writer")
        self._running: list[tuple[threading.Thread, Callable[[], object]]] = []

    def start(self, name: str, work: Callable[[], object], stop: Callable[[], object] = lambda: None) -> None:
        thread = threading.Thread(target=work, name=name, daemon=True)
        thread.start()
        self._running = [*(each for each in self._running if each[0].is_alive()), (thread, stop)]

    def write(self, work: Callable[[], Result]) -> Future[Result]:
        """For the disk, which may keep a caller waiting. Writes are done in order."""
        return self._writer.submit(work)

    def close(self) -> None:
        while self._running:
            thread, stop = self._running.pop()
            stop()
            thread.join(PATIENCE_S)
        self._writer.shutdown()
