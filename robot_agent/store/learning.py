"""Episodes, the manual's rules and proposed changes. Their content is packed by `robot_agent.learning`."""

from robot_agent.store.database import Database

MAX_EPISODES, MAX_EPISODE_BYTES = 10_000, 40_000_000
MAX_CHANGES = 2000


def add_episode(database: Database, map_id: int, content: bytes) -> int:
    """The oldest give way, past either limit."""
    with database.writing() as db:
        number = database.write("INSERT INTO episodes VALUES (NULL, ?, ?)", map_id, content)
        db.execute("DELETE FROM episodes WHERE id <= ?", (number - MAX_EPISODES,))
        if number % 50 == 0:
            newer = "SELECT id, sum(length(content)) OVER (ORDER BY id DESC) AS size FROM episodes"
            query = f"DELETE FROM episodes WHERE id IN (SELECT id FROM ({newer}) WHERE size > ?)"
            db.execute(query, (MAX_EPISODE_BYTES,))
    return number


def newest_episodes(database: Database, map_id: int | None, count: int) -> list[tuple[int, bytes]]:
    query = "SELECT id, content FROM episodes WHERE ?1 IS NULL OR map_id = ?1 ORDER BY id DESC LIMIT ?2"
    return database.read(query, map_id, count)


def episode(database: Database, number: int) -> bytes:
    """Empty if it has given way."""
    return b"".join(database.column("SELECT content FROM episodes WHERE id = ?", number))


def replace_episode(database: Database, number: int, content: bytes) -> None:
    database.write("UPDATE episodes SET content = ? WHERE id = ?", content, number)


def rules(database: Database, map_id: int | None) -> list[str]:
    return database.column("SELECT content FROM rules WHERE map_id = ? ORDER BY key", map_id)


def remove_rule(database: Database, map_id: int, key: str) -> None:
    database.write("DELETE FROM rules WHERE map_id = ? AND key = ?", map_id, key)


def put_rule(database: Database, map_id: int, key: str, content: str) -> None:
    database.write("INSERT OR REPLACE INTO rules VALUES (?, ?, ?)", map_id, key, content)


def changes(database: Database) -> list[tuple[int, str]]:
    return database.read("SELECT id, content FROM changes ORDER BY id")


def put_change(database: Database, number: int | None, status: str, content: str) -> int:
    with database.writing() as db:
        number = database.write("INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", number, status, content)
        db.execute("DELETE FROM changes WHERE id <= ? AND status != 'approved'", (number - MAX_CHANGES,))
    return number
