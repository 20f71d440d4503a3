"""The report and the map of each of the served robot's last runs."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

from robot_agent.store.database import Database

FORMAT = 1
KEPT = 50


def add(database: Database, episode: int, details: Mapping[str, Any]) -> None:
    content = zlib.compress(json.dumps({"format": FORMAT, **details}).encode())
    with database.writing():
        database.write("INSERT OR REPLACE INTO run_details VALUES (?, ?)", episode, content)
        database.write(
            "DELETE FROM run_details WHERE episode NOT IN (SELECT episode FROM run_details ORDER BY 1 DESC LIMIT ?)",
            KEPT,
        )


def load(database: Database, episode: int) -> dict[str, Any] | None:
    found = database.column("SELECT content FROM run_details WHERE episode = ?", episode)
    return dict(json.loads(zlib.decompress(found[0]))) if found else None
