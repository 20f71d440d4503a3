"""What all the nodes share."""

import array
import importlib
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rclpy.node
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from robot_agent_hardware.profile import Profile, load_profile

from robot_agent.body import CameraMount, RobotProfile
from robot_agent.gridmap import read_map
from robot_agent.messages import Fields
from robot_agent.safety.zones import KeepOut
from robot_agent.store.database import state_folder

SENSOR = qos_profile_sensor_data
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def fill(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            setattr(message, name, array.array(value.dtype.char, value.tobytes()))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            package, kind = message.get_fields_and_field_types()[name].removeprefix("sequence<").rstrip(">").split("/")
            item = getattr(importlib.import_module(f"{package}.msg"), kind)
            setattr(message, name, [fill(item(), each) for each in value])
        else:
            setattr(message, name, value)
    return message


class Node(rclpy.node.Node):
    """A node with the robot's profile and the launch file's parameters."""

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        robot = self.option("robot", "sim")
        self.hardware: Profile | None = None if robot == "sim" else load_profile(robot)
        self.profile = self.hardware.for_agent() if self.hardware else RobotProfile(camera=CameraMount.simulated())
        if not self.option("camera", True):
            self.profile = replace(self.profile, camera=None)

    def option(self, name: str, default: Any) -> Any:
        value = self.get_parameter(name).value if self.has_parameter(name) else None
        return default if value in (None, "") else value

    def state_folder(self) -> Path:
        state = self.option("state", None)
        return state_folder(state and Path(state).expanduser()).resolve()

    def keep_out(self) -> KeepOut:
        mask = self.option("keep_out", None)
        return KeepOut(read_map(Path(mask)) if mask else None)

    @property
    def now_s(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Callable[[Fields], None]:
        publisher = self.create_publisher(kind, topic, qos)
        return lambda fields: publisher.publish(fill(kind(), fields))

    def spin_until(self, closing: threading.Event) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not closing.is_set():
            executor.spin_once(0.05)
