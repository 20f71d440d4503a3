"""The PyBullet scene: floor, solids, and a robot that only its wheels move."""

import math
import os
import sys
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robot_agent.errors import InputError
from robot_agent.geometry import Array, Point, Pose
from robot_agent_sim.box import FACES, WALL_HEIGHT_M, Box
from robot_agent_sim.chassis import Chassis
from robot_agent_sim.meshes import FLAT_M
from robot_agent_sim.world import World

try:
    import pybullet
except ImportError:
    raise InputError(
        "The simulator needs PyBullet, which is not installed. Run `pip install pybullet`. "
        "It compiles for many minutes, except on x86-64 Linux with Python 3.10 or 3.11."
    ) from None

STEP_S = 0.02
PLANE = pybullet.GEOM_PLANE
LOOSE_KG = 0.1
_BOXES_PER_MESH = 1000
TRIANGLES_PER_MESH = 10_000
REACH_M = 0.7  # no robot is taken to be taller


class Client:
    """One connection to PyBullet."""

    def __init__(self, gui: bool = False) -> None:
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set. Leave --gui out.")
        self.id = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)

    def call(self, name: str, *arguments: object, **options: object) -> Any:
        return getattr(pybullet, name)(*arguments, **options, physicsClientId=self.id)

    def load_urdf(
        self, text: str, position: Sequence[float] = (0, 0, 0), yaw: float = 0, scale: float = 1
    ) -> int | None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "robot.urdf")).write_text(text, encoding="utf-8")
            flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
            turn = pybullet.getQuaternionFromEuler((0, 0, yaw))
            try:
                return self.call("loadURDF", str(path), position, turn, flags=flags, globalScaling=scale)
            except pybullet.error:
                return None

    def close(self) -> None:
        pybullet.disconnect(self.id)


