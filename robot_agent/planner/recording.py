"""Records model calls to a JSON Lines file, and answers from it, so that a benchmark repeats exactly."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.planner.client import Model, Reply, Request, UnavailableError

MAX_BYTES = 100_000_000


class _Entry(BaseModel):
    format: Literal[1]
    model: str
    request: str  # its SHA-256
    reply: Reply


class Recording:
    """Answers from the file first. A miss goes to the live model and is added, or with none is an error."""

    needs_examples = True

    def __init__(self, path: Path, live: Model | None) -> None:
        self._path, self._live = path, live
        lines = (
            [] if live and not path.exists() else read_bytes(path, MAX_BYTES).removeprefix(b"\xef\xbb\xbf").splitlines()
        )
        entries = []
        for number, line in enumerate(lines, 1):
            try:
                entries += [_Entry.model_validate_json(line)] if line.strip() else []
            except ValidationError:
                raise InputError(f"Line {number} of {path} is not a recorded model call. Remove it.") from None
        self.name = live.name if live else entries[-1].model if entries else "a recording"
        self._replies = {entry.request: entry.reply for entry in entries if entry.model == self.name}

    def complete(self, request: Request) -> Reply:
        key = hashlib.sha256(json.dumps(asdict(request), sort_keys=True).encode()).hexdigest()
        if key not in self._replies:
            if self._live is None:
                raise UnavailableError(f"{self._path} holds no answer to this request. Record it with --record-llm.")
            self._replies[key] = reply = self._live.complete(request)
            with self._path.open("a", encoding="utf-8") as file:
                file.write(_Entry(format=1, model=self.name, request=key, reply=reply).model_dump_json() + "\n")
        return self._replies[key]
