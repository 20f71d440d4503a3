"""Loads a world: a built-in name, a world file or a map_server file. docs/worlds.md has the format."""

import math
from collections.abc import Container
from functools import cache
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.ndimage import binary_fill_holes

from robot_agent.body import Briefing
from robot_agent.errors import InputError
from robot_agent.files import read_mapping, validate
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import Frame, GridMap, read_map
from robot_agent_sim.box import Box
from robot_agent_sim.clutter import make_lump
from robot_agent_sim.meshes import FLAT_M, MAX_SIDE_M, MAX_TRIANGLES, Mesh, read_mesh, section
from robot_agent_sim.movers import Door, Walker
from robot_agent_sim.world import STANDARD_RADIUS_M, World, dock_box, paint, place_dock, wall_boxes

BUILT_IN = Path(__file__).parent / "worlds"
DEFAULT = "flat"
MAX_FLOOR_M2 = 2500
MAX_SOLIDS = 10_000
WALL_M = 0.1
LEG_M = 0.04
PANE_M = 0.01
CELL_M = 0.025
ROBOT_HEIGHT_M = 0.1

_Metres = Annotated[float, Field(ge=-1000, le=1000)]
_Size = Annotated[float, Field(gt=0, le=50)]
_Point = tuple[_Metres, _Metres]
_Share = Annotated[float, Field(ge=0, le=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class _Area(_Strict):
    at: _Point
    size: tuple[_Size, _Size]
    yaw_deg: float = 0
    colour: tuple[_Share, _Share, _Share] = (0.55, 0.4, 0.3)

    def box(self, bottom_m: float = 0.0, top_m: float = 0.002) -> Box:
        return Box(Pose(*self.at, math.radians(self.yaw_deg)), *self.size, bottom_m, top_m, self.colour)


class _Piece(_Area):
    name: str = ""
    height_m: _Size = 0.45
    legs_m: float = Field(0, ge=0, le=2)
    black: bool = False

    def boxes(self) -> list[Box]:
        top = self.box(self.legs_m, max(self.height_m, self.legs_m + 0.02))
        feet = Box(top.pose, top.length_m - LEG_M, top.width_m - LEG_M).corners().tolist() if self.legs_m else []
        return [top, *(Box(Pose(x, y, top.pose.yaw), LEG_M, LEG_M, 0, self.legs_m, self.colour) for x, y in feet)]


class _Thing(_Piece):
    height_m: _Size = 0.05
    loose: bool = False


class _Drop(_Area):
    yaw_deg: Literal[0] = 0


class _Pane(_Strict):
    between: tuple[_Point, _Point]


class _Door(_Pane):
    closed: bool = False
    shuts_after_s: float | None = Field(None, ge=0)


class _Carpet(_Area):
    pattern: Literal["pile", "stripes", "checks", "dots", "waves"] = "pile"
    deep: bool = False
    black: bool = False


class _Floor(_Strict):
    kind: Literal["planks", "tiles", "terrazzo", "parquet", "plain"] = "planks"
    colour: tuple[_Share, _Share, _Share] = (0.76, 0.62, 0.45)


class _Lump(_Strict):
    kind: Literal["sock", "cable", "waste", "toy", "slipper", "rag", "pen", "spill"]
    at: _Point
    yaw_deg: float = 0
    colour: tuple[_Share, _Share, _Share] | None = None


class _Walker(_Strict):
    kind: Literal["person", "cat", "dog", "pet"]
    name: str = ""
    round: list[_Point] = Field(min_length=1, max_length=100)
    speed_m_s: float = Field(0.4, gt=0, le=2)


class _Mesh(_Strict):
    file: str
    name: str = ""
    at: tuple[_Metres, _Metres, _Metres] = (0, 0, 0)
    rpy_deg: tuple[float, float, float] = (0, 0, 0)


class _WorldFile(_Strict):
    version: Literal[1]
    map: str | None = None
    walls: list[Annotated[list[_Point], Field(min_length=2, max_length=100)]] = Field([], max_length=200)
    meshes: list[_Mesh] = Field([], max_length=1000)
    doors: list[_Door] = Field([], max_length=200)
    furniture: list[_Piece] = Field([], max_length=1000)
    things: list[_Thing] = Field([], max_length=1000)
    carpets: list[_Carpet] = Field([], max_length=50)
    drops: list[_Drop] = Field([], max_length=8)
    spills: list[_Area] = Field([], max_length=50)
    traps: list[_Area] = Field([], max_length=50)
    thresholds: list[_Area] = Field([], max_length=50)
    mirrors: list[_Pane] = Field([], max_length=10)
    glass: list[_Pane] = Field([], max_length=50)
    clutter: list[_Lump] = Field([], max_length=100)
    walkers: list[_Walker] = Field([], max_length=10)
    floor: _Floor = Field(default_factory=_Floor)
    light: float = Field(1.0, ge=0, le=1.5)
    dock: tuple[_Metres, _Metres, float] | None = None
    rooms: dict[str, _Point] = Field({}, max_length=100)
    landmarks: dict[str, _Point] = Field({}, max_length=200)


def built_in_worlds() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}


def world_path(name: str | None) -> Path:
    built_in = built_in_worlds()
    path = built_in.get(name or DEFAULT) or Path(str(name))
    if not path.suffix and not path.is_file():
        raise InputError(f"There is no world {name!r}. Name a YAML file, or one of: {', '.join(built_in)}.")
    if path.suffix.lower() in (".png", ".pgm"):
        raise InputError(f"{path} is an image. Name the YAML file that goes with it.")
    return path


def load_world(name: str | None, radius_m: float, with_dock: bool = True) -> World:
    content = read_mapping(path := world_path(name))
    is_map = "image" in content or "resolution" in content
    spec = _WorldFile(version=1, map=path.name) if is_map else validate(_WorldFile, content, path)
    solids = [_slab(a, b, WALL_M) for wall in spec.walls for a, b in pairwise(wall)]
    meshes = _meshes(spec.meshes, path)
    outline = np.concatenate([section(meshes, z_m) for z_m in np.linspace(FLAT_M, ROBOT_HEIGHT_M, 8).tolist()])
    grid = read_map(path.parent / spec.map) if spec.map else _enclosed(solids, outline, path)
    _check_size(grid, path)
    solids += [_slab(*door.between, 0.04) for door in spec.doors if door.closed]
    solids += [_slab(*pane.between, PANE_M) for pane in (*spec.mirrors, *spec.glass)]
    solids += [box for piece in (*spec.furniture, *(t for t in spec.things if not t.loose)) for box in piece.boxes()]
    mapped = wall_boxes(grid) if spec.map else []
    if len(mapped + solids) > MAX_SOLIDS:
        raise InputError(f"{path} needs more than {MAX_SOLIDS:,} boxes to build. Remove speckle from the map.")
    drops = [area.box() for area in spec.drops]
    # On a coarse map, a cell is too blunt to tell where a robot fits.
    zoom = math.ceil(grid.frame.cell_m / 0.051)
    free = grid.free.repeat(zoom, 0).repeat(zoom, 1)
    frame = Frame(grid.frame.origin, grid.frame.cell_m / zoom, free.shape)
    free &= ~paint(frame, [box for box in solids if box.bottom_m < ROBOT_HEIGHT_M] + drops) & ~_drawn(frame, outline)
    floor, solids = GridMap(frame, free, ~free), mapped + solids
    dock = Pose(*spec.dock[:2], math.radians(spec.dock[2])) if spec.dock else place_dock(floor, radius_m)
    plate = dock_box(dock) if with_dock else None
    solids += filter(None, [plate])
    dock = dock.then(Pose(STANDARD_RADIUS_M - radius_m))
    carpets, spills = ([area.box() for area in areas] for areas in (spec.carpets, spec.spills))
    world = World(solids, floor, dock, Briefing(dock, spec.rooms, spec.landmarks), carpets, drops, spills)
    if not world.fits(dock, radius_m):
        raise InputError(f"The robot doesn't fit at the dock in {path}. Put the dock on open floor.")
    world.dock_plate, world.meshes = plate, meshes
    _furnish(world, spec)
    return world


def _furnish(world: World, spec: _WorldFile) -> None:
    world.floor_kind, world.floor_colour, world.light = spec.floor.kind, spec.floor.colour, spec.light
    world.deep_carpets = [carpet.box() for carpet in spec.carpets if carpet.deep]
    world.traps = [area.box() for area in spec.traps]
    world.thresholds = [area.box() for area in spec.thresholds]
    world.mirrors = [_slab(*pane.between, PANE_M) for pane in spec.mirrors]
    world.glass = [_slab(*pane.between, 2 * PANE_M) for pane in spec.glass]
    black = (piece.box() for piece in (*spec.furniture, *spec.things) if piece.black)
    world.black = [Box(box.pose, box.length_m + 2 * PANE_M, box.width_m + 2 * PANE_M) for box in black]
    world.black_carpets = [carpet.box() for carpet in spec.carpets if carpet.black]
    world.patterns = [carpet.pattern for carpet in spec.carpets]
    for lump in spec.clutter:
        # Its shape follows from where it lies, so that it is the same on every run.
        rng = np.random.default_rng([abs(round(1000 * metres)) for metres in lump.at])
        world.lumps.append(make_lump(lump.kind, Pose(*lump.at, math.radians(lump.yaw_deg)), rng, lump.colour))
    world.spills += [Box(Pose(*lump.at), 0.25, 0.25) for lump in spec.clutter if lump.kind == "spill"]
    for walker in spec.walkers:
        name = unused_name(walker.name or walker.kind, world.movers)
        world.movers[name] = Walker(walker.kind, np.array(walker.round, float), walker.speed_m_s)
    for door in (door for door in spec.doors if door.shuts_after_s is not None):
        world.movers[unused_name("door", world.movers)] = Door(_slab(*door.between, 0.04), door.shuts_after_s or 0)
    for thing in (thing for thing in spec.things if thing.loose):
        world.loose[unused_name(thing.name or "thing", world.loose)] = thing.box(0, thing.height_m)


def unused_name(name: str, taken: Container[str]) -> str:
    return next(each for each in chain([name], (f"{name} {k}" for k in count(2))) if each not in taken)


def _slab(a: tuple[float, float], b: tuple[float, float], thickness_m: float) -> Box:
    middle = Pose((a[0] + b[0]) / 2, (a[1] + b[1]) / 2, math.atan2(b[1] - a[1], b[0] - a[0]))
    return Box(middle, math.dist(a, b) + thickness_m, thickness_m)


def _meshes(entries: list[_Mesh], path: Path) -> list[Mesh]:
    meshes, read = list[Mesh](), cache(read_mesh)
    for entry in entries:
        meshes += [mesh.placed(entry.at, entry.rpy_deg) for mesh in read(path.parent / entry.file.replace("\\", "/"))]
        if sum(len(mesh.triangles) for mesh in meshes) > MAX_TRIANGLES:
            raise InputError(f"The meshes in {path} have more than {MAX_TRIANGLES:,} triangles. Simplify them.")
    return meshes


def _drawn(frame: Frame, outline: Array) -> Array:
    lines = np.rint(frame.coordinates(outline.reshape(-1, 2))).astype(np.int32).reshape(-1, 2, 2)
    return np.asarray(cv2.polylines(np.zeros(frame.shape, np.uint8), list(lines), False, 1) > 0)


def _enclosed(walls: list[Box], outline: Array, path: Path) -> GridMap:
    """The floor that the walls and the meshes' outline shut in."""
    if not (walls or len(outline)):
        raise InputError(f"{path} needs `walls`, a `map`, or `meshes` that stand on the floor, with z up.")
    corners = np.concatenate([outline.reshape(-1, 2), *(wall.corners() for wall in walls)])
    low, extent_m = corners.min(axis=0) - 0.1, np.ptp(corners, axis=0) + 0.2
    if extent_m.max() > MAX_SIDE_M:
        raise InputError(f"The walls in {path} span more than {MAX_SIDE_M} m. Check that they are in metres.")
    columns, rows = np.ceil(extent_m / CELL_M).astype(int).tolist()
    frame = Frame(Pose(*low.round(4).tolist()), CELL_M, (rows, columns))
    solid = paint(frame, walls) | _drawn(frame, outline)
    free = binary_fill_holes(solid) & ~solid
    if not free.any():
        raise InputError(f"The walls in {path} enclose no floor. End the outer wall where it starts.")
    return GridMap(frame, free, solid)


def _check_size(grid: GridMap, path: Path) -> None:
    side_m = max(np.ptp(np.flatnonzero(grid.free.any(axis))) if grid.free.any() else 0 for axis in (0, 1))
    if grid.free.sum() * grid.frame.cell_m**2 > MAX_FLOOR_M2 or side_m * grid.frame.cell_m > MAX_SIDE_M:
        limits = f"{MAX_FLOOR_M2:,} m² of floor and {MAX_SIDE_M} m across"
        raise InputError(f"{path} is past the simulator's limit of {limits}. Crop it, or check its resolution.")
