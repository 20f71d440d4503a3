"""Reads the map that Valetudo exports as JSON. Its lengths are centimetres, and its y runs down the picture."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import MAX_CELLS, MAX_SIDE_M, Frame, GridMap, HomeMap

WALL_M = 0.1  # the thickness that a virtual wall is given
_Whole = Annotated[int, Field(ge=0, le=10**6)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Size(_Part):
    x: _Whole
    y: _Whole


class _Facts(_Part):
    name: str | None = None


class _Layer(_Part):
    type: str
    pixels: list[_Whole] = []  # x, y
    runs: list[_Whole] = Field([], alias="compressedPixels")  # x, y, count
    facts: _Facts = Field(_Facts(), alias="metaData")


class _Entity(_Part):
    type: str
    points: list[Annotated[float, Field(ge=-1e6, le=1e6)]] = []


class _Map(_Part):
    size: _Size
    cell_cm: float = Field(alias="pixelSize", ge=0.1, le=100)
    layers: list[_Layer] = Field(max_length=200)
    entities: list[_Entity] = []


def is_valetudo(content: dict[str, Any]) -> bool:
    return "layers" in content or isinstance(content.get("map"), dict)


def read_valetudo(content: dict[str, Any], path: Path) -> HomeMap:
    """The map alone, or the robot's whole state with the map in it."""
    found = validate(_Map, content.get("map", content), f"the Valetudo map {path}")
    cell_m, shape = found.cell_cm / 100, tuple(math.ceil(cm / found.cell_cm) for cm in (found.size.y, found.size.x))
    if not 0 < math.prod(shape) <= MAX_CELLS or max(shape) * cell_m > 3 * MAX_SIDE_M:
        raise InputError(f"The Valetudo map {path} must have 1 to {MAX_CELLS:,} cells. Check its size.")
    free, occupied, labels = np.zeros(shape, bool), np.zeros(shape, bool), np.zeros(shape, np.int32)
    names: list[str | None] = []
    for layer in (layer for layer in found.layers if layer.type in ("wall", "floor", "segment")):
        cells = _cells(layer, free.shape, path)
        (occupied if layer.type == "wall" else free)[cells] = True
        if layer.type == "segment":
            names.append(layer.facts.name)
            labels[cells] = len(names)

    def places(kind: str, least: int) -> list[Array]:
        lists = [each.points for each in found.entities if each.type == kind]
        if any(len(points) % 2 or len(points) < 2 * least for points in lists):
            raise InputError(f"Correct the Valetudo map {path}: a {kind} lacks some of its points.")
        return [np.reshape(points, (-1, 2)) * (0.01, -0.01) + (0, shape[0] * cell_m) for points in lists]

    grid = GridMap(Frame(Pose(), cell_m, (shape[0], shape[1])), (free & ~occupied)[::-1].copy(), occupied[::-1].copy())
    keep_outs = [*places("no_go_area", 3), *(_thickened(*wall[:2]) for wall in places("virtual_wall", 2))]
    charger = next(((float(x), float(y)) for (x, y), *_ in places("charger_location", 1)), None)
    return HomeMap(grid, labels[::-1] * grid.free if names else None, names, keep_outs, charger)


def _cells(layer: _Layer, shape: tuple[int, ...], path: Path) -> Array:
    if len(layer.pixels) % 2 or len(layer.runs) % 3:
        raise InputError(f"Correct the Valetudo map {path}: the pixels of a {layer.type} are cut off.")
    runs = np.vstack([np.insert(np.reshape(layer.pixels, (-1, 2)), 2, 1, axis=1), np.reshape(layer.runs, (-1, 3))])
    cells = np.zeros(shape, bool)
    for x, y, count in runs.astype(int).tolist():
        if y >= shape[0] or x + count > shape[1]:
            raise InputError(f"Correct the Valetudo map {path}: a {layer.type} lies outside its size.")
        cells[y, x : x + count] = True
    return cells


def _thickened(start: Array, end: Array) -> Array:
    line = Pose(start[0], start[1], math.atan2(*(end - start)[::-1]))
    length_m, half_m = math.dist(start, end), WALL_M / 2
    return line.outward(np.array([(0, -half_m), (length_m, -half_m), (length_m, half_m), (0, half_m)]))
