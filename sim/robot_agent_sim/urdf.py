"""Reads the user's own differential-drive robot from a profile's `urdf`. docs/robots.md has the format."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from robot_agent_hardware.profile import UrdfConfig, load_profile
from scipy.spatial.transform import Rotation

from robot_agent.body import CameraMount, Pose, RobotProfile
from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array
from robot_agent_sim.chassis import Chassis
from robot_agent_sim.physics import PLANE, Client

MAX_BYTES = 2_000_000
MAX_LINKS = 120  # PyBullet's own limit is 128
SLACK_M = 0.02
TOP_ACCELERATION_M_S2 = 5.0
JOINT_KINDS = ("fixed", "continuous", "revolute", "prismatic")
NUMBERS = {"xyz": 3, "rpy": 3, "size": 3, "scale": 3, "radius": 1, "length": 1, "value": 1}
WEIGHTLESS = (
    '<inertial><mass value="0.01"/><inertia ixx="1e-5" iyy="1e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/></inertial>'
)


class OwnRobot(NamedTuple):
    """A profile's robot, for the simulator."""

    profile: RobotProfile
    chassis: Chassis
    parts: dict[str, dict[str, Any]]


class _UrdfError(Exception):
    """The message names the link or the joint."""


def load_robot(name: str) -> OwnRobot:
    profile = load_profile(name)
    if not (config := profile.urdf):
        raise InputError(f"To simulate {name}, give it a `urdf`, or use `robot-agent emulate`.")
    path = Path(config.file)
    try:
        root = ElementTree.fromstring(read_bytes(path, MAX_BYTES))
        _check_tree(root, config)
        _prepare_links(root, path.parent)
        with closing(Client()) as client:
            measured = _Measured(client, ElementTree.tostring(root, "unicode"), root, config)
            body = replace(profile.for_agent(), lidar_mount=measured.lidar_mount(), camera=measured.camera())
            measured.check_fits(body.radius_m)
            return OwnRobot(body, measured.chassis(), profile.part_settings)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None
    except _UrdfError as error:
        raise InputError(f"Correct {path}, or the profile: {error}") from None


def _names(root: Element, tag: str) -> list[str]:
    names = [element.get("name", "") for element in root.findall(tag)]
    if bad := [name for name in names if not name or names.count(name) > 1]:
        raise _UrdfError(f"two {tag}s are called {bad[0]!r}." if bad[0] else f"a {tag} has no name.")
    return names


def _end(joint: Element, which: str) -> str:
    return next((each.get("link", "") for each in joint.findall(which)), "")


def _check_tree(root: Element, config: UrdfConfig) -> None:
    """PyBullet says only that it can't load a file, and crashes on some."""
    if any("xacro" in element.tag or "${" in "".join(element.attrib.values()) for element in root.iter()):
        raise _UrdfError("it is a xacro file. Expand it first: xacro robot.urdf.xacro > robot.urdf")
    if root.tag != "robot" or not 0 < len(links := _names(root, "link")) <= MAX_LINKS:
        raise _UrdfError(f"it must be a <robot> with 1 to {MAX_LINKS} links.")
    root.set("name", root.get("name") or "robot")
    joints, parents = dict(zip(_names(root, "joint"), root.findall("joint"), strict=True)), {}
    for name, joint in joints.items():
        parent, child, kind = _end(joint, "parent"), _end(joint, "child"), joint.get("type")
        if missing := [link for link in (parent, child) if link not in links]:
            raise _UrdfError(f"the joint {name!r} names the link {missing[0]!r}, which isn't there.")
        if child in parents:
            raise _UrdfError(f"the joint {name!r} gives the link {child!r} a second parent.")
        if kind not in JOINT_KINDS:
            raise _UrdfError(f"the joint {name!r} is {kind!r}, and must be one of: {', '.join(JOINT_KINDS)}.")
        if kind in ("revolute", "prismatic") and joint.find("limit") is None:
            raise _UrdfError(f"the joint {name!r} needs a <limit>.")
        parents[child] = parent
    reached = [link for link in links if link not in parents][:1]
    for link in reached:
        reached += [child for child, parent in parents.items() if parent == link]
    if loose := [link for link in links if link not in reached]:
        raise _UrdfError(f"no chain of joints joins the link {loose[0]!r} to the rest of the robot.")
    for part in (*root.findall("link"), *joints.values()):
        _check_numbers(part)
    for wheel in (config.left_wheel, config.right_wheel):
        if wheel not in joints:
            raise _UrdfError(f"there is no joint {wheel!r}. The joints are: {', '.join(joints)}.")
        if joints[wheel].get("type") != "continuous":
            raise _UrdfError(f"the wheel's joint {wheel!r} is {joints[wheel].get('type')}, and must be continuous.")
    for link in filter(None, (config.lidar, config.camera)):
        if link not in links:
            raise _UrdfError(f"there is no link {link!r}. The links are: {', '.join(links)}.")


