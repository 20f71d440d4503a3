"""The record: what each run was asked, what it found, what it did and how it ended."""

import zlib
from typing import Any, Literal

from pydantic import BaseModel

from robot_agent.belief.situation import Situation
from robot_agent.body import Power
from robot_agent.geometry import Point
from robot_agent.store.database import Database

MAX_EPISODES = 10_000
MAX_BYTES = 40_000_000
MAX_STEPS = 200  # of one episode
RECENT = 300  # the episodes that learning reads
Cause = Literal["", "shut", "stuck", "dirty", "incomplete", "budget", "absent", "barred", "kept out", "interrupted"]
NOT_TRIED = ("budget", "barred", "kept out", "interrupted")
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


class Step(BaseModel):
    do: str
    target: str
    at_s: float
    power: Power = "off"  # as used
    passes: int = 1
    cause: Cause = "interrupted"  # of its failure; empty if it worked
    minutes: float = 0.0  # for one pass; 0 if a recharge or a pause came between
    battery_percent: float = 0.0
    found: float | None = None  # the dirt, as measured
    left: float | None = None
    stuck_at: Point | None = None

    @property
    def failed(self) -> bool:
        return bool(self.cause) and self.cause not in NOT_TRIED


class Episode(BaseModel):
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
    """The oldest give way, past either limit."""
    episode = episode.model_copy(update={"steps": episode.steps[:MAX_STEPS]})
    with database.writing() as db:
        row = episode.map_id, _packed(episode)
        episode.number = db.execute("INSERT INTO episodes VALUES (NULL, ?, ?)", row).lastrowid or 0
        db.execute("DELETE FROM episodes WHERE id <= ?", (episode.number - MAX_EPISODES,))
        if episode.number % 50 == 0:
            newer = "SELECT id, sum(length(content)) OVER (ORDER BY id DESC) AS size FROM episodes"
            db.execute(f"DELETE FROM episodes WHERE id IN (SELECT id FROM ({newer}) WHERE size > ?)", (MAX_BYTES,))
    return episode


def recent(database: Database, map_id: int | None, count: int = RECENT) -> list[Episode]:
    """Of one floor, or of all. Oldest first."""
    query = "SELECT id, content FROM episodes WHERE ?1 IS NULL OR map_id = ?1 ORDER BY id DESC LIMIT ?2"
    return [_unpacked(*row) for row in reversed(database.read(query, map_id, count))]


def numbered(database: Database, numbers: list[int]) -> list[Episode]:
    rows = (row for number in numbers for row in database.read("SELECT id, content FROM episodes WHERE id = ?", number))
    return [_unpacked(*row) for row in rows]


def rename_room(database: Database, map_id: int, old: str, new: str) -> None:
    def named(name: str) -> str:
        return new if name == old else name

    with database.writing() as db:
        for episode in recent(database, map_id):
            home = episode.situation
            home.rooms = {named(name): room for name, room in home.rooms.items()}
            home.objects = {thing: named(room) for thing, room in home.objects.items()}
            for step in episode.steps:
                step.target = named(step.target)
            for name, value in episode.arguments.items():
                episode.arguments[name] = [*map(named, value)] if isinstance(value, list) else named(value)
            db.execute("UPDATE episodes SET content = ? WHERE id = ?", (_packed(episode), episode.number))


def _packed(episode: Episode) -> bytes:
    return zlib.compress(episode.model_dump_json().encode())


def _unpacked(number: int, content: bytes) -> Episode:
    episode = Episode.model_validate_json(zlib.decompress(content))
    episode.number = number
    return episode
