"""The tables. Entry k takes a database from version k to k + 1. Append; never edit a released entry."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE maps (
            id INTEGER PRIMARY KEY, format INTEGER NOT NULL, saved_s REAL NOT NULL,
            facts TEXT NOT NULL, arrays BLOB NOT NULL)""",
        """CREATE TABLE room_names (
            map_id INTEGER NOT NULL, number INTEGER NOT NULL, name TEXT NOT NULL,
            PRIMARY KEY (map_id, number))""",
    ),
)
