"""How each kind of clutter is drawn: in enough detail for a real model to name it."""

import math
from collections.abc import Iterator

import numpy as np

from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import Box, Colour
from robot_agent_sim.clutter import Lump

Part = tuple[Array, Colour]  # triangles
SEGMENTS = 12
WHITE, BLACK, METAL, ORANGE = (0.95, 0.93, 0.88), (0.05, 0.05, 0.05), (0.75, 0.75, 0.7), (0.95, 0.4, 0.05)


def parts_of(lump: Lump) -> Iterator[Part]:
    line, (radius_m, height_m) = lump.blobs[:, :2], lump.blobs[:, 2:].mean(axis=0).tolist()
    draw = {"sock": _sock, "slipper": _slipper, "cable": _cable, "pen": _pen, "toy": _duck, "rag": _rag}.get(lump.kind)
    if draw:
        yield from draw(line, radius_m, height_m, lump.colour)
    else:
        yield from ((_ball((x, y, 0.002), (r, r, height)), lump.colour) for x, y, r, height in lump.blobs.tolist())


def _sock(line: Array, radius_m: float, height_m: float, colour: Colour) -> Iterator[Part]:
    """With a contrasting toe, heel and cuff. One that lay flat would be a mere streak to a camera so low."""
    other: Colour = (0.75, 0.12, 0.12) if sum(colour) > 1.5 else WHITE
    along = np.linspace(0, 1, 25)
    girths = np.interp(along, (0, 0.03, 0.12, 0.4, 0.52, 0.65, 1), (0, 0.6, 0.95, 0.9, 1.15, 0.85, 0.9))
    rings = _rings(_smooth(line, along), radius_m * girths, height_m * girths, height_m / 2)
    rings[..., 2] += np.interp(along, (0.5, 1), (0, 0.05))[:, None]
    for k in range(len(rings) - 1):
        yield _skin(rings[k : k + 2]), other if k in (0, 1, 2, 3, 11, 12, 13, 19, 21) else colour


def _slipper(line: Array, radius_m: float, height_m: float, colour: Colour) -> Iterator[Part]:
    """A sole, an upper over its front, and a fleecy rim."""
    along, heading = np.linspace(0, 1, 17), (line[-1] - line[0]) / math.dist(line[0], line[-1])
    middle = _smooth(np.array([line[0] - radius_m * heading, line[-1] + radius_m * heading]), along)
    widths_m = radius_m * np.interp(along, (0, 0.05, 0.15, 0.4, 0.7, 0.85, 0.95, 1), (0, 0.6, 0.8, 0.8, 1.1, 1, 0.6, 0))
    yield _skin(_rings(middle, widths_m, 0 * along + 0.008, 0.004)), BLACK
    yield _skin(_rings(middle, 0.95 * widths_m, 0 * along + 0.006, 0.013)), WHITE
    heights_m = height_m * np.interp(along, (0.45, 0.75, 0.93, 1), (1.25, 0.95, 0.55, 0))
    upper = _rings(middle, widths_m, heights_m, 0.012)[7:]
    yield _skin(upper), colour
    yield _skin(upper[::-1]), BLACK  # its inside
    yield from ((_ball(point, (0.011,) * 3), WHITE) for point in upper[0].tolist() if point[2] > 0.01)


def _cable(line: Array, radius_m: float, _height_m: float, colour: Colour) -> Iterator[Part]:
    girths = np.full(len(line), 0.8 * radius_m)
    yield _skin(_rings(line, girths, girths, radius_m)), colour
    for end, before in ((line[0], line[2]), (line[-1], line[-3])):
        plug = _facing(end, end - before)
        yield Box(plug.then(Pose(-0.02)), 0.035, 0.018, 0, 0.014).triangles(), colour
        yield Box(plug.then(Pose(0.004)), 0.014, 0.012, 0.003, 0.011).triangles(), METAL


def _pen(line: Array, radius_m: float, _height_m: float, colour: Colour) -> Iterator[Part]:
    along, girths = np.array([0, 0.03, 0.14, 0.7, 0.7, 0.99, 1]), radius_m * np.array([0, 0.3, 1, 1, 1.25, 1.25, 0])
    rings = _rings(_smooth(line[[0, -1]], along + 1e-6 * np.arange(7)), girths, girths, radius_m)
    yield from ((_skin(rings[:3]), METAL), (_skin(rings[2:4]), colour), (_skin(rings[3:]), BLACK))


def _duck(line: Array, radius_m: float, _height_m: float, colour: Colour) -> Iterator[Part]:
    pose = _facing(line.mean(axis=0), line[-1] - line[0])
    for x, y, z, size, height, shade in (
        (0, 0, 0.6, 1.1, 0.7, colour), (-1, 0, 0.95, 0.4, 0.4, colour), (0.6, 0, 1.6, 0.62, 0.6, colour),
        (1.25, 0, 1.5, 0.33, 0.12, ORANGE), (0.92, 0.42, 1.8, 0.12, 0.12, BLACK), (0.92, -0.42, 1.8, 0.12, 0.12, BLACK),
    ):  # fmt: skip
        centre = pose.then(Pose(x * radius_m, y * radius_m))
        yield _ball((*centre.xy, z * radius_m), (size * radius_m, size * radius_m, height * radius_m)), shade


def _rag(line: Array, radius_m: float, height_m: float, colour: Colour) -> Iterator[Part]:
    """A checked cloth, in folds."""
    along, across = np.mgrid[0:1:25j, -1:1:19j]
    folds = np.abs(np.sin(7 * along + 3 * np.sin(3 * across))) + 0.6 * np.abs(np.sin(6 * across + 5 * along))
    heights_m = 0.002 + 2.5 * height_m * folds * np.sqrt(np.sin(math.pi * along).clip(0) * (1 - across**2))
    ahead_m = (along - 0.5) * (math.dist(line[0], line[-1]) + 2 * radius_m)
    flat = _facing(line.mean(axis=0), line[-1] - line[0]).outward(np.dstack([ahead_m, -radius_m * across]))
    triangles = _skin(np.dstack([flat, heights_m]))
    rows, columns = np.tile(np.indices((24, 18)).reshape(2, -1), 2)
    pale = (rows % 4 == 0) | (columns % 4 == 0)
    yield from ((triangles[pale], WHITE), (triangles[~pale], colour))


def _facing(point: Array, direction: Array) -> Pose:
    return Pose(float(point[0]), float(point[1]), math.atan2(direction[1], direction[0]))


def _smooth(line: Array, along: Array) -> Array:
    return np.column_stack([np.interp(along, np.linspace(0, 1, len(line)), column) for column in line.T])


def _rings(middle: Array, half_widths_m: Array, half_heights_m: Array, z_m: float) -> Array:
    """An upright ellipse round each point of a line on the floor."""
    x, y = np.gradient(middle, axis=0).T
    left, around = np.column_stack([-y, x]) / np.hypot(x, y)[:, None], np.linspace(0, math.tau, SEGMENTS + 1)
    across = middle[:, None] + np.outer(half_widths_m, np.cos(around))[..., None] * left[:, None]
    return np.dstack([across, z_m + np.outer(half_heights_m, np.sin(around))])


def _ball(centre: tuple[float, ...], radii_m: tuple[float, ...]) -> Array:
    angles = np.linspace(math.pi, 0, SEGMENTS // 2 + 1)
    unit = _rings(np.column_stack([np.cos(angles), 0 * angles]), np.sin(angles), np.sin(angles), 0)
    return _skin(unit * radii_m + centre)


def _skin(rings: Array) -> Array:
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))])
