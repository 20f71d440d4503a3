"""The PyBullet scene: floor, solids, and a robot that only its wheels move."""

import math
import os
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent_sim.world import Box, Colour, World

try:
    import pybullet
except ImportError:
    raise InputError(
        "The simulator needs PyBullet, which is not installed. Run `pip install pybullet`. "
        "It compiles for many minutes, except on x86-64 Linux with Python 3.10 or 3.11."
    ) from None

STEP_S = 0.01
RADIUS_M = 0.17  # of the URDF, which is scaled for other robots
WHEEL_RADIUS_M = 0.035
TRACK_M = 0.23
WHEEL_TORQUE_NM = 0.6
CENTRE_OF_MASS_M = (-0.03, 0.0, 0.03)
CAMERA_SIZE = (160, 120)
FLOOR_COLOUR = (0.76, 0.62, 0.45)
_WHEELS = (0, 1)
_FACES = np.array([
    (0, 1, 5), (0, 5, 4), (1, 2, 6), (1, 6, 5), (2, 3, 7), (2, 7, 6),
    (3, 0, 4), (3, 4, 7), (4, 5, 6), (4, 6, 7), (0, 2, 1), (0, 3, 2),
])  # fmt: skip
_BOXES_PER_MESH = 2000


class Physics:
    def __init__(self, world: World, gui: bool, visible: bool, radius_m: float = RADIUS_M) -> None:
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set. Leave --gui out.")
        self._id = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        self._call("setGravity", 0, 0, -9.81)
        self._call("setPhysicsEngineParameter", fixedTimeStep=STEP_S, numSolverIterations=20)
        self._build(world, visible or gui)
        self._scale = radius_m / RADIUS_M
        self.track_m = TRACK_M * self._scale
        dock = world.dock
        self._robot = self._call(
            "loadURDF",
            str(Path(__file__).with_name("vacuum.urdf")),
            (dock.x, dock.y, 0),
            pybullet.getQuaternionFromEuler((0, 0, dock.yaw)),
            flags=pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER,
            globalScaling=self._scale,
        )
        self._call("changeDynamics", self._robot, -1, lateralFriction=0, linearDamping=0, angularDamping=0)
        for wheel in _WHEELS:
            self._call("changeDynamics", self._robot, wheel, lateralFriction=1.0)
        if gui:
            self._call("configureDebugVisualizer", pybullet.COV_ENABLE_GUI, 0)
            self._call("resetDebugVisualizerCamera", 5.0, 0, -70, (dock.x, dock.y, 0))

    def _call(self, name: str, *arguments: object, **options: object) -> Any:
        return getattr(pybullet, name)(*arguments, **options, physicsClientId=self._id)

    def step(self, left_m_s: float, right_m_s: float) -> None:
        speeds = [speed_m_s / (WHEEL_RADIUS_M * self._scale) for speed_m_s in (left_m_s, right_m_s)]
        pybullet.setJointMotorControlArray(
            self._robot, _WHEELS, pybullet.VELOCITY_CONTROL,
            targetVelocities=speeds, forces=(WHEEL_TORQUE_NM,) * 2, physicsClientId=self._id,
        )  # fmt: skip
        pybullet.stepSimulation(self._id)

    def at_rest(self) -> bool:
        linear, angular = self._call("getBaseVelocity", self._robot)
        return math.hypot(*linear) < 0.002 and math.hypot(*angular) < 0.02

    def pose(self) -> tuple[Pose, bool]:
        """The robot's true pose, and whether it has tipped or fallen."""
        (x, y, z), turn = self._call("getBasePositionAndOrientation", self._robot)
        roll, pitch, yaw = pybullet.getEulerFromQuaternion(turn)
        return Pose(x, y, yaw).then(Pose(-CENTRE_OF_MASS_M[0] * self._scale)), z < 0.01 * self._scale or math.hypot(
            roll, pitch
        ) > 0.2

    def wheels_m(self) -> Array:
        """How far each wheel's rim has turned."""
        angles_rad = np.array([state[0] for state in self._call("getJointStates", self._robot, _WHEELS)])
        return angles_rad * WHEEL_RADIUS_M * self._scale

    def touches(self) -> list[tuple[float, float]]:
        """Where the side of the shell is pressed."""
        contacts = self._call("getContactPoints", self._robot, linkIndexA=-1)
        return [contact[5][:2] for contact in contacts if abs(contact[7][2]) < 0.5 and contact[8] < 5e-4]

    def over_air(self, points: Array) -> tuple[bool, ...]:
        starts, ends = ([(x, y, z) for x, y in points.tolist()] for z in (0.008, -0.05))
        return tuple(hit[0] < 0 for hit in self._call("rayTestBatch", starts, ends))

    def photograph(self, pose: Pose) -> Array:
        eye, target = pose.outward(np.array([(0.172, 0.0), (1.172, 0.0)])).tolist()
        view = pybullet.computeViewMatrix((*eye, 0.07), (*target, -0.1), (0, 0, 1))
        width, height = CAMERA_SIZE
        lens = pybullet.computeProjectionMatrixFOV(55, width / height, 0.02, 15)
        options = {"renderer": pybullet.ER_TINY_RENDERER, "flags": pybullet.ER_NO_SEGMENTATION_MASK}
        rgba = self._call("getCameraImage", width, height, view, lens, **options)[2]
        return np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3].copy()

    def close(self) -> None:
        pybullet.disconnect(self._id)

    def _build(self, world: World, visible: bool) -> None:
        slabs = _floor_slabs(world)
        if world.drops:
            for slab in slabs:
                half = (slab.length_m / 2, slab.width_m / 2, 0.1)
                self._fix(
                    self._call("createCollisionShape", pybullet.GEOM_BOX, halfExtents=half), (*slab.pose.xy, -0.1)
                )
        self._fix(self._call("createCollisionShape", pybullet.GEOM_PLANE), (0, 0, -1.0 if world.drops else 0.0))
        # One mesh steps many times faster than as many separate boxes.
        for first in range(0, len(world.solids), _BOXES_PER_MESH):
            vertices, faces = _mesh(world.solids[first : first + _BOXES_PER_MESH])
            shape = {"vertices": vertices.tolist(), "indices": faces.ravel().tolist()}
            self._fix(self._call("createCollisionShape", pybullet.GEOM_MESH, **shape), (0, 0, 0))
        if visible:
            by_colour: defaultdict[Colour, list[Box]] = defaultdict(list)
            for box in (*world.solids, *slabs, *world.carpets):
                by_colour[box.colour].append(box)
            for colour, boxes in by_colour.items():
                for first in range(0, len(boxes), _BOXES_PER_MESH):
                    self._show(boxes[first : first + _BOXES_PER_MESH], colour)

    def _fix(self, shape: object, position: tuple[float, ...]) -> None:
        body = self._call("createMultiBody", 0, shape, basePosition=position, useMaximalCoordinates=True)
        self._call("changeDynamics", body, -1, lateralFriction=1.0)
        self._call("changeVisualShape", body, -1, rgbaColor=(0, 0, 0, 0))

    def _show(self, boxes: list[Box], colour: Colour) -> None:
        vertices, faces = _mesh(boxes)
        triangles = vertices[faces]
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        look = self._call(
            "createVisualShape", pybullet.GEOM_MESH, rgbaColor=(*colour, 1), specularColor=(0, 0, 0),
            vertices=triangles.reshape(-1, 3).tolist(), indices=list(range(faces.size)),
            normals=normals.repeat(3, axis=0).tolist(),
        )  # fmt: skip
        self._call("createMultiBody", 0, -1, look, useMaximalCoordinates=True)


def _mesh(boxes: list[Box]) -> tuple[Array, Array]:
    vertices = [(x, y, z) for box in boxes for z in (box.bottom_m, box.top_m) for x, y in box.corners()]
    return np.array(vertices), (_FACES + 8 * np.arange(len(boxes))[:, None, None]).reshape(-1, 3)


def _floor_slabs(world: World) -> list[Box]:
    """Rectangles that tile the floor around the drops."""
    holes = [drop.corners() for drop in world.drops]
    rim = np.concatenate([box.corners() for box in world.solids])
    cuts = np.concatenate([[rim.min(axis=0), rim.max(axis=0)], *holes]).round(4)
    xs, ys = np.unique(cuts[:, 0]), np.unique(cuts[:, 1])
    slabs = [
        Box(Pose((x0 + x1) / 2, (y0 + y1) / 2), x1 - x0, y1 - y0, -0.2, 0.0, FLOOR_COLOUR)
        for x0, x1 in pairwise(xs)
        for y0, y1 in pairwise(ys)
    ]
    return [slab for slab in slabs if not any(drop.contains(np.array(slab.pose.xy)) for drop in world.drops)]
