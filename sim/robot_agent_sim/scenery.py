"""How the world looks. Only these pixels reach the agent: no masks, and no depth."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pybullet
from PIL import Image

from robot_agent.body import CameraMount
from robot_agent.geometry import Array, Pose
from robot_agent_sim import textures
from robot_agent_sim.box import Box, Colour
from robot_agent_sim.movers import Mover
from robot_agent_sim.world import World

CAMERA = CameraMount.simulated()
SIZE_PX = (256, 144)
TILE_M = 2.0  # the renderer draws every triangle of a mesh in view, so far ones are kept in other meshes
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
            self.body(lump.triangles(), lump.colour)
        corners = np.concatenate([slab.corners() for slab in slabs])
        length_m, width_m = np.ptp(corners, axis=0)
        whole = Box(
            Pose(*(corners.min(axis=0) + corners.max(axis=0)) / 2), length_m, width_m, colour=world.floor_colour
        )
        self._lay(world.floor_kind, whole, slabs, 0.0)
        for k, (carpet, pattern) in enumerate(zip(world.carpets, world.patterns, strict=True)):
            self._lay(pattern, carpet, [carpet], 0.001 + 0.0001 * k)

    def body(self, triangles: Array, colour: Colour, **more: Any) -> int:
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        look = self._call(
            "createVisualShape", pybullet.GEOM_MESH, rgbaColor=(*colour, 1), specularColor=(0, 0, 0),
            vertices=triangles.reshape(-1, 3).tolist(), indices=list(range(3 * len(triangles))),
            normals=normals.repeat(3, axis=0).tolist(), **more,
        )  # fmt: skip
        return self._call("createMultiBody", 0, -1, look)

    def add(self, mover: Mover) -> None:
        self._movers.append((mover, [self.body(part.triangles(), part.colour) for part in mover.parts]))

    def place_movers(self) -> None:
        for mover, bodies in self._movers:
            turn = pybullet.getQuaternionFromEuler((0, 0, mover.pose.yaw))
            for body in bodies:
                self._call("resetBasePositionAndOrientation", body, (*mover.pose.xy, 0), turn)

    def photograph(self, pose: Pose, mount: CameraMount) -> Array:
        self.place_movers()
        eye, target = pose.outward(np.array([(mount.x_m, 0.0), (mount.x_m + 1, 0.0)])).tolist()
        view = pybullet.computeViewMatrix(
            (*eye, mount.height_m), (*target, mount.height_m - math.tan(mount.pitch_rad)), (0, 0, 1)
        )
        width, height = SIZE_PX
        upright_deg = math.degrees(2 * math.atan(math.tan(mount.fov_rad / 2) * height / width))
        lens = pybullet.computeProjectionMatrixFOV(upright_deg, width / height, 0.01, 6)
        options = {"renderer": pybullet.ER_TINY_RENDERER, "flags": pybullet.ER_NO_SEGMENTATION_MASK, **self._light}
        rgba = self._call("getCameraImage", width, height, view, lens, **options)[2]
        pixels = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
        return (pixels + self._rng.integers(-3, 4, (height, width, 1), np.int16)).clip(0, 255).astype(np.uint8)

    def _lay(self, kind: str, extent: Box, pieces: list[Box], height_m: float) -> None:
        flat = np.concatenate([piece.corners()[[0, 1, 2, 0, 2, 3]] for piece in pieces])
        uvs = extent.pose.inward(flat) / (extent.length_m, extent.width_m) + 0.5
        triangles = np.column_stack([flat, np.full(len(flat), height_m)]).reshape(-1, 3, 3)
        body = self.body(triangles, (1, 1, 1), uvs=uvs.clip(0, 0.9999).tolist())
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "texture.bmp")
            Image.fromarray(textures.draw(kind, extent.length_m, extent.width_m, extent.colour, self._rng)).save(path)
            self._call("changeVisualShape", body, -1, textureUniqueId=self._call("loadTexture", str(path)))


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