class Physics(Client):
    """The robot and the solids."""

    def __init__(self, world: World, gui: bool, chassis: Chassis | None = None) -> None:
        super().__init__(gui)
        self.call("setGravity", 0, 0, -9.81)
        self._build(world)
        self._chassis = chassis = chassis or Chassis.vacuum()
        self._split_steps(chassis.substeps)
        self._watching = False
        self.track_m, (x_m, y_m, z_m), dock = chassis.track_m, chassis.root_m, world.dock
        robot = self.load_urdf(chassis.urdf, (*dock.then(Pose(x_m, y_m)).xy, z_m), dock.yaw, chassis.scale)
        assert robot is not None
        self.robot = robot
        self._tilt = Rotation.from_quat(self.call("getDynamicsInfo", robot, -1)[4])  # of the root link's inertia
        self._tilted = self._tilt.magnitude() > 0
        # Whatever else touches the floor is a caster.
        self.call("changeDynamics", robot, -1, lateralFriction=0, linearDamping=0, angularDamping=0)
        for link in range(self.call("getNumJoints", robot)):
            self.call("changeDynamics", robot, link, lateralFriction=float(link in chassis.wheels))
        if gui:
            self.call("configureDebugVisualizer", pybullet.COV_ENABLE_GUI, 0)

    def step(self, left_m_s: float, right_m_s: float) -> None:
        chassis = self._chassis
        (left, right), radius_m = chassis.wheel_signs, chassis.wheel_radius_m
        pybullet.setJointMotorControlArray(
            self.robot, chassis.wheels, pybullet.VELOCITY_CONTROL,
            targetVelocities=(left * left_m_s / radius_m, right * right_m_s / radius_m),
            forces=(chassis.torque_nm,) * 2, physicsClientId=self.id,
        )  # fmt: skip
        for _ in range(self._substeps):
            pybullet.stepSimulation(self.id)

    def watch(self, point: Point) -> None:
        """Keeps the window's view on it, at the angle and distance that the user has chosen."""
        *_, yaw, pitch, distance_m, _ = self.call("getDebugVisualizerCamera")
        yaw, pitch, distance_m = (yaw, pitch, distance_m) if self._watching else (0, -70, 4.0)
        self.call("resetDebugVisualizerCamera", distance_m, yaw, pitch, (*point, 0))
        self._watching = True

    def at_rest(self) -> bool:
        linear, angular = self.call("getBaseVelocity", self.robot)
        return math.hypot(*linear) < 0.002 and math.hypot(*angular) < 0.02

    def pose(self) -> tuple[Pose, bool]:
        """The robot's true pose, and whether it has tipped or fallen."""
        (x, y, z), turn = self.call("getBasePositionAndOrientation", self.robot)
        turn = (Rotation.from_quat(turn) * self._tilt.inv()).as_quat() if self._tilted else turn
        (roll, pitch, yaw), (x_m, y_m, z_m) = pybullet.getEulerFromQuaternion(turn), self._chassis.centre_of_mass_m
        fallen = z < z_m - 0.02 * self._chassis.scale or math.hypot(roll, pitch) > 0.2
        return Pose(x, y, yaw).then(Pose(-x_m, -y_m)), fallen

    def wheels_m(self) -> Array:
        """How far each wheel's rim has turned."""
        angles_rad = np.array([state[0] for state in self.call("getJointStates", self.robot, self._chassis.wheels)])
        return angles_rad * self._chassis.wheel_radius_m * self._chassis.wheel_signs

    def touches(self) -> list[tuple[float, float]]:
        """Where the side of the shell is pressed."""
        contacts = (each for each in self.call("getContactPoints", self.robot) if each[3] in self._chassis.shell)
        return [contact[5][:2] for contact in contacts if abs(contact[7][2]) < 0.5 and contact[8] < 5e-4]

    def over_air(self, points: Array) -> tuple[bool, ...]:
        starts, ends = ([(x, y, z) for x, y in points.tolist()] for z in (0.008, -0.05))
        return tuple(hit[0] < 0 for hit in self.call("rayTestBatch", starts, ends))

    def add_movable(self, boxes: list[Box]) -> int:
        return self._fix(self._mesh(boxes), (0, 0, 0))

    def add_loose(self, box: Box) -> int:
        """A thing that can be pushed and picked up."""
        self._split_steps(2)
        half = (box.length_m / 2, box.width_m / 2, box.top_m / 2)
        shape = self.call("createCollisionShape", pybullet.GEOM_BOX, halfExtents=half)
        look = self.call("createVisualShape", pybullet.GEOM_BOX, halfExtents=half, rgbaColor=(*box.colour, 1))
        body = self.call("createMultiBody", LOOSE_KG, shape, look)
        self.move(body, box.pose, box.top_m / 2)
        return body

    def place_of(self, body: int) -> tuple[Pose, float]:
        """With the height of its centre."""
        (x, y, z), turn = self.call("getBasePositionAndOrientation", body)
        return Pose(x, y, pybullet.getEulerFromQuaternion(turn)[2]), z

    def move(self, body: int, pose: Pose, z_m: float = 0.0) -> None:
        self.call(
            "resetBasePositionAndOrientation", body, (*pose.xy, z_m), pybullet.getQuaternionFromEuler((0, 0, pose.yaw))
        )

    def carry_robot(self, pose: Pose) -> None:
        """As a person does who picks it up. Nothing else moves the robot but its wheels."""
        x_m, y_m, z_m = self._chassis.centre_of_mass_m
        turn = (Rotation.from_euler("z", pose.yaw) * self._tilt).as_quat()
        self.call("resetBasePositionAndOrientation", self.robot, (*pose.then(Pose(x_m, y_m)).xy, z_m), turn)

    def _split_steps(self, count: int) -> None:
        """Whole steps do for our vacuum among fixed things. A grasp slips unless they are halved."""
        self._substeps = count
        self.call("setPhysicsEngineParameter", fixedTimeStep=STEP_S / count, numSolverIterations=20)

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
        triangles = np.concatenate([np.empty((0, 3, 3)), *(mesh.between(FLAT_M, REACH_M) for mesh in world.meshes)])
        for first in range(0, len(triangles), TRIANGLES_PER_MESH):
            rows = triangles[first : first + TRIANGLES_PER_MESH].reshape(-1, 3)
            corners, faces = (each.tolist() for each in np.unique(rows, axis=0, return_inverse=True))
            shape = self.call(
                "createCollisionShape", pybullet.GEOM_MESH, vertices=corners, indices=np.ravel(faces).tolist()
            )
            self._fix(shape, (0, 0, 0))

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
    meshes = (mesh.triangles[..., :2].reshape(-1, 2) for mesh in world.meshes)
    rim = np.concatenate([*(box.corners() for box in world.solids), *meshes])
    cuts = np.concatenate([[rim.min(axis=0), rim.max(axis=0)], *holes]).round(4)
    xs, ys = np.unique(cuts[:, 0]), np.unique(cuts[:, 1])
    slabs = [
        Box(Pose((x0 + x1) / 2, (y0 + y1) / 2), x1 - x0, y1 - y0, -0.2, 0.0)
        for x0, x1 in pairwise(xs)
        for y0, y1 in pairwise(ys)
    ]
    return [slab for slab in slabs if not any(drop.contains(np.array(slab.pose.xy)) for drop in world.drops)]
