"""Short memories, retrieved by relevance, recency and importance. Duplicates merge, and stale ones fade."""

from typing import Literal

import numpy as np

from robot_agent.belief.dirt import DAY_S
from robot_agent.geometry import Array
from robot_agent.library.retrieval import embedder
from robot_agent.store import memories
from robot_agent.store.database import Database
from robot_agent.store.memories import Memory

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


def remember(database: Database, kind: Kind, text: str, now_s: float, cue: str | None = None) -> None:
    """It will be found by its likeness to `cue`, or else to its text. Embedding waits until something is recalled."""
    with database.writing():
        memories.add(database, kind, text[:MAX_TEXT_CHARS], (cue or text)[:MAX_TEXT_CHARS], IMPORTANCE[kind], now_s)
        rows = np.array(memories.strengths(database))
        strength = rows[:, 1] * _recency(rows[:, 1:], now_s)
        for number in {*rows[strength < FADED, 0], *rows[np.argsort(-strength)[MAX_MEMORIES:], 0]}:
            memories.remove(database, int(number))


def recollect(database: Database, goal: str, now_s: float, count: int = 3) -> list[Memory]:
    if not memories.exist(database):
        return []
    model = embedder()
    _embed_new(database)
    numbers, stored = zip(*memories.vectors(database, model.name), strict=True)
    vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1)
    relevance = np.einsum("ij,j->i", vectors, model.embed(goal).astype(np.float32) / 127)
    scored = []
    for k in np.argsort(-relevance)[: min(SHORTLIST, int((relevance >= MIN_COSINE).sum()))]:
        for found in memories.numbered(database, numbers[k]):
            scored.append((2 * relevance[k] + _recency(np.array(found[-3:]), now_s) + found.importance, found))
    return [memory for _, memory in sorted(scored, reverse=True)[:count]]


def _embed_new(database: Database) -> None:
    """One that means the same as an older one takes over its count."""
    model = embedder()
    for new in reversed(memories.unembedded(database, model.name, EMBEDDED_AT_ONCE)):
        vector = np.rint(127 * model.embed(new.cue)).astype(np.int8).tobytes()
        with database.writing():
            alike = memories.with_cue(database, new.kind, new.cue, model.name)
            same = [old for old in alike if model.embed(new.text) @ model.embed(old.text) >= SAME_COSINE]
            for old in same:
                memories.remove(database, old.number)
            memories.embed(database, new.number, model.name, vector, sum(old.times for old in same))


def _recency(rows: Array, now_s: float) -> Array:
    importance, times, last_s = rows.T
    return 0.5 ** (np.maximum(now_s - last_s, 0) / DAY_S / (HALF_LIFE_DAYS * importance * (1 + np.log(times))))
