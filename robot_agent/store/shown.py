"""Photos of the things that the owner has shown, with their embeddings."""

from robot_agent.store.database import Database


def kinds(database: Database) -> dict[str, bool]:
    """Each name, and whether it is a kind of dirt."""
    return {name: bool(is_dirt) for name, is_dirt in database.read("SELECT name, is_dirt FROM shown ORDER BY id")}


def views(database: Database) -> list[tuple[str, bytes, bytes]]:
    """For each photo: the name, and the embeddings of the thing and of its background."""
    return database.read("SELECT name, views, backgrounds FROM shown ORDER BY id")


def photo(database: Database, name: str) -> bytes:
    return b"".join(database.column("SELECT photo FROM shown WHERE name = ? LIMIT 1", name))


def add(database: Database, name: str, photo: bytes, views: bytes, backgrounds: bytes) -> None:
    database.write("INSERT INTO shown VALUES (NULL, ?, 0, ?, ?, ?)", name, photo, views, backgrounds)


def mark_dirt(database: Database, name: str, is_dirt: bool) -> None:
    database.write("UPDATE shown SET is_dirt = ? WHERE name = ?", is_dirt, name)


def keep_newest(database: Database, name: str, count: int) -> None:
    newest = "SELECT id FROM shown WHERE name = ?1 ORDER BY id DESC LIMIT ?2"
    database.write(f"DELETE FROM shown WHERE name = ?1 AND id NOT IN ({newest})", name, count)
