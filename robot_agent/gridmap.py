"""Occupancy grids, and the ROS map_server files that hold them."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import cv2
import numpy as np
import yaml
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from robot_agent.errors import InputError
from robot_agent.files import opened_image, read_bytes, read_mapping, validate
from robot_agent.geometry import Array, Point, Pose

MAX_CELLS = 16_000_000
MAX_SIDE_M = 250.0
MAX_IMAGE_BYTES = 70_000_000
UNKNOWN_GREY = 205
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    """Where a grid lies. Row 0 is the bottom row, and `origin` is its outer corner."""

    origin: Pose
    cell_m: float
    shape: tuple[int, int]

    @staticmethod
    def of(stored: dict[str, Any]) -> "Frame":
        return Frame(Pose(*stored["origin"]), stored["cell_m"], tuple(stored["shape"]))

    def coordinates(self, points: Array) -> Array:
        """Fractional (column, row), whole at a cell's centre."""
        return self.origin.inward(points) / self.cell_m - 0.5

    def points(self, columns_rows: Array) -> Array:
        return self.origin.outward((columns_rows + 0.5) * self.cell_m)

    def index(self, points: object) -> tuple[Array, Array]:
        """(rows, columns) of the cells under the points, clipped to the grid."""
        columns, rows = np.maximum(np.rint(self.coordinates(np.asarray(points, float))).astype(np.int64), 0).T
        return np.minimum(rows, self.shape[0] - 1), np.minimum(columns, self.shape[1] - 1)

    def cell(self, point: Point | Array) -> tuple[int, int]:
        """`index` for one point, and ten times as quick."""
        x, y, _ = self.origin.to(Pose(point[0], point[1]))
        row, column = round(y / self.cell_m - 0.5), round(x / self.cell_m - 0.5)
        return min(max(row, 0), self.shape[0] - 1), min(max(column, 0), self.shape[1] - 1)

    def centres(self, mask: Array) -> Array:
        return self.points(np.argwhere(mask)[:, ::-1])

    def sample(self, layer: Array, onto: "Frame") -> Array:
        """The layer, which lies in this frame, on another grid. Zero where it does not reach."""
        corner, east, north = self.coordinates(onto.points(np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])))
        warp = np.column_stack([east - corner, north - corner, corner])
        return cv2.warpAffine(layer, warp, onto.shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


@dataclass(frozen=True)
class GridMap:
    """A cell that is neither free nor occupied is unknown."""

    frame: Frame
    free: Array
    occupied: Array


@dataclass(frozen=True)
class HomeMap:
    """A grid, with what else its file says of the home."""

    grid: GridMap
    labels: Array | None = None  # of rooms, from 1
    names: Sequence[str | None] = ()  # of those rooms
    keep_outs: Sequence[Array] = ()  # polygons
    charger: Point | None = None
    seen: Array | None = None  # free, occupied, or in a grey other than that for unknown, as furniture is in a plan


def _without_nan(origin: object) -> object:
    """map_saver writes -nan for the yaw of a map whose orientation is all zeros."""
    if not isinstance(origin, list):
        return origin
    lost = [bool(re.fullmatch(r"[-+.]?nan(\(ind\))?", str(value), re.IGNORECASE)) for value in origin]
    if any(lost):
        log.warning("The map's origin has a NaN, which was taken as 0.")
    return [0.0 if nan else value for value, nan in zip(origin, lost, strict=True)]


_Share = Annotated[float, Field(ge=0, le=1)]
_Metres = Annotated[float, Field(ge=-1e7, le=1e7)]


class _Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    image: str
    resolution: float = Field(ge=0.001, le=1)
    origin: Annotated[tuple[_Metres, _Metres, float], BeforeValidator(_without_nan)]
    negate: bool = False
    occupied_thresh: _Share = 0.65
    free_thresh: _Share = 0.196
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())] = "trinary"


def read_map(path: Path) -> GridMap:
    return read_home_map(path).grid


def read_home_map(path: Path) -> HomeMap:
    frame, header, chance, known = _read_pair(path)
    occupied = known & (chance >= header.occupied_thresh)
    grid = GridMap(frame, known & ~occupied & (chance <= header.free_thresh), occupied)
    return HomeMap(grid, seen=known & ~np.isclose(chance, 1 - UNKNOWN_GREY / 255))


def read_values(path: Path) -> tuple[Frame, Array]:
    """From 0 to 100, as map_server publishes them, with 0 for unknown."""
    frame, header, chance, known = _read_pair(path)
    if header.mode == "scale":
        chance = (chance - header.free_thresh) / max(header.occupied_thresh - header.free_thresh, 1e-6)
    elif header.mode == "trinary":
        chance = chance >= header.occupied_thresh
    return frame, np.rint(100.0 * chance * known).clip(0, 100).astype(np.uint8)


def _read_pair(path: Path) -> tuple[Frame, _Header, Array, Array]:
    """With each cell's chance of being occupied, and whether that is known."""
    header = validate(_Header, read_mapping(path), path)
    if header.free_thresh > header.occupied_thresh:
        raise InputError(f"Correct {path}: free_thresh is above occupied_thresh.")
    grey, opaque = _read_image(find_image(path, header.image))
    if max(grey.shape) * header.resolution > MAX_SIDE_M:
        raise InputError(f"{path} is more than {MAX_SIDE_M:g} m across. Crop it, or check its resolution.")
    if header.mode == "raw":
        chance, known = grey / 100, grey <= 100
    else:
        shade = 255 - grey if header.negate else grey
        chance = (255 - shade) / 255
        # map_saver writes 205 for unknown, yet Nav2's default free_thresh of 0.25 would call it free.
        known = (shade != UNKNOWN_GREY) | (header.mode == "scale")
    return Frame(Pose(*header.origin), header.resolution, grey.shape), header, chance, known & opaque


def find_image(path: Path, name: str) -> Path:
    # A path from another machine falls back to the file beside the YAML.
    for image in (path.parent / name, path.parent / PureWindowsPath(name).name):
        try:
            if image.is_file():
                return image
        except (OSError, ValueError):
            continue
    raise InputError(f"{path} names the image {name[:200]!r}, which is missing. Put it beside the YAML file.")


def _read_image(path: Path) -> tuple[Array, Array]:
    """Grey levels and which of them are opaque, bottom row first."""
    with opened_image(read_bytes(path, MAX_IMAGE_BYTES), path, MAX_CELLS) as image:
        if image.mode.startswith("I"):
            grey = np.rint(np.asarray(image, np.float32) / 257)
            return grey[::-1], np.ones(grey.shape, bool)
        rgba = np.asarray(image.convert("RGBA"))[::-1]
    return np.rint(rgba[..., :3].mean(axis=2, dtype=np.float32)), rgba[..., 3] >= 128


def write_map(grid: GridMap, folder: Path, name: str = "map") -> Path:
    grey = np.where(grid.occupied, 0, np.where(grid.free, 254, UNKNOWN_GREY)).astype(np.uint8)
    return write_pair(grid.frame, grey, folder / f"{name}.yaml", "trinary")


def write_pair(frame: Frame, grey: Array, path: Path, mode: Literal["trinary", "raw"]) -> Path:
    Image.fromarray(grey[::-1]).save(image := path.with_suffix(".png"))
    origin = (round(frame.origin.x, 6), round(frame.origin.y, 6), frame.origin.yaw)
    header = _Header(image=image.name, resolution=frame.cell_m, origin=origin, mode=mode).model_dump(mode="json")
    path.write_text(yaml.safe_dump(header | {"negate": 0}, sort_keys=False, default_flow_style=None))
    return path
