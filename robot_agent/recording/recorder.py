"""Records a job as MCAP: standard topics for Foxglove, and what the agent needs to replay it exactly."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from mcap.writer import Writer
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from robot_agent import messages
from robot_agent.description import sensor_joints
from robot_agent.files import writable_folder
from robot_agent.geometry import Pose
from robot_agent.perception import images
from robot_agent.perception.floorview import focal_px
from robot_agent.perception.sync import Beams, Mount
from robot_agent.runtime.goal import Order
from robot_agent.runtime.robot import Robot, Tick
from robot_agent.store import views

FORMAT = 1
FRAME_TOPIC = "/camera/image_raw/compressed"
TICK_TOPIC, BEAMS_TOPIC = "/robot_agent/tick", "/robot_agent/beams"
MAP_EVERY_S = 20.0
TYPES = get_typestore(Stores.ROS2_HUMBLE)


@contextmanager
def record(path: Path, robot: Robot, order: Order, started_with: dict[str, Any]) -> Iterator[None]:
    """It must start before the robot's first tick. `started_with` has the robot's floor, remap and detector."""
    writable_folder(path.parent)
    with path.open("wb") as file:
        recorder = _Recorder(file, robot)
        start = {
            "format": FORMAT,
            **started_with,
            "budget": asdict(order.settings.budget),
            "profile": asdict(robot.body.profile),
            "briefing": asdict(robot.body.briefing),
            "epoch_s": robot.agent.belief.now_s,
            "lockstep": robot.body.lockstep,
            "keep_out_frame": asdict(robot.keep_out.frame),
        }
        mask = io.BytesIO()
        np.savez_compressed(mask, cells=robot.keep_out.cells)
        for name, data in (
            ("keep_out.npz", mask.getvalue()),
            ("state.db", robot.database.to_bytes()),
            *[("views.zip", views.pack(robot.database.folder))] * bool(robot.profile.camera),
        ):
            recorder.writer.add_attachment(0, 0, name, "application/octet-stream", data)
        robot.listeners.append(recorder.add)
        try:
            yield
        finally:
            robot.listeners.remove(recorder.add)
            recorder.add_map(robot.percept.time_s)
            if order.program:
                whole = json.dumps(order.entry.model_dump() | start | {"answers": robot.heard}).encode()
                recorder.writer.add_attachment(0, 0, "start.json", "application/octet-stream", whole)
            recorder.writer.finish()
            if not order.program:
                path.unlink()


class _Recorder:
    def __init__(self, file: IO[bytes], robot: Robot) -> None:
        self.writer = Writer(file, chunk_size=256_000)
        self.writer.start("ros2", "robot_agent")
        self._robot = robot
        self._channels: dict[str, int] = {}
        self._map_due_s = 0.0

    def add(self, tick: Tick) -> None:
        percept, command, robot = tick.percept, tick.verdict.command, self._robot
        now_s, scan = percept.time_s, percept.scan
        exact = {
            "percept": asdict(replace(percept, scan=None, frame=None)),
            "scan_time_s": scan and scan.time_s,
            "command": asdict(command),
            "reason": tick.verdict.reason,
            "arrived": tick.arrived,
        }
        if scan:
            beams = np.concatenate([scan.angles_rad, scan.ranges_m]).astype(float)
            self._write(BEAMS_TOPIC, "std_msgs/msg/Float64MultiArray", now_s, {"data": beams})
            binned = messages.laser_scan(Beams(scan.angles_rad, scan.ranges_m, np.array([now_s])))
            self._write("/scan", "sensor_msgs/msg/LaserScan", now_s, binned)
        camera = robot.agent.belief.camera
        if camera and camera.took_frame and percept.frame is not None:
            png = {"format": "png", "data": np.frombuffer(images.encode(percept.frame, "PNG"), np.uint8)}
            self._write(
                FRAME_TOPIC,
                "sensor_msgs/msg/CompressedImage",
                now_s,
                {"header": messages.header(now_s, "camera_optical_frame"), **png},
            )
            assert robot.profile.camera
            height, width, _ = percept.frame.shape
            info = messages.camera_info(now_s, focal_px(robot.profile.camera, width), width, height)
            self._write("/camera/camera_info", "sensor_msgs/msg/CameraInfo", now_s, info)
        self._write(TICK_TOPIC, "std_msgs/msg/String", now_s, {"data": json.dumps(exact)})
        links = [
            messages.transform(now_s, "map", "odom", robot.agent.belief.slam.pose.then(percept.odometry.to(Pose()))),
            messages.transform(now_s, "odom", "base_link", percept.odometry),
            *(
                messages.transform(now_s, *joint)
                for joint in sensor_joints(robot.profile, Mount(robot.profile.lidar_mount))
            ),
        ]
        self._write("/tf", "tf2_msgs/msg/TFMessage", now_s, {"transforms": links})
        odometry = messages.odometry(now_s, percept.odometry, percept.speed_m_s, command.turn_rad_s)
        self._write("/odom", "nav_msgs/msg/Odometry", now_s, odometry)
        self._write("/cmd_vel", "geometry_msgs/msg/Twist", now_s, messages.twist(command))
        self._write("/battery_state", "sensor_msgs/msg/BatteryState", now_s, messages.battery_state(percept))
        if now_s >= self._map_due_s:
            self.add_map(now_s)

    def add_map(self, now_s: float) -> None:
        self._map_due_s = now_s + MAP_EVERY_S
        grid = messages.occupancy_grid(self._robot.agent.belief.floor_map.occupancy.grid(), now_s)
        self._write("/map", "nav_msgs/msg/OccupancyGrid", now_s, grid)

    def _write(self, topic: str, kind: str, time_s: float, fields: messages.Fields) -> None:
        if topic not in self._channels:
            schema = self.writer.register_schema(
                kind, "ros2msg", TYPES.generate_msgdef(kind, ros_version=2)[0].encode()
            )
            self._channels[topic] = self.writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})
        time_ns, data = round(time_s * 1e9), TYPES.serialize_cdr(build(kind, fields), kind)
        self.writer.add_message(self._channels[topic], time_ns, bytes(data), time_ns)


def build(kind: str, fields: messages.Fields) -> Any:
    """A rosbags message, with zero for every field that is left out."""
    values: dict[str, Any] = {}
    shape: Any
    for name, (node, shape) in TYPES.fielddefs[kind][1]:
        if node == Nodetype.NAME:
            values[name] = build(shape, fields.get(name, {}))
        elif node == Nodetype.BASE:
            values[name] = fields.get(name, "" if shape[0] == "string" else 0)
        elif shape[0][0] == Nodetype.NAME:
            values[name] = [build(shape[0][1], item) for item in fields.get(name, [])]
        else:
            values[name] = np.asarray(fields.get(name, [0] * shape[1] * (node == Nodetype.ARRAY)), shape[0][1][0])
    return TYPES.types[kind](**values)
