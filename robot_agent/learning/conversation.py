"""What the owner said last, so that the next sentence can correct it, confirm it, or answer a question about it."""

import time
from typing import Literal

from pydantic import BaseModel

from robot_agent.planner.intents import Intent
from robot_agent.planner.lesson import Lesson
from robot_agent.store.database import Database

KEPT_S = 600.0


class Turn(BaseModel):
    """One request, with the remarks on it so far."""

    format: Literal[1] = 1
    goal: str
    remarks: list[str] = []
    code: str = ""  # as it was read
    waits_for: Literal["yes", "answer"] | None = None
    rules: list[Intent] = []  # that it made, and a correction replaces
    schedules: list[int] = []  # likewise
    at_s: float = 0.0

    @property
    def text(self) -> str:
        return Lesson(self.goal, "", remarks=self.remarks).text


def last_turn(database: Database, running: str | None = None) -> Turn | None:
    """`running` is the goal of the job under way, which can be corrected for as long as it lasts."""
    turn = Turn.model_validate_json(stored) if (stored := database.setting("conversation")) else None
    if turn and (time.time() < turn.at_s + KEPT_S or turn.text == running):
        return turn
    return Turn(goal=running) if running else None


def keep_turn(database: Database, turn: Turn | None) -> None:
    database.set_setting(
        "conversation", turn.model_copy(update={"at_s": time.time()}).model_dump_json() if turn else ""
    )


def note_job(database: Database, goal: str) -> None:
    """However it was started, it is what a correction now means."""
    if not (turn := last_turn(database)) or (turn.text != goal and not turn.waits_for):
        keep_turn(database, Turn(goal=goal))
