"""A robot's side of the topics: the same for the simulator and for serial devices."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from pydantic import FiniteFloat, TypeAdapter
from robot_agent_hardware.profile import ROS
from sensor_msgs.msg import BatteryState, CameraInfo, Image, LaserScan
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from robot_agent import messages
from robot_agent.body import Command, Percept
from robot_agent.description import sensor_joints, urdf
from robot_agent.geometry import Array
from robot_agent.perception.floorview import focal_px
from robot_agent.perception.sync import Beams, Mount
from robot_agent.ros.node import LATCHED, SENSOR, Node

CONTACTS = ("docked", "charging", "dock_beam", "fault", "bump_rad", "cliffs", "dirt", "on_carpet", "readings")
COMMAND_LIFE_S = 0.15
_VALUES = TypeAdapter(dict[str, FiniteFloat])


class BaseTopics:
    """Commands expire on `clock`, and `drive` is told of each new one."""

    def __init__(
        self, node: Node, clock: Callable[[], float], drive: Callable[[Command], None] = lambda _: None
    ) -> None:
        self.command = Command()
        self._node, self._clock, self._drive = node, clock, drive
        self._odometry = node.publisher(Odometry, "odom")
        self._tf = node.publisher(TFMessage, "/tf")
        self._battery = node.publisher(BatteryState, "battery_state")
        self._contacts = node.publisher(DiagnosticStatus, "base/contacts")
        self._battery_due_s = 0.0
        self._actuators: tuple[dict[str, float], float] = {}, -math.inf
        stamped = node.option("stamped") is True
        node.create_subscription(TwistStamped if stamped else Twist, "cmd_vel", self._on_twist, 1)
        node.create_subscription(String, "vacuum", self._on_vacuum, 1)
        node.create_subscription(String, "actuators", self._on_actuators, 1)

    def publish(self, percept: Percept, turn_rad_s: float, time_s: float) -> None:
        self._contacts(
            {"name": "base", "values": [{"key": k, "value": json.dumps(getattr(percept, k))} for k in CONTACTS]}
        )
        self._odometry(messages.odometry(time_s, percept.odometry, percept.speed_m_s, turn_rad_s))
        self._tf({"transforms": [messages.transform(time_s, "odom", "base_link", percept.odometry)]})
        if time_s >= self._battery_due_s:
            self._battery_due_s = time_s + 0.5
            self._battery(messages.battery_state(replace(percept, time_s=time_s)))

    def _on_twist(self, message: Any) -> None:
        twist, profile = getattr(message, "twist", message), self._node.profile
        speed_m_s = float(np.clip(np.nan_to_num(twist.linear.x), -profile.max_speed_m_s, profile.max_speed_m_s))
        turn_rad_s = float(np.clip(np.nan_to_num(twist.angular.z), -profile.max_turn_rad_s, profile.max_turn_rad_s))
        self.command = Command(speed_m_s, turn_rad_s, self.command.power, self._clock() + COMMAND_LIFE_S)
        if self._clock() < self._actuators[1] + COMMAND_LIFE_S:
            self.command = replace(self.command, actuators=self._actuators[0])
        self._drive(self.command)

    def _on_actuators(self, message: Any) -> None:
        with suppress(ValueError):
            wanted, known = _VALUES.validate_json(message.data), self._node.profile.actuators
            self._actuators = (
                {a.name: min(max(wanted[a.name], a.low), a.high) for a in known if a.name in wanted},
                self._clock(),
            )

    def _on_vacuum(self, message: Any) -> None:
        self.command = replace(
            self.command, power=message.data if message.data in ("quiet", "normal", "max") else "off"
        )


class SensorTopics:
    """Publishes scans and frames, and where their sensors are mounted."""

    def __init__(self, node: Node, mount: Mount) -> None:
        self._camera = camera = node.profile.camera
        self._scan = node.publisher(LaserScan, "scan", SENSOR)
        if camera:
            self._image = node.publisher(Image, "camera/image_raw", SENSOR)
            self._info = node.publisher(CameraInfo, "camera/camera_info", SENSOR)
        links = [messages.transform(0, *joint) for joint in sensor_joints(node.profile, mount)]
        node.publisher(TFMessage, "/tf_static", LATCHED)({"transforms": links})
        if not node.hardware or node.hardware.base.driver != ROS:  # someone else's base has its own
            node.publisher(String, "robot_description", LATCHED)({"data": urdf(node.profile, mount)})

    def publish_scan(self, beams: Beams) -> None:
        self._scan(messages.laser_scan(beams))

    def publish_frame(self, frame: Array, time_s: float) -> None:
        assert self._camera
        height, width, _ = frame.shape
        size = {"header": messages.header(time_s, "camera_optical_frame"), "height": height, "width": width}
        self._image(size | {"encoding": "rgb8", "step": 3 * width, "data": frame})
        self._info(messages.camera_info(time_s, focal_px(self._camera, width), width, height))
