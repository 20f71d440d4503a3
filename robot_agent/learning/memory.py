"""Short memories, retrieved by relevance, recency and importance. Duplicates merge, and stale ones fade."""

from typing import Literal, NamedTuple

import numpy as np

from robot_agent.belief.dirt import DAY_S
from robot_agent.geometry import Array
from robot_agent.library.retrieval import embedder
from robot_agent.store.database import Database

Kind = Literal["success", "recovered", "failure", "ranking", "preference"]
IMPORTANCE = {"success": 0.2, "recovered": 0.5, "failure": 0.6, "ranking": 0.7, "preference": 1.0}
HALF_LIFE_DAYS = 90.0  # for an importance of 1, and longer with each repeat
FADED = 0.02
SAME_COSINE = 0.985
MIN_COSINE = 0.45
MAX_MEMORIES = 10_000
MAX_TEXT_CHARS = 600
EMBEDDED_AT_ONCE = 100
SHORTLIST = 100  # the most relevant, which are then ranked in full


class Memory(NamedTuple):
    kind: str
    text: str
    times: int


def remember(database: Database, kind: Kind, text: str, now_s: float, cue: str | None = None) -> None:
    """It will be found by its likeness to `cue`, or else to its text. Embedding waits until something is recalled."""
    with database.writing() as db:
        db.execute(
            """INSERT INTO memories (kind, text, cue, importance, times, last_s) VALUES (?, ?, ?, ?, 1, ?)
            ON CONFLICT (kind, text) DO UPDATE SET times = times + 1, last_s = excluded.last_s""",
            (kind, text[:MAX_TEXT_CHARS], (cue or text)[:MAX_TEXT_CHARS], IMPORTANCE[kind], now_s),
        )
        rows = np.array(db.execute("SELECT id, importance, times, last_s FROM memories").fetchall())
        strength = rows[:, 1] * _recency(rows[:, 1:], now_s)
        gone = {*rows[strength < FADED, 0], *rows[np.argsort(-strength)[MAX_MEMORIES:], 0]}
        db.executemany("DELETE FROM memories WHERE id = ?", [(int(number),) for number in gone])


def recollect(database: Database, goal: str, now_s: float, count: int = 3) -> list[Memory]:
    if not database.read("SELECT 1 FROM memories LIMIT 1"):
        return []
    model = embedder()
    _embed_new(database)
    # The + keeps SQLite off the index, which is slower for reading every row.
    numbers, stored = zip(*database.read("SELECT id, vector FROM memories WHERE +model = ?", model.name), strict=True)
    vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1)
    relevance = np.einsum("ij,j->i", vectors, model.embed(goal).astype(np.float32) / 127)
    scored = []
    for k in np.argsort(-relevance)[: min(SHORTLIST, int((relevance >= MIN_COSINE).sum()))]:
        query = "SELECT kind, text, importance, times, last_s FROM memories WHERE id = ?"
        for kind, text, *facts in database.read(query, numbers[k]):
            scored.append(
                (2 * relevance[k] + _recency(np.array(facts), now_s) + facts[0], Memory(kind, text, facts[1]))
            )
    return [memory for _, memory in sorted(scored, reverse=True)[:count]]


def _embed_new(database: Database) -> None:
    """One that means the same as an older one takes over its count."""
    model = embedder()
    stale = "model IS NULL OR model < ?1 OR model > ?1"  # unlike IS NOT, this uses the index
    query = f"SELECT id, kind, text, cue FROM memories WHERE {stale} ORDER BY last_s DESC LIMIT ?2"
    for number, kind, text, cue in reversed(database.read(query, model.name, EMBEDDED_AT_ONCE)):
        vector = np.rint(127 * model.embed(cue)).astype(np.int8).tobytes()
        with database.writing() as db:
            alike = "SELECT id, text, times FROM memories WHERE kind = ? AND cue = ? AND model = ?"
            for other, other_text, times in db.execute(alike, (kind, cue, model.name)).fetchall():
                if model.embed(text) @ model.embed(other_text) >= SAME_COSINE:
                    db.execute("UPDATE memories SET times = times + ? WHERE id = ?", (times, number))
                    db.execute("DELETE FROM memories WHERE id = ?", (other,))
            db.execute("UPDATE memories SET model = ?, vector = ? WHERE id = ?", (model.name, vector, number))


def _recency(rows: Array, now_s: float) -> Array:
    importance, times, last_s = rows.T
    return 0.5 ** (np.maximum(now_s - last_s, 0) / DAY_S / (HALF_LIFE_DAYS * importance * (1 + np.log(times))))
