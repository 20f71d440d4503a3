"""All that the robot has stored, as one file: the state database, with the trained adapters in one more table."""

import re
import shutil
import tempfile
import time
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

from robot_agent.belief import saved
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.library.library import Library
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, operation
from robot_agent.planner.onboard.adapter import Adapter, own_adapters
from robot_agent.reports import Answer
from robot_agent.rules.ontology import load_ontology
from robot_agent.runtime.stop import StopLatch
from robot_agent.safety.filter import sensor_fault
from robot_agent.store import archive, maps
from robot_agent.store.database import FILE, Database, state_folder

MAX_BYTES = 500_000_000


@operation("backup")
def backup(context: Context, file: Path) -> Answer:
    """Write maps, skills, memory and trained adapters to one file."""
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name.")
    archive.write(context.database, own_adapters(context.state), writable_folder(file.parent) / file.name)
    return {"status": "done", "message": f"Wrote {file}."}


@operation(route="GET /backup")
def download_backup(context: Context) -> Download:
    """A backup, as a file."""
    with tempfile.TemporaryDirectory() as folder:
        backup(context, file := Path(folder, "backup.db"))
        return Download(file.read_bytes(), "application/vnd.sqlite3", f"robot-agent-{date.today()}.db")


@operation("restore", route="POST /restore", on_robot=True, upload="file")
def restore(context: Context, file: Path) -> Answer:
    """Put a backup in place of the state folder's. It is checked first, and what it replaces is kept."""
    if not (service := context.served):
        return _restore(context.state, file)
    service.check_idle()
    if fault := sensor_fault(service.view.percept):
        raise InputError(f"The robot could not find itself in the restored map, as {fault}.")
    answer = _restore(context.state, file)
    service.change_floor(maps.numbers(context.database), chosen=False)
    return answer


def _restore(state: Path | None, file: Path) -> Answer:
    """An emergency stop stays as it is."""
    state = writable_folder(state_folder(state))
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"A backup may be {MAX_BYTES // 10**6} MB.")
    kept = state / f"before-restore-{time.time_ns() // 10**6}.db"
    with tempfile.TemporaryDirectory(dir=state) as name:
        unpacked = _unpack(file, Path(name))
        with closing(Database(Path(name))) as new:
            with suppress(InputError, ValueError), closing(Database(state)) as old:
                StopLatch(new).set(StopLatch(old).on)
            _keep(state, kept)
            new.copy_to(state / FILE)
        if unpacked:
            for adapter in own_adapters(state):
                adapter.replace(adapter.with_suffix(f".{kept.stem}"))
            for adapter in own_adapters(Path(name)):
                adapter.replace(writable_folder(state / "adapters") / adapter.name)
    return {
        "status": "done",
        "message": f"Restored. What was there before is kept in the state folder, as {kept.name}.",
    }


def _unpack(file: Path, folder: Path) -> bool:
    """Makes a checked state folder of the backup. False if it is of the kind that says nothing of adapters."""
    with shutil.copyfile(file, folder / FILE).open("rb") as copy:
        header = copy.read(64)
    # Bytes 60 to 63 hold the schema's version, which other programs' databases leave at 0.
    if not header.startswith(b"SQLite format 3") or not any(header[60:]):
        raise InputError("That is not a robot_agent backup. Nothing is changed.")
    try:
        with closing(Database(folder)) as database:
            archive.check(database)
            for map_id in maps.numbers(database):
                saved.load(database, map_id)
            Library(database).index()
            load_ontology(database)
            adapters = archive.take_files(database)
        for name, content in (adapters or {}).items():
            if not re.fullmatch(r"\d{4}\.safetensors", name, re.ASCII):
                raise ValueError(name)
            (path := writable_folder(folder / "adapters") / name).write_bytes(content)
            Adapter.load(path)
    except (InputError, ValueError, TypeError):
        raise InputError("The backup is damaged, or from a newer robot_agent. Nothing is changed.") from None
    return adapters is not None


def _keep(state: Path, kept: Path) -> None:
    """A sound database stays in place, since others may have it open. A damaged one is moved away."""
    try:
        with closing(Database(state)) as old:
            archive.check(old)
            archive.write(old, own_adapters(state), kept)
    except InputError:
        for file in state.glob(f"{FILE}*"):  # with its journal, which would be played into the new one
            file.replace(kept.with_name(kept.name + file.name.removeprefix(FILE)))
