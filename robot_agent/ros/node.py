"""What all the nodes share."""

import array
import importlib
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rclpy.node
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from robot_agent_hardware.profile import Profile, load_profile

from robot_agent.body import CameraMount, RobotProfile
from robot_agent.gridmap import read_map
from robot_agent.messages import Fields
from robot_agent.ros.parameters import PARAMETERS
from robot_agent.safety.zones import KeepOut
from robot_agent.store.database import state_folder

SENSOR = qos_profile_sensor_data
LATCHED, STATIC = (QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL) for depth in (1, 100))
FRAMES = ("map", "odom", "base_link", "laser", "camera_link", "camera_optical_frame")


def optional(module: str) -> Any:
    """None if that package of messages isn't installed."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        return None


def fill(message: Any, fields: Fields, frames: dict[str, str] | None = None) -> Any:
    """`frames` gives our frames the names that they have on this network."""
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(message, name), value, frames)
        elif frames and name.endswith("frame_id"):
            setattr(message, name, frames.get(value, value))
        elif isinstance(value, np.ndarray):
            setattr(message, name, array.array(value.dtype.char, value.tobytes()))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            package, kind = message.get_fields_and_field_types()[name].removeprefix("sequence<").rstrip(">").split("/")
            item = getattr(importlib.import_module(f"{package}.msg"), kind)
            setattr(message, name, [fill(item(), each, frames) for each in value])
        else:
            setattr(message, name, value)
    return message


class Node(rclpy.node.Node):
    """A node with the robot's profile and the launch file's parameters."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        for key, (default, text) in PARAMETERS.items():
            self.declare_parameter(
                key, default, ParameterDescriptor(description=text, read_only=True, dynamic_typing=True)
            )
        prefix = f"{self.option('frame_prefix') or ''}".strip("/")
        self.frames = {frame: f"{prefix}/{frame}".lstrip("/") for frame in FRAMES}
        self.frames["map"] = self.option("map_frame") or self.frames["map"]
        self._publishers_by_topic: dict[str, Any] = {}
        robot = self.option("robot")
        self.hardware: Profile | None = None if robot == "sim" else load_profile(robot)
        self.profile = self.hardware.for_agent() if self.hardware else RobotProfile(camera=CameraMount.simulated())
        if not self.option("camera"):
            self.profile = replace(self.profile, camera=None)

    def option(self, name: str) -> Any:
        """None for one that is empty."""
        return next((value for value in (self.get_parameter(name).value, PARAMETERS[name][0]) if value != ""), None)

    @property
    def is_create3(self) -> bool:
        return bool(self.hardware and self.hardware.base.interface == "create3")

    def state_folder(self) -> Path:
        state = self.option("state")
        return state_folder(state and Path(state).expanduser()).resolve()

    def keep_out(self) -> KeepOut:
        mask = self.option("keep_out")
        return KeepOut(read_map(Path(mask)) if mask else None)

    @property
    def now_s(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Callable[[Fields], None]:
        publisher = self._publishers_by_topic[topic] = self.create_publisher(kind, topic, qos)

        def publish(fields: Fields) -> None:
            with suppress(InvalidHandle):  # it has been withdrawn
                publisher.publish(fill(kind(), fields, self.frames))

        return publish

    def withdraw(self, topic: str) -> None:
        """So that its last message doesn't reach late subscribers."""
        if publisher := self._publishers_by_topic.pop(topic, None):
            self.destroy_publisher(publisher)

    def spin_until(self, closing: threading.Event) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not closing.is_set():
            executor.spin_once(0.05)
