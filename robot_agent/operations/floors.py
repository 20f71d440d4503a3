"""The stored floors."""

import json
import math
import shutil
import tempfile
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from robot_agent.belief import saved
from robot_agent.belief.exporting import write_floor
from robot_agent.belief.importing import floor_of, with_mask
from robot_agent.belief.speedmask import SpeedMask
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.geometry import Pose
from robot_agent.gridmap import read_map, read_values
from robot_agent.mapfiles import read_home, unpack_maps
from robot_agent.names import check_name
from robot_agent.operations.backup import backup
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, Metres, NotFoundError, Number, Shown, about, operation
from robot_agent.reports import Answer
from robot_agent.runtime.plan import Plan, plan
from robot_agent.situation import Name
from robot_agent.store import maps, views
from robot_agent.store.robot import load_profile

Mask = Annotated[Path | None, Shown("MASK.yaml")]


class FloorList(Answer):
    """Each with its number and name."""

    floors: list[dict[str, int | str]]


class Imported(Answer):
    """The new floor's number, and its rooms with their areas."""

    floor: int
    rooms: list[dict[str, Any]]


@operation("floors", "floors list", route="GET /floors")
def list_floors(context: Context) -> FloorList:
    """List the floors."""
    names, numbers = _names(context), sorted(maps.numbers(context.database))
    floors: list[dict[str, int | str]] = [{"number": n, "name": names.get(str(n), f"Floor {n}")} for n in numbers]
    return {"status": "done", "floors": floors, "message": "" if floors else "There is no floor yet."}


@operation("floors import")
def import_floor(
    context: Context,
    map_file: Annotated[Path, about("a map_server file, or Valetudo's JSON"), Shown("MAP.yaml")],
    *,
    dock: Annotated[
        tuple[Metres, Metres, float] | None, about("where the docked robot stands and faces"), Shown(("X", "Y", "DEG"))
    ] = None,
    name: Name | None = None,
    keep_out: Annotated[Mask, about("its black cells become keep-outs")] = None,
    speed_mask: Annotated[Mask, about("as for Nav2's speed filter")] = None,
    speed_base: Annotated[float, about("a cell's limit is this, plus the multiplier times its value")] = 100.0,
    speed_multiplier: float = -1.0,
    speed_unit: Literal["percent", "m/s"] = "percent",
) -> Imported:
    """Store a map from elsewhere as a floor, in its own frame."""
    home, database = read_home(map_file), context.database
    home = with_mask(home, read_map(keep_out)) if keep_out else home
    docked = Pose(dock[0], dock[1], math.radians(dock[2])) if dock else None
    floor_map = floor_of(home, docked, load_profile(database))
    if speed_mask:
        floor_map.speed_mask = SpeedMask(
            *read_values(speed_mask), speed_base, speed_multiplier, speed_unit == "percent"
        )
    with database.writing():
        saved.save(database, floor_map, time.time())
        assert floor_map.map_id
        if name:
            rename_floor(context, floor_map.map_id, name)
    rooms = [{"name": room.name, "area_m2": room.area_m2} for room in floor_map.rooms.all]
    finding = "" if floor_map.has_dock else " The robot will find the dock when it starts on it, or passes its beacon."
    message = f"Stored as floor {floor_map.map_id}.{finding}"
    return {"status": "done", "floor": floor_map.map_id, "rooms": rooms, "message": message}


@operation("floors export")
def export_floor(context: Context, number: Number, *, out: Annotated[Path, Shown("DIR")]) -> Answer:
    """Write a floor as map_server files: the map, and its keep-out and speed masks."""
    floor_map = saved.load(context.database, _existing(context, number))
    if taken := next(writable_folder(out).glob("map.*"), None):
        raise InputError(f"{taken} exists already. Choose another folder.")
    x, y, yaw = floor_map.dock
    dock = f" The dock is at {x:.3f} {y:.3f} {math.degrees(yaw):.1f}." if floor_map.has_dock else ""
    return {"status": "done", "message": f"Wrote {', '.join(map(str, write_floor(floor_map, out)))}.{dock}"}


@operation(route="POST /floors/import", upload="file")
def upload_floor(context: Context, file: Path) -> Imported:
    """The body is Valetudo's JSON, or a zip with a map_server pair and any keep_out.yaml and speed.yaml."""
    with tempfile.TemporaryDirectory() as folder:
        found = unpack_maps(file, Path(folder))
        return import_floor(context, found["map"], keep_out=found.get("keep_out"), speed_mask=found.get("speed"))


@operation(route="GET /floors/{number}/map.zip")
def download_floor(context: Context, number: Number) -> Download:
    """What `floors export` writes, as one file."""
    with tempfile.TemporaryDirectory() as folder:
        export_floor(context, number, out=Path(folder, "map"))
        packed = Path(shutil.make_archive(f"{folder}/packed", "zip", Path(folder, "map")))
        return Download(packed.read_bytes(), "application/zip", f"floor-{number}.zip")


@operation("floors remove", route="DELETE /floors/{number}", on_robot=True)
def remove_floor(context: Context, number: Number) -> Answer:
    """Remove a floor, with its rooms, keep-outs, runs and photos. A backup is kept."""
    database, number = context.database, _existing(context, number)
    if context.served and context.served.view.floor == number:
        raise InputError("The robot is on that floor. Switch it to another floor first.")
    backup(context, kept := database.folder / f"before-removal-{time.time_ns() // 10**6}.db")
    with database.writing():
        maps.remove(database, number)
        database.set_setting("floors", json.dumps({k: name for k, name in _names(context).items() if k != str(number)}))
    views.write(database.folder, number, {}, ())
    return {"status": "done", "message": f"Removed. The backup {kept.name} in the state folder still has it."}


@operation(route="GET /floors/{number}")
def show_floor(context: Context, number: Number) -> Plan:
    """A floor as it was saved."""
    return plan(saved.load(context.database, _existing(context, number)), time.time())


@operation("floors rename", route="POST /floors/{number}/rename")
def rename_floor(context: Context, number: Number, name: Name) -> Answer:
    """Give a floor a name."""
    names = _names(context) | {str(_existing(context, number)): check_name(name)}
    context.database.set_setting("floors", json.dumps(names))
    return {"status": "done"}


@operation(route="POST /floors/switch")
def switch_floor(context: Context, number: Annotated[Number | None, about("None starts a new floor.")]) -> Answer:
    """For when the robot has been carried to another floor, or asks which one it is on."""
    context.service.change_floor([_existing(context, number)] if number else [], chosen=True)
    return {"status": "done"}


def _names(context: Context) -> dict[str, str]:
    return dict(json.loads(context.database.setting("floors") or "{}"))


def _existing(context: Context, number: int) -> int:
    if number not in maps.numbers(context.database):
        raise NotFoundError("There is no such floor.")
    return number
