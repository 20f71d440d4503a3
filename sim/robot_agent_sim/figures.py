"""How people, cats and dogs look: rounded tubes, painted by where each point lies. x is forward, and y is left."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from robot_agent.geometry import Array
from robot_agent_sim.box import Colour

TILE_PX = 32  # each tube has one square of the texture
SWING_RAD = 0.2
Paint = Colour | Callable[[Array, Array], Array]  # of points in centimetres, and their normals
Row = tuple[float, float, float, float, float]  # x, y, z, half the width and half the depth, in centimetres
BLACK, WHITE, PINK = (0.05, 0.045, 0.045), (0.97, 0.95, 0.91), (0.85, 0.55, 0.53)


class Tube(NamedTuple):
    """A smooth solid through a few cross-sections."""

    paint: Paint
    rows: list[Row]
    swing: int = 0  # 1 or -1 for a limb, by the half of the stride in which it goes forward
    joint: tuple[float, float] = (0, 0)  # x and z of what it swings about


class Piece(NamedTuple):
    """A mesh that moves as one."""

    vertices: Array  # in metres from the joint
    normals: Array
    uvs: Array
    faces: Array
    swing: int
    joint_m: tuple[float, float]


class Figure(NamedTuple):
    """All that is needed to draw one kind of walker."""

    pieces: list[Piece]
    texture: Array
    stride_m: float


def _mix(under: Colour | Array, over: Colour | Array, share: Array) -> Array:
    return np.asarray(under) + share.clip(0, 1)[..., None] * np.subtract(over, under)


def _near(points: Array, centre: tuple[float, float, float], radii: tuple[float, float, float]) -> Array:
    """1 within an ellipsoid and its mirror image, fading to 0 at the rim."""
    folded = np.stack([points[..., 0], np.abs(points[..., 1]), points[..., 2]], axis=-1)
    return (4 * (1 - np.linalg.norm((folded - centre) / radii, axis=-1))).clip(0, 1)


def _mottle(points: Array, size_cm: float) -> Array:
    """Smooth noise with a spread of about 1."""
    rng = np.random.default_rng(0)
    return np.sin(points @ rng.normal(0, 2 / size_cm, (3, 18)) + rng.uniform(0, math.tau, 18)).sum(axis=-1) / 3


def _ball(paint: Paint, x: float, y: float, z: float, radius: float) -> Tube:
    return Tube(paint, [(x - 0.1, y, z, radius, radius), (x + 0.1, y, z, radius, radius)])


def _pair(*tubes: Tube) -> list[Tube]:
    """Each on the left, and again on the right."""
    return [*tubes, *(Tube(t.paint, [(x, -y, z, a, b) for x, y, z, a, b in t.rows], -t.swing, t.joint) for t in tubes)]


def _cat() -> list[Tube]:
    """Black, with a low head. Seen this small, a tabby is taken for a giraffe, and a tall cat head-on for a person."""

    def coat(points: Array, normals: Array) -> Array:
        fur = _mix((0.13, 0.12, 0.12), (0.09, 0.09, 0.09), 0.4 + 0.3 * _mottle(points, 4))
        return _mix(fur, WHITE, (3.5 - points[..., 2]) / 1.5)

    def ear(points: Array, normals: Array) -> Array:
        return _mix(coat(points, normals), PINK, 2 * normals[..., 0] - 1.4)

    # fmt: off
    return [
        Tube(coat, [(-11.5, 0, 14, 5.6, 6), (-4, 0, 13.3, 6.5, 6.8), (4, 0, 13, 6.2, 6.4), (11, 0, 13.3, 5.6, 6.3)]),
        Tube(coat, [(12, 0, 14, 5.2, 5.2), (18, 0, 16.5, 4.6, 4.6)]),  # neck
        Tube(coat, [(19.5, 0, 17.5, 5.2, 4.5), (21, 0, 17.3, 5.2, 4.4)]),  # head
        Tube(coat, [(23.5, 0, 15.9, 2.6, 2), (24.7, 0, 15.7, 2.2, 1.7)]),  # muzzle
        Tube(coat, [(-15, 0, 17, 2, 2), (-21, 0, 20, 1.7, 1.7), (-24.5, 1, 27, 1.8, 1.8), (-24, 2, 34, 1.8, 1.8),
                    (-20.5, 3, 38, 1.4, 1.4)]),  # tail
        _ball(PINK, 26.1, 0, 16.5, 0.6),
        *_pair(
            Tube(ear, [(19.8, 2.8, 19.8, 2.4, 2), (20.3, 3.6, 22.8, 1.6, 1.2), (20.7, 4.3, 25.7, 0.2, 0.2)]),
            _ball((0.75, 0.8, 0.3), 23.9, 2.1, 18.4, 1.1),  # eye
            _ball(BLACK, 24.6, 2.25, 18.4, 0.55),
            Tube(coat, [(11, 3.4, 13, 2.6, 3.8), (10.5, 3.6, 7.5, 2.2, 2.5), (11.5, 3.4, 2.8, 1.6, 1.7),
                        (12.5, 3.4, 1.4, 1.9, 1.9)], 1, (11, 14)),
            Tube(coat, [(-12, 3.4, 13.5, 3.2, 5.2), (-11, 4, 8.6, 2.7, 4), (-15, 4, 4.9, 1.6, 1.8),
                        (-14.3, 4, 2.3, 1.5, 1.5), (-13, 4, 1.4, 1.9, 1.8)], -1, (-12, 14)),
        ),
    ]
    # fmt: on


def _dog() -> list[Tube]:
    """A yellow retriever. Dark dogs are taken for people, and a beagle for a horse."""
    coat, ear, tongue = (0.88, 0.7, 0.45), (0.57, 0.45, 0.29), (0.85, 0.35, 0.4)
    # fmt: off
    return [
        Tube(coat, [(-18, 0, 33, 7.2, 7.2), (-9, 0, 33, 7, 7), (4, 0, 30.5, 8.8, 9.8), (16, 0, 30.5, 8.6, 10.3)]),
        Tube(coat, [(18, 0, 33, 7.4, 8), (24, 0, 41, 5.8, 6.2), (28, 0, 47, 5.2, 5.4)]),  # neck
        Tube((0.7, 0.1, 0.1), [(23.6, 0, 40.5, 6.3, 6.7), (24.8, 0, 42.3, 6.1, 6.5)]),  # collar
        Tube(coat, [(29, 0, 49.5, 6, 5.8), (31.5, 0, 49.5, 5.8, 5.6)]),  # head
        Tube(coat, [(34, 0, 48, 4, 3.5), (42, 0, 47, 3, 2.6)]),  # muzzle
        Tube(coat, [(33, 0, 45, 3.2, 2), (40.5, 0, 42, 2.2, 1.1)]),  # jaw
        Tube(tongue, [(37, 0, 44.5, 1.6, 0.6), (42, 0, 43.2, 1.7, 0.5), (43.5, 0, 40.5, 1.5, 0.5)]),
        Tube(coat, [(-22, 0, 37, 2.4, 2.4), (-29, 0, 41, 2.1, 2.1), (-33, 0, 48, 1.8, 1.8), (-33, 0, 55, 0.8, 0.8)]),
        _ball(BLACK, 44, 0, 48, 1.8),
        *_pair(
            Tube(ear, [(29, 5, 53.5, 1.4, 2), (29, 7.6, 49, 1.5, 3.8), (29.5, 8, 43, 1.1, 3.2)]),
            _ball(BLACK, 35.4, 2.8, 51.6, 1.15),
            Tube(coat, [(17, 5.6, 31, 3.6, 6), (16, 6, 21, 3, 3.6), (17, 5.8, 11, 2.2, 2.4), (17.3, 5.8, 4.5, 2, 2.1),
                        (19.3, 5.8, 2.2, 2.7, 2.4)], 1, (17, 31)),
            Tube(coat, [(-18, 4.6, 32, 4.2, 7), (-16.5, 6, 23, 3.5, 5.4), (-23, 6.2, 13, 2, 2.5),
                        (-23, 6.2, 5, 1.9, 2), (-21, 6.2, 2.2, 2.6, 2.4)], -1, (-18, 32)),
        ),
    ]
    # fmt: on


def _person() -> list[Tube]:
    skin, shirt, hair = (0.82, 0.6, 0.47), (0.7, 0.2, 0.18), (0.2, 0.13, 0.08)

    def denim(points: Array, normals: Array) -> Array:
        folds = _mottle(points * (0.35, 0.35, 1), 4)
        return _mix((0.1, 0.15, 0.27), (0.33, 0.44, 0.6), 0.25 + 0.16 * folds + 0.35 * normals[..., 0] ** 2)

    def shoe(points: Array, normals: Array) -> Array:
        laces = (normals[..., 2] > 0.85) * (np.sin(3 * points[..., 0]) > 0) * (points[..., 0] < 11)
        return _mix((0.16, 0.15, 0.16), WHITE, (points[..., 2] < 2.3) + 0.7 * laces)

    def head(points: Array, normals: Array) -> Array:
        face = _mix(skin, hair, points[..., 2] - 159 - 0.8 * points[..., 0])
        face = _mix(face, hair, _near(points, (9, 3.2, 161), (4, 1.7, 1.1)))
        return _mix(face, (0.6, 0.28, 0.26), _near(points, (9, 0, 153), (4, 2.8, 0.9)))

    hip, shoulder = (0, 90), (0, 140)
    # fmt: off
    return [
        Tube(shirt, [(0, 0, 97, 17.5, 11.5), (0, 0, 110, 15.5, 10.5), (0.5, 0, 128, 17, 11.5), (0, 0, 139, 18, 8)]),
        Tube(skin, [(0, 0, 143, 5, 5), (1, 0, 153, 4.8, 5)]),
        Tube(head, [(2.5, 0, 154, 5.8, 7), (1, 0, 162, 7.6, 9.3)]),
        _ball(skin, 10, 0, 157.5, 1.5),
        *_pair(
            Tube(denim, [(0, 8.5, 88, 8.8, 10), (1.5, 9.3, 68, 7.6, 8.4), (2.5, 9.8, 49, 5.9, 6.3),
                         (-0.5, 10, 33, 5.8, 6.6), (-1, 10, 13, 4.8, 5.3)], 1, hip),
            Tube(shoe, [(-3.5, 10, 4.8, 3.8, 4.8), (3, 10.5, 4.8, 4.4, 4.8), (10, 11.5, 3.2, 4.9, 3.2),
                        (16, 12.3, 2.6, 3.7, 2.5)], 1, hip),
            Tube(shirt, [(0, 18, 139, 5.3, 5.6), (-1, 21.5, 122, 4.7, 5.1)], -1, shoulder),
            Tube(skin, [(-1, 21.5, 122, 4, 4.4), (-1, 23, 109, 3.7, 4), (3, 23.5, 87, 2.2, 2.7),
                        (4, 23.5, 79, 1.9, 4.2), (5, 22.5, 72, 1.2, 2.6)], -1, shoulder),
        ),
    ]
    # fmt: on


# How each is made, its size against that, and its stride. The dog is a young one, so that its head stays in the frame.
KINDS = {"person": (_person, 1, 1.1), "dog": (_dog, 0.78, 0.36), "cat": (_cat, 1.1, 0.28), "pet": (_cat, 1.1, 0.28)}


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _surface(rows: list[Row]) -> tuple[Array, Array]:
    """Rings of points from end to end, and their normals. Small tubes get few, since each triangle takes time."""
    sides = 10 if np.array(rows)[:, 3:].max() > 3.9 else 6
    spline = PchipInterpolator(np.arange(len(rows)), np.array(rows, float))
    at = np.linspace(0, len(rows) - 1, 2 * len(rows) - 2)
    # Each end is closed by a dome.
    tilt = np.concatenate([[-1.57, -0.8], np.zeros(len(at)), [0.8, 1.57]])[:, None]
    at = np.pad(at, 2, "edge")
    sections, ahead = spline(at), _unit(spline(at + 0.01)[:, :3] - spline(at - 0.01)[:, :3])
    left = _unit((0, 1, 0) - ahead * ahead[:, 1:2])
    centres = sections[:, :3] + ahead * np.sin(tilt) * sections[:, 3:].min(axis=1, keepdims=True)
    wide, deep = (np.cos(tilt) * sections[:, k : k + 1] * way for k, way in ((3, left), (4, np.cross(ahead, left))))
    around = np.linspace(0, math.tau, sides + 1)[:, None]
    points = centres[:, None] + np.cos(around) * wide[:, None] + np.sin(around) * deep[:, None]
    across = np.cos(around) * deep[:, None] - np.sin(around) * wide[:, None]
    return points, _unit(np.cross(across, np.gradient(points, axis=0)))


def _painted(paint: Paint, points: Array, normals: Array, balls: Array) -> Array:
    """The renderer casts no shadows, so the shade of hollows and undersides is painted on."""
    points, normals = (cv2.resize(grid, (TILE_PX, TILE_PX)) for grid in (points, normals))
    towards = balls[:, :3] - points[:, :, None]
    facing = (_unit(towards) * normals[:, :, None]).sum(axis=-1).clip(0)
    hidden = (facing * (balls[:, 3] ** 2 / (towards**2).sum(axis=-1)).clip(0, 1)).sum(axis=-1)
    light = (0.88 + 0.2 * normals[..., 2]) * (0.45 + 0.55 * np.exp(-0.6 * hidden)) + 0.03 * _mottle(points, 1.5)
    colours = paint(points, normals) if callable(paint) else np.array(paint)
    return (275 * colours * light[..., None]).clip(0, 255).astype(np.uint8)


@cache
def figure(kind: str) -> Figure:
    make, scale, stride_m = KINDS[kind]
    tubes = make()
    balls = np.array([(x, y, z, min(a, b)) for tube in tubes for x, y, z, a, b in tube.rows])
    tiles, meshes = [], dict[tuple[int, tuple[float, float]], list[tuple[Array, ...]]]()
    for k, tube in enumerate(tubes):
        points, normals = _surface(tube.rows)
        tiles.append(_painted(tube.paint, points, normals, balls))
        rings, columns, _ = points.shape
        v, u = (np.indices((rings, columns)).reshape(2, -1).T + 0.5).T
        uvs = np.column_stack([u / columns, 1 - (k + v / rings) / len(tubes)])
        group = meshes.setdefault((tube.swing, tube.joint), [])
        first = np.arange(rings * columns).reshape(rings, columns)[:-1, :-1].ravel() + sum(len(m[0]) for m in group)
        faces = np.add.outer(first, (0, 1, columns + 1, 0, columns + 1, columns))
        from_joint_m = (points.reshape(-1, 3) - (tube.joint[0], 0, tube.joint[1])) * scale / 100
        group.append((from_joint_m, normals.reshape(-1, 3), uvs, faces.ravel()))
    pieces = []
    for (swing, (x, z)), group in meshes.items():
        vertices, normals, uvs, faces = (np.concatenate(arrays) for arrays in zip(*group, strict=True))
        pieces.append(Piece(vertices, normals, uvs, faces, swing, (scale * x / 100, scale * z / 100)))
    return Figure(pieces, np.concatenate(tiles), stride_m)


def stance(kind: str, walked_m: float) -> list[tuple[float, float, float]]:
    """For each piece, the x and z of its joint in metres, and its pitch."""
    pieces, _, stride_m = figure(kind)
    swing_rad = SWING_RAD * math.sin(math.tau * walked_m / stride_m)
    return [(*piece.joint_m, piece.swing * swing_rad) for piece in pieces]
