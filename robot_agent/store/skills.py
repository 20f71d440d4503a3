"""Every version of every taught skill, the evidence for them, and a cache of embeddings."""

import time
from collections.abc import Callable
from typing import NamedTuple

from robot_agent.store.database import Database


class Version(NamedTuple):
    """One version of a skill. With no source, it is a removal."""

    version: int
    source: str | None
    goal: str
    author: str
    created_s: float


def history(database: Database, name: str) -> list[Version]:
    """Oldest first."""
    query = "SELECT version, source, goal, author, created_s FROM skill_versions WHERE name = ? ORDER BY version"
    return [Version(*row) for row in database.read(query, name)]


def index(database: Database) -> dict[str, str]:
    """The facts of each skill that has not been removed, newest first."""
    return dict(database.read("SELECT name, facts FROM skills ORDER BY id DESC"))


def add_version(database: Database, name: str, source: str | None, facts: str | None, goal: str, author: str) -> None:
    query = """INSERT INTO skill_versions SELECT NULL, ?1, coalesce(max(version), 0) + 1, ?2, ?3, ?4, ?5, ?6
        FROM skill_versions WHERE name = ?1"""
    database.write(query, name, source, facts, goal, author, time.time())


def add_evidence(database: Database, digest: str, kind: str, passes: int, failures: int) -> None:
    query = """INSERT INTO evidence VALUES (?, ?, ?, ?) ON CONFLICT (hash, kind)
        DO UPDATE SET passes = passes + excluded.passes, failures = failures + excluded.failures"""
    database.write(query, digest, kind, passes, failures)


def evidence(database: Database, digest: str) -> list[tuple[str, int, int]]:
    return database.read("SELECT kind, passes, failures FROM evidence WHERE hash = ?", digest)


def embeddings(database: Database, model: str) -> dict[str, bytes]:
    return dict(database.read("SELECT text, vector FROM embeddings WHERE model = ?", model))


def add_embeddings(database: Database, model: str, vectors: dict[str, bytes]) -> None:
    with database.writing() as db:
        db.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)", [(model, *row) for row in vectors.items()])


def add_phrase(database: Database, phrase: str, skill: str, arguments: str) -> None:
    database.write("INSERT OR REPLACE INTO phrases VALUES (?, ?, ?)", phrase, skill, arguments)


def phrases(database: Database) -> dict[str, tuple[str, str]]:
    """Wordings that no docstring has, each with its skill and its arguments as JSON."""
    return {phrase: (skill, arguments) for phrase, skill, arguments in database.read("SELECT * FROM phrases")}


def forget_phrases(database: Database, argument: str) -> None:
    database.write("DELETE FROM phrases WHERE instr(arguments, ?)", argument)


def crashes(database: Database) -> list[tuple[int, str]]:
    return database.read("SELECT id, content FROM crashes ORDER BY id")


def put_crash(database: Database, number: int, content: str) -> int:
    """With the number 0, it is a new one."""
    return database.write("INSERT OR REPLACE INTO crashes VALUES (nullif(?, 0), ?)", number, content)


def remove_crash(database: Database, number: int) -> None:
    database.write("DELETE FROM crashes WHERE id = ?", number)


def removed(database: Database) -> list[str]:
    return database.column("SELECT DISTINCT name FROM skill_versions WHERE name NOT IN (SELECT name FROM skills)")


def rename(database: Database, old: str, new: str, rewrite: Callable[[str], str]) -> None:
    """Every version, so that a rollback keeps the new name."""
    for row, source in database.read("SELECT id, source FROM skill_versions WHERE name = ?", old):
        database.write(
            "UPDATE skill_versions SET name = ?, source = ? WHERE id = ?", new, source and rewrite(source), row
        )
    database.write("UPDATE phrases SET skill = ? WHERE skill = ?", new, old)
