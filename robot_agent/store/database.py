"""Opens the state folder's database. Writes are atomic, and several processes can share it."""

import fcntl
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from robot_agent.errors import InputError
from robot_agent.files import make_folder, writable_folder
from robot_agent.store.schema import FIRST_SETTINGS, MIGRATIONS

BUSY_S = 30
FILE = "state.db"


def state_folder(state: Path | None) -> Path:
    return make_folder(state or user_data_path("robot_agent"))


class Database:
    """One connection to state.db, which any thread may use."""

    def __init__(self, state: Path | None) -> None:
        self.folder = state_folder(state)
        self.path = self.folder / FILE
        self._lock = threading.RLock()
        with self._guarded():
            if not self.path.exists():
                _create(self.path)
            if not self.path.stat().st_size:
                raise sqlite3.DatabaseError("it is empty, so what it held is lost")
            self._db = sqlite3.connect(self.path, BUSY_S, isolation_level=None, check_same_thread=False)
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def read(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.read(query, *values)]

    def write(self, query: str, *values: object) -> int:
        """Returns the id of the row inserted."""
        with self.writing() as db:
            return db.execute(query, values).lastrowid or 0

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Inside another, it is part of that one."""
        with self._guarded():
            if self._db.in_transaction:
                yield self._db
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    def setting(self, key: str) -> str | None:
        return next(iter(self.column("SELECT value FROM settings WHERE key = ?", key)), None)

    def set_setting(self, key: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def check_writable(self) -> None:
        """For before long work, whose result would be lost at its end."""
        writable_folder(self.folder)
        with self.writing() as db:
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def revision(self) -> int:
        """Changes whenever another connection has written."""
        return self.read("PRAGMA data_version")[0][0]

    def copy_to(self, other: Path) -> None:
        """All of it, as of one moment, in place of what is there."""
        with self._guarded(), closing(sqlite3.connect(other, BUSY_S)) as copy:
            self._db.backup(copy)

    def to_bytes(self) -> bytes:
        with self._guarded(), tempfile.TemporaryDirectory() as folder:
            self._db.execute("VACUUM INTO ?", (f"{folder}/state.db",))
            return Path(folder, "state.db").read_bytes()

    def close(self) -> None:
        self._db.close()

    def _version(self) -> int:
        return self.read("PRAGMA user_version")[0][0]

    def _migrate(self) -> None:
        with self.writing() as db:
            version = self._version()
            if version > len(MIGRATIONS):
                raise InputError(f"{self.path} was written by a newer robot_agent. Upgrade this one.")
            _upgrade(db, version)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise InputError(
                    f"Can't use {self.path}: {error}. Fix that, `robot-agent restore` a backup, or use another --state."
                ) from None


def _upgrade(db: sqlite3.Connection, version: int) -> None:
    for statements in MIGRATIONS[version:]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _create(path: Path) -> None:
    """The file appears whole, so an empty one always means damage."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # several ROS nodes start at once
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=writable_folder(path.parent)) as scratch:
                with closing(sqlite3.connect(draft := Path(scratch, FILE))) as db, db:
                    db.execute("BEGIN")
                    _upgrade(db, 0)
                    db.executemany("INSERT INTO settings VALUES (?, ?)", FIRST_SETTINGS.items())
                draft.replace(path)
    finally:
        os.close(folder)
