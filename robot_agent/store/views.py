"""The camera's views, a file each. They are kept out of the database, so that no backup or worker gets them."""

import io
import time
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from robot_agent.files import make_folder
from robot_agent.store.database import Database

KEPT_DAYS = 30


def are_kept(database: Database) -> bool:
    return database.setting("keep_photos") != "no"


def set_kept(database: Database, kept: bool) -> None:
    database.set_setting("keep_photos", "yes" if kept else "no")


def files(state: Path, map_id: int | str = "*") -> list[Path]:
    """Those that are past their time are deleted first."""
    for path in (state / "views").glob("*.npz"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                path.unlink()
    return sorted((state / "views").glob(f"{map_id}.*.npz"))


def path_of(state: Path, map_id: int | None, key: str) -> Path:
    return state / "views" / f"{map_id}.{key}.npz"


def write(state: Path, map_id: int, new: Mapping[str, bytes], keys: Collection[str]) -> None:
    """Only the views with those keys stay."""
    for key, data in new.items():
        partial = make_folder((path := path_of(state, map_id, key)).parent) / f"{path.name}.part"
        partial.write_bytes(data)
        partial.replace(path)
    for path in set(files(state, map_id)) - {path_of(state, map_id, key) for key in keys}:
        path.unlink(missing_ok=True)


def pack(state: Path) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for path in files(state):
            archive.write(path, path.name)
    return data.getvalue()


def unpack(data: bytes, state: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(state / "views")
