"""The job under way, kept in the state folder, so that the owner can have it go on after a crash or a restart."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import BaseModel

from robot_agent.errors import InputError
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.store.database import Database

RUNNING, INTERRUPTED = "running_job", "interrupted_job"
LOCK_FILE = "job.lock"  # held while a job runs, which tells a live job from one that died


class Entry(BaseModel):
    """A job, with the code that it ran and how far it got."""

    format: Literal[1] = 1
    goal: str
    skills: list[str]
    arguments: dict[str, Any]
    finished: list[tuple[str, str]] = []  # cleaning steps, as what was done and where

    @property
    def program(self) -> Program:
        return Program(tuple(map(parse_skill, self.skills)), self.arguments)

    @property
    def offer(self) -> str:
        return f'"{self.goal[:80]}" was cut short by a restart. To go on with it: robot-agent run --go-on'


class Journal:
    """Of one state folder."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def running(self, entry: Entry) -> Iterator[None]:
        with (self._database.folder / LOCK_FILE).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            if (old := self._read(INTERRUPTED)) and old.goal == entry.goal:
                self.forget()
            self.update(entry)
            try:
                yield
            finally:
                self._database.set_setting(RUNNING, "")

    def update(self, entry: Entry) -> None:
        self._database.set_setting(RUNNING, entry.model_dump_json())

    def interrupt(self, entry: Entry) -> None:
        """For a job that is given up because the service is shutting down."""
        self._database.set_setting(INTERRUPTED, entry.model_dump_json())

    def interrupted(self) -> Entry | None:
        with (self._database.folder / LOCK_FILE).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return self._read(INTERRUPTED)
            if died := self._read(RUNNING):
                with self._database.writing():
                    self.interrupt(died)
                    self._database.set_setting(RUNNING, "")
        return self._read(INTERRUPTED)

    def to_go_on(self) -> Entry:
        if entry := self.interrupted():
            return entry
        raise InputError("No job was cut short, so there is nothing to go on with. Give a goal.")

    def forget(self) -> None:
        self._database.set_setting(INTERRUPTED, "")

    def _read(self, key: str) -> Entry | None:
        stored = self._database.setting(key)
        return Entry.model_validate_json(stored) if stored else None
