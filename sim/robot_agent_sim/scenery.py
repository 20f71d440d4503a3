"""How the world looks. Only these pixels reach the agent: no masks, and no depth."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pybullet
from PIL import Image

from robot_agent.body import CameraMount
from robot_agent.geometry import Array, Pose
from robot_agent_sim import textures
from robot_agent_sim.box import Box, Colour
from robot_agent_sim.figures import figure, stance
from robot_agent_sim.meshes import Mesh
from robot_agent_sim.movers import Mover, Walker
from robot_agent_sim.physics import TRIANGLES_PER_MESH
from robot_agent_sim.shapes import parts_of
from robot_agent_sim.world import World

CAMERA = CameraMount.simulated()
SIZE_PX = (256, 144)
MESH_SIZE_PX = (320, 240)  # meshes are worth seeing, and furniture needs the taller frame
FAR_M = (6, 20)  # the second with meshes, since a large one is drawn whole anyway
TILE_M = 2.0  # the renderer draws every triangle of a mesh in view, so far ones are kept in other meshes
WELD_M = 0.005  # corners of a mesh that are nearer are drawn as one
SMALL_FIGURE_PX = 900  # in area
STEP_M = (0.25, 0.18)  # tread and rise


class Scenery:
    """What the simulated camera sees."""

    def __init__(self, call: Callable[..., Any], world: World, slabs: list[Box], rng: np.random.Generator) -> None:
        self._call, self._rng = call, rng
        self._movers: list[tuple[Mover, list[int]]] = []
        bearing = rng.uniform(0, math.tau)
        self._light = {
            "lightDirection": (math.cos(bearing), math.sin(bearing), 1.5),
            "lightColor": (1.0, rng.uniform(0.92, 1), rng.uniform(0.8, 1)),
            "lightAmbientCoeff": 0.6 * world.light,
            "lightDiffuseCoeff": 0.4 * world.light,
            "lightSpecularCoeff": 0.0,
        }
        groups: defaultdict[tuple[Colour, int, int], list[Box]] = defaultdict(list)
        for box in (*world.solids, *(step for drop in world.drops for step in _staircase(drop))):
            groups[box.colour, int(box.pose.x // TILE_M), int(box.pose.y // TILE_M)].append(box)
        for (colour, _, _), boxes in groups.items():
            self.body(np.concatenate([box.triangles() for box in boxes]), colour)
        for lump in world.lumps:
            parts = list(parts_of(lump))
            for colour in dict.fromkeys(colour for _, colour in parts):
                self.body(np.concatenate([triangles for triangles, own in parts if own == colour]), colour)
        self._has_meshes, textured = bool(world.meshes), defaultdict[int, list[int]](list)
        for mesh in world.meshes:
            textured[id(mesh.texture)] += self._add_mesh(mesh)
        for texture in {id(mesh.texture): mesh.texture for mesh in world.meshes if mesh.texture is not None}.values():
            self._cover(textured[id(texture)], texture)
        corners = np.concatenate([slab.corners() for slab in slabs])
        length_m, width_m = np.ptp(corners, axis=0)
        whole = Box(
            Pose(*(corners.min(axis=0) + corners.max(axis=0)) / 2), length_m, width_m, colour=world.floor_colour
        )
        self._lay(world.floor_kind, whole, slabs, -0.003 if world.meshes else 0.0)  # under any floor of theirs
        for k, (carpet, pattern) in enumerate(zip(world.carpets, world.patterns, strict=True)):
            self._lay(pattern, carpet, [carpet], 0.001 + 0.0001 * k)

    def body(self, triangles: Array, colour: Colour, **more: Any) -> int:
        faces = np.arange(3 * len(triangles))
        return self._mesh(triangles.reshape(-1, 3), faces, _normals(triangles).repeat(3, axis=0), colour, **more)

    def _add_mesh(self, mesh: Mesh) -> list[int]:
        """Corners that are alike are shared, since each costs PyBullet most of a kilobyte."""
        uvs, bodies = np.zeros((len(mesh.triangles), 3, 2)) if mesh.uvs is None else mesh.uvs, []
        normals = _normals(mesh.triangles)[:, None].repeat(3, axis=1)
        corners = np.concatenate([mesh.triangles, uvs, normals], axis=2)
        welded = np.rint(mesh.triangles / WELD_M)
        corners = corners[(welded != np.roll(welded, 1, axis=1)).any(axis=2).all(axis=1)]
        for first in range(0, len(corners), TRIANGLES_PER_MESH):
            rows = corners[first : first + TRIANGLES_PER_MESH].reshape(-1, 8)
            alike = np.rint(rows * (*[1 / WELD_M] * 3, 256, 256, *[0.8] * 3))
            _, kept, faces = np.unique(alike, axis=0, return_index=True, return_inverse=True)
            rows = rows[kept]
            bodies.append(self._mesh(rows[:, :3], faces.ravel(), rows[:, 5:], mesh.colour, uvs=rows[:, 3:5].tolist()))
        return bodies

    def add(self, mover: Mover) -> None:
        if not isinstance(mover, Walker):
            self._movers.append((mover, [self.body(part.triangles(), part.colour) for part in mover.parts]))
            return
        pieces, texture, _ = figure(mover.kind)
        bodies = [self._mesh(p.vertices, p.faces, p.normals, (1, 1, 1), uvs=p.uvs.tolist()) for p in pieces]
        self._cover(bodies, texture)
        self._movers.append((mover, bodies))

    def place_movers(self) -> None:
        for mover, bodies in self._movers:
            joints = stance(mover.kind, mover.walked_m) if isinstance(mover, Walker) else [(0, 0, 0)] * len(bodies)
            for body, (x_m, z_m, pitch_rad) in zip(bodies, joints, strict=True):
                turn = pybullet.getQuaternionFromEuler((0, pitch_rad, mover.pose.yaw))
                self._call("resetBasePositionAndOrientation", body, (*mover.pose.then(Pose(x_m)).xy, z_m), turn)

    def photograph(self, pose: Pose, mount: CameraMount, at_rest: bool = False) -> Array:
        """Among meshes, a frame `at_rest` has four samples a pixel. That is too slow for every frame."""
        eye, target = pose.outward(np.array([(mount.x_m, 0.0), (mount.x_m + 1, 0.0)])).tolist()
        aim = (*target, mount.height_m - math.tan(mount.pitch_rad))
        size_px, samples = (MESH_SIZE_PX, 1 + at_rest) if self._has_meshes else (SIZE_PX, 1)
        if self._has_meshes:  # lit from over the robot's shoulder, or every surface in shade would be one flat grey
            self._light["lightDirection"] = (-math.cos(pose.yaw + 0.6), -math.sin(pose.yaw + 0.6), 1.0)
        fine_px = samples * size_px[0], samples * size_px[1]
        pixels = self._render((*eye, mount.height_m), aim, fine_px, mount.fov_rad, FAR_M[self._has_meshes])
        pixels = cv2.resize(pixels, size_px, interpolation=cv2.INTER_AREA)
        return (pixels + self._rng.integers(-3, 4, (*pixels.shape[:2], 1), np.int16)).clip(0, 255).astype(np.uint8)

    def view(self, eye_xyz: Sequence[float], target_xyz: Sequence[float], size_px: tuple[int, int]) -> Array:
        """A picture from anywhere, without noise. `size_px` is its width and height."""
        return self._render(eye_xyz, target_xyz, size_px, math.radians(60), 30)

    def _render(
        self, eye: Sequence[float], target: Sequence[float], size_px: tuple[int, int], fov_rad: float, far_m: float
    ) -> Array:
        self.place_movers()
        plumb = math.dist(eye[:2], target[:2]) < 1e-6
        view = pybullet.computeViewMatrix(eye, target, (0, 1, 0) if plumb else (0, 0, 1))
        width, height = size_px
        upright_deg = math.degrees(2 * math.atan(math.tan(fov_rad / 2) * height / width))
        lens = np.reshape(pybullet.computeProjectionMatrixFOV(upright_deg, width / height, 0.01, far_m), (4, 4))
        figures = [bodies for mover, bodies in self._movers if isinstance(mover, Walker)]
        pixels, owners = self._shoot(view, lens, width, height, bool(figures))
        for bodies in figures:
            if (shown := np.isin(owners, bodies).reshape(height, width)).any():
                self._smooth(pixels, shown, view, lens, bodies)
        return pixels

    def _smooth(self, pixels: Array, shown: Array, view: Sequence[float], lens: Array, bodies: list[int]) -> None:
        """A real pixel averages the light on it, but the renderer takes one sample, which breaks up ears and legs.

        More samples for the whole frame would be slow, so only a figure's own pixels are drawn again.
        """
        height, width = shown.shape
        left, top, columns, rows = cv2.boundingRect(cv2.dilate(shown.astype(np.uint8), np.ones((5, 5), np.uint8)))
        crop = np.diag([width / columns, height / rows, 1, 1])
        crop[3, :2] = (width - 2 * left - columns) / columns, (2 * top + rows - height) / rows
        samples = 3 if rows * columns < SMALL_FIGURE_PX else 2  # each way
        fine, owners = self._shoot(view, lens @ crop, samples * columns, samples * rows, True)
        window = np.s_[top : top + rows, left : left + columns]
        own = shown[window] | np.isin(owners, bodies).reshape(rows, samples, columns, samples).any(axis=(1, 3))
        pixels[window][own] = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)[own]

    def _shoot(self, view: Sequence[float], lens: Array, width: int, height: int, owned: bool) -> tuple[Array, Array]:
        """The pixels and, if `owned`, which body each one shows."""
        flags = 0 if owned else pybullet.ER_NO_SEGMENTATION_MASK
        options = {"renderer": pybullet.ER_TINY_RENDERER, "flags": flags, **self._light}
        _, _, rgba, _, owners = self._call("getCameraImage", width, height, view, lens.ravel().tolist(), **options)
        return np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3].copy(), np.asarray(owners if owned else ())

    def _mesh(self, vertices: Array, faces: Array, normals: Array, colour: Colour, **more: Any) -> int:
        look = self._call(
            "createVisualShape", pybullet.GEOM_MESH, rgbaColor=(*colour, 1), specularColor=(0, 0, 0),
            vertices=vertices.tolist(), indices=faces.tolist(), normals=normals.tolist(), **more,
        )  # fmt: skip
        return self._call("createMultiBody", 0, -1, look)

    def _cover(self, bodies: list[int], texture: Array) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "texture.bmp")
            Image.fromarray(texture).save(path)
            loaded = self._call("loadTexture", str(path))
        for body in bodies:
            self._call("changeVisualShape", body, -1, textureUniqueId=loaded)

    def _lay(self, kind: str, extent: Box, pieces: list[Box], height_m: float) -> None:
        flat = np.concatenate([piece.corners()[[0, 1, 2, 0, 2, 3]] for piece in pieces])
        uvs = extent.pose.inward(flat) / (extent.length_m, extent.width_m) + 0.5
        triangles = np.column_stack([flat, np.full(len(flat), height_m)]).reshape(-1, 3, 3)
        body = self.body(triangles, (1, 1, 1), uvs=uvs.clip(0, 0.9999).tolist())
        self._cover([body], textures.draw(kind, extent.length_m, extent.width_m, extent.colour, self._rng))


def _normals(triangles: Array) -> Array:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def _staircase(drop: Box) -> list[Box]:
    along_x = drop.length_m >= drop.width_m
    frame = drop.pose.then(Pose(yaw=0 if along_x else math.pi / 2))
    length_m, width_m = max(drop.length_m, drop.width_m), min(drop.length_m, drop.width_m)
    tread_m, rise_m = STEP_M
    return [
        Box(
            frame.then(Pose((k + 0.5) * tread_m - length_m / 2)),
            tread_m,
            width_m,
            -4.0,
            -rise_m * (k + 1),
            (0.45, 0.32, 0.2),
        )
        for k in range(min(math.ceil(length_m / tread_m), 20))
    ]