def _check_numbers(part: Element) -> None:
    for element in part.iter():
        for key in NUMBERS.keys() & element.attrib.keys():
            try:
                values = [float(word) for word in element.attrib[key].split()]
            except ValueError:
                values = []
            if len(values) != NUMBERS[key] or not all(map(math.isfinite, values)):
                raise _UrdfError(
                    f"in the {part.tag} {part.get('name')!r}, {key}={element.attrib[key][:60]!r} is wrong."
                )


def _prepare_links(root: Element, folder: Path) -> None:
    for link in root.findall("link"):
        # PyBullet would give a frame such as base_footprint a kilogram, or with no mass nail it to the floor.
        if not any(float(mass.get("value", 0)) > 0 for mass in link.findall("inertial/mass")):
            if link.find("collision") is not None and any(
                joint.get("type") != "fixed" and _end(joint, "child") == link.get("name")
                for joint in root.findall("joint")
            ):
                raise _UrdfError(f"the link {link.get('name')!r} moves, and needs an <inertial> with a mass.")
            for old in link.findall("inertial"):
                link.remove(old)
            link.append(ElementTree.fromstring(WEIGHTLESS))
        for mesh in link.iter("mesh"):
            if not (found := next(filter(Path.is_file, _places(mesh.get("filename", ""), folder)), None)):
                raise _UrdfError(
                    f"the link {link.get('name')!r} needs the mesh {mesh.get('filename')!r}, which is missing."
                )
            mesh.set("filename", str(found))


def _places(name: str, folder: Path) -> Iterator[Path]:
    """A ROS package is looked for in the folders above the file, by its name or under any other."""
    if not name.startswith("package://"):
        yield folder / name.removeprefix("file://")
        return
    inside = Path(name.removeprefix("package://"))
    for above in (folder, *folder.parents):
        yield from (above / inside, above.joinpath(*inside.parts[1:]))


