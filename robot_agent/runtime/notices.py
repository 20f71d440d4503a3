"""What needs a person. A notice stays, through restarts, until it is dismissed."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from robot_agent.errors import InputError
from robot_agent.reports import Notice, NoticeKind, RunReport
from robot_agent.store.database import Database

MAX_NOTICES = 30
MAX_CHARS = 400
BIN_M2 = 400.0  # no supported base senses its bin, so it is taken to be full after this much floor


class Notices:
    """`write` may put the storing of them off to another thread."""

    def __init__(self, database: Database, write: Callable[[Callable[[], None]], object] = lambda now: now()) -> None:
        self._database, self._write, self._lock = database, write, threading.Lock()
        self.open: list[Notice] = json.loads(database.setting("notices") or "[]")

    def add(self, kind: NoticeKind, text: str, photo: int | None = None) -> None:
        with self._lock:
            others = [notice for notice in self.open if (notice["kind"], notice["text"]) != (kind, text[:MAX_CHARS])]
            number = max((notice["number"] for notice in self.open), default=0) + 1
            notice: Notice = {"number": number, "kind": kind, "text": text[:MAX_CHARS], "at_s": round(time.time())}
            if photo:
                notice["photo"] = photo
            self._keep([*others, notice][-MAX_NOTICES:])

    def dismiss(self, number: int) -> NoticeKind | None:
        """Returns its kind."""
        with self._lock:
            kind = next((notice["kind"] for notice in self.open if notice["number"] == number), None)
            if kind == "bin":
                self._database.set_setting("bin_m2", "0")
            self._keep([notice for notice in self.open if notice["number"] != number])
        return kind

    def withdraw(self, kind: NoticeKind) -> None:
        with self._lock:
            self._keep([notice for notice in self.open if notice["kind"] != kind])

    def after_job(self, goal: str, report: RunReport) -> None:
        ran = "kind" not in report or "episode" in report  # a question or a rule gets a reply, and no notice
        if report["status"] not in ("done", "cancelled") and ran:
            self.add("stuck" if report.get("needs_help") else "missed", f'"{goal[:80]}": {report.get("message", "")}')
        if report.get("proposed"):
            self.add("proposed", "The robot has learned something, and proposes a change.")
        if report.get("cleaned_m2") and "vacuum" not in report["lacks"]:
            with suppress(InputError):
                in_bin_m2 = float(self._database.setting("bin_m2") or 0) + report["cleaned_m2"]
                self._database.set_setting("bin_m2", str(in_bin_m2))
                if in_bin_m2 >= BIN_M2:
                    self.add("bin", "The bin is probably full. Empty it, then dismiss this.")

    def _keep(self, notices: list[Notice]) -> None:
        self.open = notices
        self._write(lambda: self._database.set_setting("notices", json.dumps(notices)))
