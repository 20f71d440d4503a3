"""The tables. Entry k takes a database from version k to k + 1. Append; never edit a released entry."""

# Only a new database gets these. One from before they existed keeps its old behaviour.
FIRST_SETTINGS = {"new_skills": "auto"}

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE maps (
            id INTEGER PRIMARY KEY, format INTEGER NOT NULL, saved_s REAL NOT NULL,
            facts TEXT NOT NULL, arrays BLOB NOT NULL)""",
        """CREATE TABLE room_names (
            map_id INTEGER NOT NULL, number INTEGER NOT NULL, name TEXT NOT NULL,
            PRIMARY KEY (map_id, number))""",
    ),
    (
        # A version with no source marks a removal. `facts` is derived from the source, for quick look-up.
        """CREATE TABLE skill_versions (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, version INTEGER NOT NULL, source TEXT, facts TEXT,
            goal TEXT NOT NULL, author TEXT NOT NULL, created_s REAL NOT NULL, UNIQUE (name, version))""",
        """CREATE VIEW skills AS SELECT * FROM skill_versions
            WHERE id IN (SELECT max(id) FROM skill_versions GROUP BY name) AND source IS NOT NULL""",
        """CREATE TABLE evidence (
            hash TEXT NOT NULL, kind TEXT NOT NULL, passes INTEGER NOT NULL, failures INTEGER NOT NULL,
            PRIMARY KEY (hash, kind))""",
        "CREATE TABLE embeddings (model TEXT, text TEXT, vector BLOB NOT NULL, PRIMARY KEY (model, text))",
    ),
    (
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        # The photo is kept so that a later model can embed it again.
        """CREATE TABLE shown (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, is_dirt INTEGER NOT NULL, photo BLOB NOT NULL,
            views BLOB NOT NULL, backgrounds BLOB NOT NULL)""",
    ),
    (
        # Each `content` is JSON with a format number of its own. An episode's is compressed.
        "CREATE TABLE episodes (id INTEGER PRIMARY KEY AUTOINCREMENT, map_id INTEGER NOT NULL, content BLOB NOT NULL)",
        "CREATE TABLE rules (map_id INTEGER, key TEXT, content TEXT NOT NULL, PRIMARY KEY (map_id, key))",
        "CREATE TABLE changes (id INTEGER PRIMARY KEY, status TEXT NOT NULL, content TEXT NOT NULL)",
        """CREATE TABLE memories (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, importance REAL NOT NULL, times INTEGER NOT NULL,
            last_s REAL NOT NULL, model TEXT, vector BLOB, text TEXT NOT NULL, cue TEXT NOT NULL,
            UNIQUE (kind, text))""",
        "CREATE INDEX memories_by_model ON memories (model)",
        """CREATE TABLE schedules (
            id INTEGER PRIMARY KEY AUTOINCREMENT, goal TEXT NOT NULL, days TEXT NOT NULL, at TEXT NOT NULL,
            last_s REAL NOT NULL)""",
    ),
    (
        # A trigger is a schedule with a predicate in place of its days and time.
        "ALTER TABLE schedules ADD COLUMN predicate TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE schedules ADD COLUMN cool_down_min REAL NOT NULL DEFAULT 0",
        "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",  # a value is a Python literal
        "CREATE TABLE crashes (id INTEGER PRIMARY KEY AUTOINCREMENT, content TEXT NOT NULL)",
        "CREATE TABLE phrases (phrase TEXT PRIMARY KEY, skill TEXT NOT NULL, arguments TEXT NOT NULL)",
    ),
    (
        "ALTER TABLE schedules ADD COLUMN suspended INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE run_details (episode INTEGER PRIMARY KEY, content BLOB NOT NULL)",  # compressed JSON
    ),
)
