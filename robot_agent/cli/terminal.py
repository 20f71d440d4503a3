"""What a person reads. Names, goals and models' words are printed as text, never as markup or escapes."""

import time
from typing import IO, Any

from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

LOG_EVERY_S = 10.0  # when progress goes to a file


def as_text(value: object) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in str(value)))


class Terminal:
    """Progress and messages, on standard error."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._status: Status | None = None
        self._logged = ("", 0.0)

    def progress(self, text: str) -> None:
        """`text` is an activity, a colon and its details."""
        if self._console.is_terminal:
            self._status = self._status or self._console.status("")
            self._status.update(as_text(text))
            self._status.start()
        elif (activity := text.partition(":")[0]) != self._logged[0] or time.monotonic() > self._logged[1]:
            self._logged = activity, time.monotonic() + LOG_EVERY_S
            self.tell(text)

    def tell(self, text: str) -> None:
        self._console.print(as_text(text))

    def quiet(self) -> None:
        if self._status:
            self._status.stop()


def show(report: dict[str, Any], file: IO[str]) -> None:
    """A report as sentences and tables."""
    console = Console(file=file)
    for key in ("rooms", "things", "nearest"):
        if rows := report.get(key):
            table = Table(box=None, header_style="bold", pad_edge=False)
            for column, value in rows[0].items():
                heading = key if column == "name" else column.replace("_m2", " m²").replace("_", " ")
                table.add_column(heading, justify="left" if isinstance(value, str) else "right")
            for row in rows:
                table.add_row(*map(as_text, row.values()))
            console.print(table, "")
    for line in _sentences(report):
        console.print(as_text(line), soft_wrap=True)


def _sentences(report: dict[str, Any]) -> list[str]:
    lines = []
    if "cleaned_m2" in report:
        where = "on its dock" if report["docked"] else "off its dock"
        minutes = report["sim_seconds"] / 60
        lines.append(
            f"{report['status'].capitalize()}: {report['cleaned_m2']} m² cleaned in {minutes:.1f} min, "
            f"{report['driven_m']:.0f} m driven. The robot is {where}, with {report['battery_percent']:.0f}% battery."
        )
    if "scans" in report:
        lines.append(f"Mapped {report['scans']:,} scans and closed {report['loops_closed']} loops: {report['map']}")
    lines += [report["message"]] if report.get("message") else []
    return lines + ([f"Picture: {report['picture']}"] if "picture" in report else [])
