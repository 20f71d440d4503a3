"""The record: what each run was asked, what it found, what it did and how it ended."""

import zlib
from typing import Any, Literal

from pydantic import BaseModel

from robot_agent.situation import Situation
from robot_agent.steps import Step
from robot_agent.store import learning as stored
from robot_agent.store.database import Database

MAX_STEPS = 200  # of one episode
RECENT = 300  # the episodes that learning reads
CAUSE_WORDS = {
    "shut": "no way in",
    "stuck": "got stuck",
    "dirty": "still dirty afterwards",
    "incomplete": "not finished",
    "budget": "out of time",
    "absent": "not found",
    "barred": "against the house rules",
    "kept out": "kept out",
    "interrupted": "interrupted",
}


class Episode(BaseModel):
    """One run of one goal."""

    format: Literal[1] = 1
    number: int = 0
    map_id: int
    goal: str
    started_s: float
    ended_s: float
    status: str
    message: str = ""
    skill: str = ""
    arguments: dict[str, Any] = {}
    hash: str = ""
    situation: Situation  # as believed at the start
    steps: list[Step] = []
    outside: str = ""  # what went wrong that no skill or rule has a hand in
    crashed: bool = False  # the skill raised an error

    @property
    def outcome(self) -> Literal["success", "recovered", "failure"]:
        """Recovered: a step failed, and the skill had another way."""
        failed = [k for k, step in enumerate(self.steps) if step.failed]
        if self.status == "done" and not failed:
            return "success"
        retried = all(any(not s.cause and s.target == self.steps[k].target for s in self.steps[k:]) for k in failed)
        return "recovered" if failed and retried and self.status in ("done", "partial") else "failure"

    @property
    def summary(self) -> str:
        faults = dict.fromkeys(f"{step.target}: {CAUSE_WORDS[step.cause]}" for step in self.steps if step.failed)
        why = "; ".join(faults) or self.outside or (self.message[:120] if self.crashed else "")
        return f'"{self.goal[:200]}" ended as {self.status}' + (f" ({why})." if why else ".")


def add(database: Database, episode: Episode) -> Episode:
    episode = episode.model_copy(update={"steps": episode.steps[:MAX_STEPS]})
    episode.number = stored.add_episode(database, episode.map_id, _packed(episode))
    return episode


def recent(database: Database, map_id: int | None, count: int = RECENT) -> list[Episode]:
    """Of one floor, or of all. Oldest first."""
    return [_unpacked(*row) for row in reversed(stored.newest_episodes(database, map_id, count))]


def numbered(database: Database, numbers: list[int]) -> list[Episode]:
    return [_unpacked(number, content) for number in numbers if (content := stored.episode(database, number))]


def rename_room(database: Database, map_id: int, old: str, new: str) -> None:
    def named(name: str) -> str:
        return new if name == old else name

    with database.writing():
        for episode in recent(database, map_id):
            episode.situation.rename_room(old, new)
            for step in episode.steps:
                step.target = named(step.target)
            for name, value in episode.arguments.items():
                episode.arguments[name] = [*map(named, value)] if isinstance(value, list) else named(value)
            stored.replace_episode(database, episode.number, _packed(episode))


def _packed(episode: Episode) -> bytes:
    return zlib.compress(episode.model_dump_json().encode())


def _unpacked(number: int, content: bytes) -> Episode:
    episode = Episode.model_validate_json(zlib.decompress(content))
    episode.number = number
    return episode
