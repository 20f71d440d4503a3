"""A made-up drive through a room or a corridor, written as a bag with whatever faults a test gives it."""

import math
from dataclasses import dataclass, field

import numpy as np
from robot_agent_drivers.bags import typestore
from rosbags import rosbag1, rosbag2

from robot_agent import messages
from robot_agent.geometry import Pose
from robot_agent.recording.recorder import TYPES, build

EPOCH_S, STEP_S = 1.7e9, 0.1
ROOM = [-1 - 1j, 5 - 1j, 5 + 1.2j, 3.6 + 1.2j, 3.6 + 3j, 0.5 + 3j, 0.5 + 2.3j, -1 + 2.3j]
CORRIDOR = [-1 - 0.8j, 11 - 0.8j, 11 + 0.8j, -1 + 0.8j]
ROUND_THE_ROOM = [(0, 0, 5), (0.4, 0, 60), (0, 0.8, 20), (0.4, 0, 40), (0.3, 0.6, 30), (0.3, 0, 20), (0, 0, 5)]
DOWN_THE_CORRIDOR = [(0, 0, 5), (0.6, 0, 80), (0.3, 0, 100), (0, 0, 5)]


def ranges_m(walls, at, angles_rad):
    starts = np.array(walls) - complex(*at.xy)
    edges, rays = np.roll(starts, -1) - starts, np.exp(1j * (angles_rad + at.yaw))[:, None]
    with np.errstate(all="ignore"):
        across = (rays.conj() * edges).imag
        along_m, share = (starts.conj() * edges).imag / across, (starts.conj() * rays).imag / across
    return np.where((along_m > 0) & (share >= 0) & (share <= 1), along_m, np.inf).min(axis=1)


@dataclass
class Drive:
    corridor: bool = False
    mount: Pose = field(default_factory=lambda: Pose(0.1))
    upside_down: bool = False
    told_mount: Pose | str | None = "true"
    scan_stamp: object = lambda t: t
    odometry: object = lambda k, pose: pose  # None leaves that message out
    odometry_frame: str | None = None  # then it is on /tf alone
    prefix: str = ""

    def path(self):
        poses = [Pose()]
        for speed, turn, count in DOWN_THE_CORRIDOR if self.corridor else ROUND_THE_ROOM:
            for _ in range(count):
                poses.append(poses[-1].then(Pose(speed * STEP_S, 0, turn * STEP_S)))
        return poses

    def messages(self):
        rng, angles, prefix = np.random.default_rng(0), np.radians(np.arange(360.0)), self.prefix
        base, laser = f"{prefix}/base_link".lstrip("/"), f"{prefix}/laser".lstrip("/")
        if self.told_mount:
            true = self.told_mount == "true"
            tilt = (math.pi * (self.upside_down and true), 0)
            link = messages.transform(0, base, laser, self.mount if true else self.told_mount, 0.1, tilt)
            yield "/tf_static", "tf2_msgs/msg/TFMessage", EPOCH_S, {"transforms": [link]}
        for k, pose in enumerate(self.path()):
            time_s = EPOCH_S + k * STEP_S
            if (told := self.odometry(k, pose)) and self.odometry_frame:
                links = [messages.transform(time_s, "map", self.odometry_frame, Pose(0.002 * k))]
                links.append(messages.transform(time_s, self.odometry_frame, base, told))
                yield "/tf", "tf2_msgs/msg/TFMessage", time_s, {"transforms": links}
            elif told:
                fields = messages.odometry(time_s, told, 0, 0) | {"child_frame_id": base}
                yield f"{prefix}/odom", "nav_msgs/msg/Odometry", time_s, fields
            walls, turned = CORRIDOR if self.corridor else ROOM, -angles if self.upside_down else angles
            scan = {
                "header": messages.header(self.scan_stamp(time_s), laser),
                "angle_increment": angles[1],
                "range_max": 3.5 if self.corridor else 8.0,
                "ranges": ranges_m(walls, pose.then(self.mount), turned) + rng.normal(0, 0.01, 360),
            }
            yield f"{prefix}/scan", "sensor_msgs/msg/LaserScan", time_s + 0.01, scan

    def write(self, folder, storage="mcap", compression=None):
        plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer, connections = rosbag2.Writer(folder, version=9, storage_plugin=plugin), {}
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        with writer:
            for topic, kind, time_s, fields in self.messages():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
                writer.write(connections[topic], round(time_s * 1e9), TYPES.serialize_cdr(build(kind, fields), kind))
        return folder

    def write_ros1(self, file, compression=None):
        writer, connections, types = rosbag1.Writer(file), {}, typestore(ros1=True)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
        writer.chunk_threshold = 50_000
        with writer:
            for topic, kind, time_s, fields in self.messages():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=types)
                data = TYPES.cdr_to_ros1(TYPES.serialize_cdr(build(kind, fields), kind), kind)
                writer.write(connections[topic], round(time_s * 1e9), data)
        return file