class _Measured:
    """The robot as PyBullet builds it, with its root link at the origin."""

    def __init__(self, client: Client, text: str, root: Element, config: UrdfConfig) -> None:
        self._call, self._text, self._config = client.call, text, config
        if (robot := client.load_urdf(text)) is None:
            raise _UrdfError(_unloadable(client, root))
        self._robot = robot
        self._joints = [client.call("getJointInfo", robot, k) for k in range(client.call("getNumJoints", robot))]
        self._links = {client.call("getBodyInfo", robot)[0].decode(): -1} | {j[12].decode(): j[0] for j in self._joints}
        by_name = {joint[1].decode(): joint[0] for joint in self._joints}
        self._wheels = left, right = by_name[config.left_wheel], by_name[config.right_wheel]
        apart = self._frame(left)[0] - self._frame(right)[0]
        if apart[1] < SLACK_M or math.hypot(apart[0], apart[2]) > SLACK_M:
            raise _UrdfError(
                f"the joint {config.left_wheel!r} must be straight to the left of {config.right_wheel!r}, "
                "with x forward and y to the left."
            )
        self._track_m, self._radius_m = float(apart[1]), self._wheel_radius_m(left, config.left_wheel)
        if abs(self._wheel_radius_m(right, config.right_wheel) - self._radius_m) > 0.002:
            raise _UrdfError(
                f"the wheels of the joints {config.left_wheel!r} and {config.right_wheel!r} differ in size."
            )
        self._origin = (self._frame(left)[0] + self._frame(right)[0]) / 2 - (0, 0, self._radius_m)

    def chassis(self) -> Chassis:
        left, right = self._wheels
        mass_kg = sum(self._call("getDynamicsInfo", self._robot, link)[0] for link in self._links.values())
        moving = {joint[0] for joint in self._joints if joint[3] >= 0}
        for joint in self._joints:  # parents come first
            moving |= {joint[0]} if joint[16] in moving else set()
        centre, _ = self._call("getBasePositionAndOrientation", self._robot)
        return Chassis(
            self._text, self._wheels, self._radius_m, self._track_m, tuple((centre - self._origin).tolist()),
            tuple((-self._origin).tolist()), (self._sign(left), self._sign(right)),
            mass_kg * TOP_ACCELERATION_M_S2 * self._radius_m, tuple(set(self._links.values()) - moving),
            float(self._sensor(self._config.lidar)[0][2]),
        )  # fmt: skip

    def lidar_mount(self) -> Pose:
        (x, y, z), turn = self._sensor(name := self._config.lidar)
        if abs(turn[2, 2]) < 0.99 or z <= 0:
            raise _UrdfError(f"the LiDAR's link {name!r} must be level, and above the floor.")
        return Pose(float(x), float(y), math.atan2(turn[1, 0], turn[0, 0]))

    def camera(self) -> CameraMount | None:
        if not (name := self._config.camera):
            return None
        (x, y, z), turn = self._sensor(name)
        ahead = (
            turn[:, 2] if turn[1, 0] < -0.9 else turn[:, 0]
        )  # an optical frame has x to the right, and looks along z
        if ahead[0] < 0.1 or abs(ahead[1]) > 0.05 or abs(y) > 0.06 or z <= 0:
            raise _UrdfError(f"the camera's link {name!r} must face forward, near the robot's centre line.")
        return CameraMount(float(x), float(z), -math.asin(ahead[2]), math.radians(self._config.camera_fov_deg))

    def check_fits(self, radius_m: float) -> None:
        """The safety filter keeps only that circle clear."""
        for name, link in self._links.items():
            if self._call("getCollisionShapeData", self._robot, link):
                box = np.array(self._call("getAABB", self._robot, link)) - self._origin
                if (reach_m := np.abs(box[:, :2]).max()) > radius_m + SLACK_M:
                    raise _UrdfError(
                        f"the link {name!r} reaches {reach_m:.2f} m from between the wheels, beyond radius_m."
                    )
                if box[0, 2] < -SLACK_M and link not in self._wheels:
                    raise _UrdfError(f"the link {name!r} is lower than the wheels.")

    def _frame(self, link: int) -> tuple[Array, Array]:
        if link < 0:
            return np.zeros(3), np.eye(3)
        place, turn = self._call("getLinkState", self._robot, link, computeForwardKinematics=True)[4:6]
        return np.array(place), Rotation.from_quat(turn).as_matrix()

    def _sensor(self, name: str) -> tuple[Array, Array]:
        place, turn = self._frame(self._links[name])
        return place - self._origin, turn

    def _sign(self, wheel: int) -> float:
        axis = Rotation.from_quat(self._call("getLinkState", self._robot, wheel)[1]).apply(self._joints[wheel][13])
        if abs(axis[1]) < 0.99 * np.linalg.norm(axis) or not axis.any():
            raise _UrdfError(f"the joint {self._joints[wheel][1].decode()!r} must turn about the robot's y axis.")
        return math.copysign(1, axis[1])

    def _wheel_radius_m(self, wheel: int, joint: str) -> float:
        if not self._call("getCollisionShapeData", self._robot, wheel):
            raise _UrdfError(
                f"the link {self._joints[wheel][12].decode()!r}, on the joint {joint!r}, needs a <collision>."
            )
        return float(self._frame(wheel)[0][2] - self._lowest_m(wheel))

    def _lowest_m(self, link: int) -> float:
        """A bounding box has a margin, so the distance to a floor far below is asked for."""
        floor = self._call("createMultiBody", 0, self._call("createCollisionShape", PLANE), basePosition=(0, 0, -10))
        return min(point[8] for point in self._call("getClosestPoints", self._robot, floor, 20, link)) - 10


def _unloadable(client: Client, root: Element) -> str:
    """Finds the link at fault by loading each alone."""
    for link in root.findall("link"):
        alone = Element("robot", name="alone")
        alone.extend([*root.findall("material"), link])
        if client.load_urdf(ElementTree.tostring(alone, "unicode")) is None:
            return f"PyBullet can't load the link {link.get('name')!r}. Check its <inertial> and each <geometry>."
    return "PyBullet can't load its joints. Check each one's <origin>, <axis> and <limit>."
