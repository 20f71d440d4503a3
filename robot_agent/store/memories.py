"""Short memories, with their embeddings."""

from typing import NamedTuple

from robot_agent.store.database import Database


class Memory(NamedTuple):
    """`cue` is the text that it is found by."""

    number: int
    kind: str
    text: str
    cue: str
    importance: float
    times: int
    last_s: float


def _where(database: Database, condition: str, *values: object) -> list[Memory]:
    query = f"SELECT id, kind, text, cue, importance, times, last_s FROM memories WHERE {condition}"
    return [Memory(*row) for row in database.read(query, *values)]


def numbered(database: Database, number: int) -> list[Memory]:
    return _where(database, "id = ?", number)


def of_kind(database: Database, kind: str) -> list[Memory]:
    """Newest first."""
    return _where(database, "kind = ? ORDER BY last_s DESC", kind)


def with_cue(database: Database, kind: str, cue: str, model: str) -> list[Memory]:
    return _where(database, "kind = ? AND cue = ? AND model = ?", kind, cue, model)


def unembedded(database: Database, model: str, count: int) -> list[Memory]:
    # Unlike IS NOT, this uses the index.
    return _where(database, "model IS NULL OR model < ?1 OR model > ?1 ORDER BY last_s DESC LIMIT ?2", model, count)


def exist(database: Database) -> bool:
    return bool(database.read("SELECT 1 FROM memories LIMIT 1"))


def strengths(database: Database) -> list[tuple[int, float, int, float]]:
    return database.read("SELECT id, importance, times, last_s FROM memories")


def vectors(database: Database, model: str) -> list[tuple[int, bytes]]:
    # The + keeps SQLite off the index, which is slower for reading every row.
    return database.read("SELECT id, vector FROM memories WHERE +model = ?", model)


def add(database: Database, kind: str, text: str, cue: str, importance: float, now_s: float) -> None:
    query = """INSERT INTO memories (kind, text, cue, importance, times, last_s) VALUES (?, ?, ?, ?, 1, ?)
        ON CONFLICT (kind, text) DO UPDATE SET times = times + 1, last_s = excluded.last_s"""
    database.write(query, kind, text, cue, importance, now_s)


def embed(database: Database, number: int, model: str, vector: bytes, more_times: int) -> None:
    query = "UPDATE memories SET model = ?, vector = ?, times = times + ? WHERE id = ?"
    database.write(query, model, vector, more_times, number)


def remove(database: Database, number: int) -> None:
    database.write("DELETE FROM memories WHERE id = ?", number)
