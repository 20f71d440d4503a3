"""What a person reads. Names, goals and models' words are printed as text, never as markup or escapes."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import IO, Any

from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

from robot_agent.errors import InputError
from robot_agent.owner import Question, yes_or_no
from robot_agent.reports import Photo
from robot_agent.situation import NEVER_CLEANED_DAYS

LOG_EVERY_S = 10.0  # when progress goes to a file
TABLES = (
    "rooms", "things", "nearest", "skills", "versions", "evidence", "checks", "obstacles", "detections",
    "episodes", "changes", "schedules", "practised", "results", "summary", "primitives", "notes", "drops", "unreached",
    "floors",
)  # fmt: skip
# The columns that fit a terminal.
BRIEF = {"results": ("world", "seed", "run", "status", "coverage", "efficiency", "sim_seconds", "docked")}


def as_text(value: object) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in str(value)))


class Terminal:
    """Progress and messages, on standard error."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._status: Status | None = None
        self._logged = ("", 0.0)
        self._asking: Question | None = None
        self.shown: dict[str, Any] = {}  # parts of the report that the owner has already seen

    def progress(self, text: str) -> None:
        """`text` is an activity, a colon and its details. With none, the work is over."""
        if not text or (self._asking and not self._asking.reply.done()):
            self.quiet()
        elif self._console.is_terminal:
            self._status = self._status or self._console.status("")
            self._status.update(as_text(text))
            self._status.start()
        elif (activity := text.partition(":")[0]) != self._logged[0] or time.monotonic() > self._logged[1]:
            self._logged = activity, time.monotonic() + LOG_EVERY_S
            self.tell(text)

    def tell(self, text: str) -> None:
        self._console.print(as_text(text))

    def review(self, report: Mapping[str, Any], cancelled: threading.Event) -> bool | str | None:
        """Show a preview or a question, and wait for the owner's answer."""
        self.quiet()
        show(report, sys.stderr)
        self.shown = {key: report.get(key) for key in ("code", "preview", "expected_minutes")}
        prompt = "Keep it? Type yes, no, or what to change: " if "code" in report else "Your answer: "
        prompt = "Type yes or no: " if report["status"] == "waiting" else prompt
        while True:
            self._console.print(prompt, end="")
            if (line := _read_line(cancelled.is_set)) is None:
                return None
            answer = line.decode(errors="replace").strip()
            if answer or not line:
                return (answer or None) if (agreed := yes_or_no(answer)) is None else agreed

    def ask(self, question: Question) -> None:
        """The answer is read in a thread, since the robot must go on ticking."""

        def listen() -> None:
            while line := _read_line(question.reply.done):
                try:
                    return question.answer(line.decode(errors="replace"))
                except InputError as error:
                    self.tell(str(error))

        self.quiet()
        self.tell(str(question))
        self._asking = question
        threading.Thread(target=listen, name="answer", daemon=True).start()

    def show(self, photo: Photo) -> None:
        self.tell(f"Photo: {photo['caption']} {photo['file']}".replace("  ", " ", 1))

    def quiet(self) -> None:
        if self._status:
            self._status.stop()


def _read_line(given_up: Callable[[], bool]) -> bytes | None:
    """Empty at the end of the input. Unbuffered, so that select sees every line, and polled, so that it can give up."""
    line = b""
    while not line.endswith(b"\n"):
        ready = select.select([0], [], [], 0.1)[0]
        if given_up():
            return None
        if ready:
            if not (byte := os.read(0, 1)):
                break
            line += byte
    return line


def show(report: Mapping[str, Any], file: IO[str]) -> None:
    """A report as sentences and tables."""
    console = Console(file=file)
    if "reading" in report and "cleaned_m2" not in report:
        return console.print(as_text(report["message"]), soft_wrap=True)
    if "code" in report and "cleaned_m2" not in report:
        console.print(as_text(report["code"].expandtabs(4)), soft_wrap=True)
    if "markdown" in report:
        console.print(as_text(report["markdown"]), soft_wrap=True, end="")
    for key in TABLES:
        if rows := report.get(key):
            rows = [{column: row[column] for column in BRIEF.get(key, row)} for row in rows]
            table = Table(box=None, header_style="bold", pad_edge=False)
            for column, value in rows[0].items():
                heading = key if column == "name" else column.replace("_m2", " m²").replace("_", " ")
                table.add_column(heading, justify="left" if isinstance(value, str) else "right")
            for row in rows:
                if row.get("days_since_clean") == NEVER_CLEANED_DAYS:
                    row["days_since_clean"] = "never cleaned"
                table.add_row(*map(as_text, row.values()))
            console.print(table, "")
    for line in _sentences(report):
        console.print(as_text(line), soft_wrap=True)


def _sentences(report: Mapping[str, Any]) -> list[str]:
    lines = list(report.get("preview", []))
    if "expected_minutes" in report:
        minutes, percent = (max(report[key], 1) for key in ("expected_minutes", "expected_battery_percent"))
        lines.append(f"About {minutes:.0f} min and {percent:.0f}% battery.")
    if "cleaned_m2" in report:
        where = "on its dock" if report["docked"] else "off its dock"
        minutes = report["sim_seconds"] / 60
        cleaned = f"{report['cleaned_m2']} m² cleaned in " if report["cleaned_m2"] else ""
        lines.append(
            f"{report['status'].capitalize()}: {cleaned}{minutes:.1f} min, "
            f"{report['driven_m']:.0f} m driven. The robot is {where}, with {report['battery_percent']:.0f}% battery."
        )
    if "llm_calls" in report:
        costs = [f"{report['llm_calls']} model call{'s' * (report['llm_calls'] != 1)}"]
        costs += [f"{report['tokens']:,} tokens"] if report["tokens"] else []
        costs += [f"{report['money']:.4f} in money"] if report["money"] else []
        costs += [f"{report['battery_used_percent']:g}% battery"] if "battery_used_percent" in report else []
        lines.append(f"Cost: {', '.join(costs)}.")
    lines += [f"During the job, {notice}." for notice in report.get("notices", ()) if "state" not in report]
    if lacks := report.get("lacks"):
        stairs = " Keep it away from stairs." if "cliff sensors" in lacks else ""
        lines.append(f"This robot has no {', no '.join(lacks)}.{stairs}")
    if "scans" in report:
        lines.append(f"Mapped {report['scans']:,} scans and closed {report['loops_closed']} loops: {report['map']}")
        lines += report["assumptions"]
    lines += [report["message"]] if report.get("message") else []
    lines += [f"Proposed: {change}" for change in report.get("proposed", ())]
    return lines + ([f"Picture: {report['picture']}"] if "picture" in report else [])
