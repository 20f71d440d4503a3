"""What skills have remembered."""

from robot_agent.store.database import Database


def load(database: Database) -> dict[str, str]:
    return dict(database.read("SELECT key, value FROM notes ORDER BY key"))


def put(database: Database, key: str, literal: str | None) -> None:
    if literal is None:
        database.write("DELETE FROM notes WHERE key = ?", key)
    else:
        database.write("INSERT OR REPLACE INTO notes VALUES (?, ?)", key, literal)
