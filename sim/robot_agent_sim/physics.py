"""The PyBullet scene: floor, solids, and a robot that only its wheels move."""

import math
import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import FACES, WALL_HEIGHT_M, Box
from robot_agent_sim.world import World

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
_WHEELS = (0, 1)
_BOXES_PER_MESH = 1000


class Physics:
    """One PyBullet client, with the robot and the solids."""

    def __init__(self, world: World, gui: bool, radius_m: float = RADIUS_M) -> None:
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set. Leave --gui out.")
        self._id = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        self.call("setGravity", 0, 0, -9.81)
        self.call("setPhysicsEngineParameter", fixedTimeStep=STEP_S, numSolverIterations=20)
        self._build(world)
        self._scale = radius_m / RADIUS_M
        self.track_m = TRACK_M * self._scale
        dock = world.dock
        self._robot = self.call(
            "loadURDF",
            str(Path(__file__).with_name("vacuum.urdf")),
            (dock.x, dock.y, 0),
            pybullet.getQuaternionFromEuler((0, 0, dock.yaw)),
            flags=pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER,
            globalScaling=self._scale,
        )
        self.call("changeDynamics", self._robot, -1, lateralFriction=0, linearDamping=0, angularDamping=0)
        for wheel in _WHEELS:
            self.call("changeDynamics", self._robot, wheel, lateralFriction=1.0)
        if gui:
            self.call("configureDebugVisualizer", pybullet.COV_ENABLE_GUI, 0)
            self.call("resetDebugVisualizerCamera", 5.0, 0, -70, (dock.x, dock.y, 0))

    def call(self, name: str, *arguments: object, **options: object) -> Any:
        return getattr(pybullet, name)(*arguments, **options, physicsClientId=self._id)

    def step(self, left_m_s: float, right_m_s: float) -> None:
        speeds = [speed_m_s / (WHEEL_RADIUS_M * self._scale) for speed_m_s in (left_m_s, right_m_s)]
        pybullet.setJointMotorControlArray(
            self._robot, _WHEELS, pybullet.VELOCITY_CONTROL,
            targetVelocities=speeds, forces=(WHEEL_TORQUE_NM,) * 2, physicsClientId=self._id,
        )  # fmt: skip
        pybullet.stepSimulation(self._id)

    def at_rest(self) -> bool:
        linear, angular = self.call("getBaseVelocity", self._robot)
        return math.hypot(*linear) < 0.002 and math.hypot(*angular) < 0.02

    def pose(self) -> tuple[Pose, bool]:
        """The robot's true pose, and whether it has tipped or fallen."""
        (x, y, z), turn = self.call("getBasePositionAndOrientation", self._robot)
        roll, pitch, yaw = pybullet.getEulerFromQuaternion(turn)
        fallen = z < 0.01 * self._scale or math.hypot(roll, pitch) > 0.2
        return Pose(x, y, yaw).then(Pose(-CENTRE_OF_MASS_M[0] * self._scale)), fallen

    def wheels_m(self) -> Array:
        """How far each wheel's rim has turned."""
        angles_rad = np.array([state[0] for state in self.call("getJointStates", self._robot, _WHEELS)])
        return angles_rad * WHEEL_RADIUS_M * self._scale

    def touches(self) -> list[tuple[float, float]]:
        """Where the side of the shell is pressed."""
        contacts = self.call("getContactPoints", self._robot, linkIndexA=-1)
        return [contact[5][:2] for contact in contacts if abs(contact[7][2]) < 0.5 and contact[8] < 5e-4]

    def over_air(self, points: Array) -> tuple[bool, ...]:
        starts, ends = ([(x, y, z) for x, y in points.tolist()] for z in (0.008, -0.05))
        return tuple(hit[0] < 0 for hit in self.call("rayTestBatch", starts, ends))

    def add_movable(self, boxes: list[Box]) -> int:
        return self._fix(self._mesh(boxes), (0, 0, 0))

    def move(self, body: int, pose: Pose, z_m: float = 0.0) -> None:
        self.call(
            "resetBasePositionAndOrientation", body, (*pose.xy, z_m), pybullet.getQuaternionFromEuler((0, 0, pose.yaw))
        )

    def carry_robot(self, pose: Pose) -> None:
        """As a person does who picks it up. Nothing else moves the robot but its wheels."""
        self.move(self._robot, pose.then(Pose(CENTRE_OF_MASS_M[0] * self._scale)), CENTRE_OF_MASS_M[2] * self._scale)

    def close(self) -> None:
        pybullet.disconnect(self._id)

    def _build(self, world: World) -> None:
        slabs = floor_slabs(world)
        if world.drops:
            for slab in slabs:
                half = (slab.length_m / 2, slab.width_m / 2, 0.1)
                self._fix(self.call("createCollisionShape", pybullet.GEOM_BOX, halfExtents=half), (*slab.pose.xy, -0.1))
        self._fix(self.call("createCollisionShape", pybullet.GEOM_PLANE), (0, 0, -1.0 if world.drops else 0.0))
        # One mesh steps many times faster than as many separate boxes.
        for first in range(0, len(world.solids), _BOXES_PER_MESH):
            self._fix(self._mesh(world.solids[first : first + _BOXES_PER_MESH]), (0, 0, 0))

    def _mesh(self, boxes: list[Box]) -> int:
        vertices = np.concatenate([box.vertices() for box in boxes]).tolist()
        # Nothing touches a wall's top or bottom, and a triangle costs half a kilobyte.
        faces = [8 * k + FACES[: 8 if box.top_m - box.bottom_m >= WALL_HEIGHT_M else 12] for k, box in enumerate(boxes)]
        indices = np.concatenate(faces).ravel().tolist()
        return self.call("createCollisionShape", pybullet.GEOM_MESH, vertices=vertices, indices=indices)

    def _fix(self, shape: object, position: tuple[float, ...]) -> int:
        # Given no visual shape, PyBullet makes one from the mesh, at many times its memory. Scenery does the looks.
        speck = self.call("createVisualShape", pybullet.GEOM_BOX, halfExtents=(1e-4,) * 3, rgbaColor=(0, 0, 0, 0))
        body = self.call("createMultiBody", 0, shape, speck, basePosition=position, useMaximalCoordinates=True)
        self.call("changeDynamics", body, -1, lateralFriction=1.0)
        return body


def floor_slabs(world: World) -> list[Box]:
    """Rectangles that tile the floor around the drops."""
    holes = [drop.corners() for drop in world.drops]
    rim = np.concatenate([box.corners() for box in world.solids])
    cuts = np.concatenate([[rim.min(axis=0), rim.max(axis=0)], *holes]).round(4)
    xs, ys = np.unique(cuts[:, 0]), np.unique(cuts[:, 1])
    slabs = [
        Box(Pose((x0 + x1) / 2, (y0 + y1) / 2), x1 - x0, y1 - y0, -0.2, 0.0)
        for x0, x1 in pairwise(xs)
        for y0, y1 in pairwise(ys)
    ]
    return [slab for slab in slabs if not any(drop.contains(np.array(slab.pose.xy)) for drop in world.drops)]
