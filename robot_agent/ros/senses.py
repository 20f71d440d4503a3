"""Builds percepts from a base's standard topics, ours or someone else's."""

import json
import math
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from robot_agent_hardware.profile import ROS
from sensor_msgs.msg import BatteryState, LaserScan
from tf2_msgs.msg import TFMessage

from robot_agent import messages
from robot_agent.body import Percept, Pose
from robot_agent.geometry import Array
from robot_agent.perception.sync import NO_BEARINGS, Mount, OdometryLog
from robot_agent.ros import create3
from robot_agent.ros.devices import CONTACTS
from robot_agent.ros.node import SENSOR, STATIC, Node

RELAY_S = 0.03  # a stop still has the base node to pass, so data is taken to be this much older
BRIEF_S = 0.12  # a bump or a cliff is held this long, so that no tick misses it


class Senses:
    """The ages of other people's messages count from their arrival, so a robot whose clock is off still works."""

    def __init__(self, node: Node) -> None:
        self.odometry_frame, self.base_frame = node.frames["odom"], node.frames["base_link"]
        self._node = node
        self._log = OdometryLog()
        self._latest = Percept(0.0, Pose(), -math.inf, 0.0, None, 100.0)
        self._points: tuple[Array, float] | None = None
        self._too_close = NO_BEARINGS
        self._startled: tuple[dict[str, Any], float] = {}, -math.inf
        self._tree = messages.FrameTree()
        node.create_subscription(Odometry, "odom", self._on_odometry, SENSOR)
        node.create_subscription(BatteryState, "battery_state", self._on_battery, SENSOR)
        self._create3 = create3.Contacts(node, self._take_contacts) if node.is_create3 else None
        if not self._create3:
            node.create_subscription(DiagnosticStatus, "base/contacts", self._on_contacts, 10)

    def watch_scans(self, placed: Any = lambda *_: None) -> None:
        """`placed` is given each scan's points in the odometry frame, and its stamp."""

        def on_scan(scan: Any) -> None:
            if len(self._log) and (mount := self._mount(scan.header.frame_id)):
                beams = messages.beams_of(scan, live=True)
                points, self._too_close = self._log.place(beams, mount), mount.too_close(beams)
                self.take_points(points, messages.seconds(scan.header.stamp))
                placed(points, messages.seconds(scan.header.stamp))

        self._node.create_subscription(
            TFMessage, "/tf_static", lambda m: list(map(self._tree.add, m.transforms)), STATIC
        )
        self._node.create_subscription(LaserScan, "scan", on_scan, SENSOR)

    def take_points(self, points: Array, stamp_s: float) -> None:
        # Our own sensors node shares this clock, and stamps a scan with its newest sample.
        own = self._node.hardware and self._node.hardware.lidar.driver != ROS
        self._points = points, min(stamp_s - RELAY_S, self._node.now_s) if own else self._node.now_s

    @property
    def scanned_s(self) -> float:
        return self._points[1] if self._points else -math.inf

    def odometry_at(self, time_s: float) -> Pose | None:
        return self._log.at(time_s) if len(self._log) else None

    def points_from(self, odometry: Pose) -> Array:
        return odometry.inward(self._points[0]) if self._points else np.empty((0, 2))

    def percept(self) -> Percept:
        now_s, latest, (brief, brief_s) = self._node.now_s, self._latest, self._startled
        scan = self._points and Mount(self._node.profile.lidar_mount).scan(
            self._points[0], latest.odometry, self._points[1], self._too_close
        )
        if self._create3 and (fault := self._create3.fault):
            latest = replace(latest, fault=fault)
        return replace(latest, time_s=now_s, scan=scan, **(brief if now_s < brief_s + BRIEF_S else {}))

    def _mount(self, frame: str) -> Mount | None:
        own = self._node.hardware.mount() if self._node.hardware else Mount()
        if found := self._tree.mount(self.base_frame, frame):
            return replace(own, pose=found.pose, upside_down=found.upside_down)
        # A guess could have the LiDAR the wrong way round, so only a profile that gives its yaw stands in for tf.
        if self._node.hardware and "yaw_deg" in self._node.hardware.lidar.model_fields_set:
            return own
        message = f"No static tf from {self.base_frame} to {frame} yet. Publish one, or give yaw_deg in the profile."
        self._node.get_logger().warning(message, throttle_duration_sec=10, skip_first=True)
        return None

    def _update(self, **fields: Any) -> None:
        self._latest = replace(self._latest, **fields)

    def _on_odometry(self, message: Any) -> None:
        time_s, pose = messages.stamped_pose(message)
        self._log.add(time_s, pose)
        self.base_frame = message.child_frame_id.lstrip("/") or self.base_frame
        self.odometry_frame = message.header.frame_id.lstrip("/") or self.odometry_frame
        self._update(odometry=pose, odometry_time_s=self._node.now_s, speed_m_s=message.twist.twist.linear.x)

    def _on_battery(self, message: Any) -> None:
        # The standard is 0 to 1, but a TurtleBot 3 sends percent.
        if math.isfinite(share := message.percentage):
            self._update(battery_percent=min(share if share > 1.5 else 100 * share, 100.0))

    def _on_contacts(self, message: Any) -> None:
        fields = {pair.key: json.loads(pair.value) for pair in message.values if pair.key in CONTACTS}
        self._take_contacts(fields | {"cliffs": tuple(fields.get("cliffs", ()))})

    def _take_contacts(self, fields: dict[str, Any]) -> None:
        if fields.get("bump_rad") is not None or any(fields["cliffs"]):
            self._startled = {"bump_rad": fields.get("bump_rad"), "cliffs": fields["cliffs"]}, self._node.now_s
        self._update(**fields)
