"""The stored floors, and the owner's names for their rooms. `belief.saved` has their format."""

from robot_agent.store.database import Database


def numbers(database: Database) -> list[int]:
    """Most recently used first."""
    return database.column("SELECT id FROM maps ORDER BY saved_s DESC, id DESC")


def used_last(database: Database) -> int | None:
    return next(iter(numbers(database)), None)


def mark_used(database: Database, map_id: int | None, now_s: float) -> None:
    database.write("UPDATE maps SET saved_s = ? WHERE id = ?", now_s, map_id)


def read(database: Database, map_id: int) -> tuple[int, str, bytes]:
    """Its format, facts and arrays."""
    return database.read("SELECT format, facts, arrays FROM maps WHERE id = ?", map_id)[0]


def facts(database: Database, map_id: int | None) -> str:
    return "".join(database.column("SELECT facts FROM maps WHERE id = ?", map_id))


def write(database: Database, map_id: int | None, version: int, now_s: float, facts: str, arrays: bytes) -> int:
    return database.write("INSERT OR REPLACE INTO maps VALUES (?, ?, ?, ?, ?)", map_id, version, now_s, facts, arrays)


def remove(database: Database, map_id: int) -> None:
    """With all that names it, since its number may be given again."""
    database.write("DELETE FROM maps WHERE id = ?", map_id)
    database.write("DELETE FROM run_details WHERE episode IN (SELECT id FROM episodes WHERE map_id = ?)", map_id)
    for table in ("room_names", "episodes", "rules"):
        database.write(f"DELETE FROM {table} WHERE map_id = ?", map_id)


def room_names(database: Database, map_id: int | None) -> dict[int, str]:
    return dict(database.read("SELECT number, name FROM room_names WHERE map_id = ?", map_id))


def name_room(database: Database, map_id: int | None, number: int, name: str) -> None:
    database.write("INSERT OR REPLACE INTO room_names VALUES (?, ?, ?)", map_id, number, name)
