"""A backup: a copy of the database, with a `files` table for what lies beside it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from robot_agent.errors import InputError
from robot_agent.store.database import Database


def write(database: Database, files: Sequence[Path], path: Path) -> None:
    database.copy_to(path)
    with closing(sqlite3.connect(path)) as copy, copy:
        copy.execute("DROP TABLE IF EXISTS files")
        copy.execute("CREATE TABLE files (name TEXT PRIMARY KEY, content BLOB NOT NULL)")
        copy.executemany("INSERT INTO files VALUES (?, ?)", ((file.name, file.read_bytes()) for file in files))


def take_files(database: Database) -> dict[str, bytes] | None:
    """Leaves a plain state database. None for a backup with no such table."""
    if not database.read("SELECT 1 FROM sqlite_master WHERE name = 'files'"):
        return None
    with database.writing() as db:
        files = dict(db.execute("SELECT name, content FROM files"))
        db.execute("DROP TABLE files")
    return files


def check(database: Database) -> None:
    if database.read("PRAGMA integrity_check") != [("ok",)]:
        raise InputError(f"{database.path} is damaged.")
