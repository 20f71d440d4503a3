"""Teaching for the ways in that can't wait at a prompt. One lesson at a time, in a thread of its own."""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

from robot_agent.errors import InputError
from robot_agent.owner import Owner, check_goal
from robot_agent.reports import LessonView, SkillReport

log = logging.getLogger(__name__)


class OpenLesson:
    """`shown` is what a page displays. Its `status` is thinking, or one of `teach`'s, with ready for a preview."""

    def __init__(self, number: int, goal: str) -> None:
        self._number, self._goal = number, goal
        self._answers: queue.Queue[bool | str] = queue.Queue(1)
        self.cancelled = threading.Event()
        self._show({"status": "thinking"})

    def answer(self, answer: bool | str) -> None:
        if answer is False:
            self.cancelled.set()
        elif self.shown["status"] in ("ready", "unclear") and self.shown["open"]:
            with suppress(queue.Full):
                self._answers.put_nowait(answer if answer is True else check_goal(answer))
        else:
            raise InputError("There is no preview or question to answer.")

    def run(self, teach: Callable[[Owner], SkillReport]) -> None:
        try:
            report = teach(Owner(review=self._review, cancelled=self.cancelled))
        except InputError as error:
            report = {"status": "error", "message": str(error)}
        except Exception as error:  # the page must not wait for ever
            log.exception("The lesson failed")
            report = {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
        self._show(report, still_open=False)

    def _show(self, report: SkillReport, still_open: bool = True) -> None:
        self.shown: LessonView = {**report, "number": self._number, "goal": self._goal, "open": still_open}

    def _review(self, report: SkillReport) -> bool | str | None:
        self._show(report)
        while not self.cancelled.is_set():
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=0.1)
                self._show({"status": "thinking"})
                return answer
        return None
