"""Reads scans and odometry from ROS 1 bags, ROS 2 bags and MCAP files. It needs no ROS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from robot_agent.body import Pose, Scan
from robot_agent.errors import InputError
from robot_agent.messages import FrameTree, beams_of, pose_of, seconds, stamped_pose
from robot_agent.perception.sync import Mount, OdometryLog

SCAN, ODOMETRY, TF = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"
MAX_MESSAGES = 5_000_000


def read_log(path: Path) -> Iterator[tuple[Scan, Pose, Pose]]:
    """Each scan in file order, with the odometry and the LiDAR's mount."""
    path = path.parent if path.name == "metadata.yaml" else path
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            yield from _scans(reader, path)
    except InputError:
        raise
    except Exception as error:  # a damaged bag fails in many ways, deep in three storage formats
        raise InputError(f"Can't read {path} as a bag: {str(error)[:200] or type(error).__name__}.") from None


def _messages(reader: AnyReader, kind: str, preferred: str | None = None) -> Iterator[Any]:
    """With `preferred`, from one topic only: that one, or else the first of its kind."""
    connections = [c for c in reader.connections if c.msgtype == kind and c.msgcount]
    if preferred and connections:
        topic = min((c.topic for c in connections), key=lambda name: (not name.endswith(preferred), len(name), name))
        connections = [c for c in connections if c.topic == topic]
    if sum(c.msgcount for c in connections) > MAX_MESSAGES:
        raise InputError(f"The bag holds more than {MAX_MESSAGES:,} messages of type {kind}. Split it.")
    for connection, _, data in reader.messages(connections) if connections else ():
        yield reader.deserialize(data, connection.msgtype)


def _scans(reader: AnyReader, path: Path) -> Iterator[tuple[Scan, Pose, Pose]]:
    tree, from_tf, base = FrameTree(), [], "base_link"
    for message in _messages(reader, TF):
        for link in message.transforms:
            if link.header.frame_id.rpartition("/")[2] == "odom":
                base = link.child_frame_id
                from_tf.append(
                    (seconds(link.header.stamp), pose_of(link.transform.translation, link.transform.rotation))
                )
            else:
                tree.add(link)
    rows = []
    for message in _messages(reader, ODOMETRY, "/odom"):
        base = message.child_frame_id or base
        rows.append(stamped_pose(message))
    odometry = OdometryLog(MAX_MESSAGES)
    for time_s, pose in sorted(rows or from_tf):
        odometry.add(time_s, pose)

    count = 0
    for count, message in enumerate(_messages(reader, SCAN, "/scan"), 1):  # noqa: B007
        if not len(odometry):
            raise InputError(f"{path} has no odometry. Record /odom or /tf as well.")
        time_s = seconds(message.header.stamp)
        mount = tree.mount(base, message.header.frame_id) or Mount()
        pose = odometry.at(time_s)
        yield mount.scan(odometry.place(beams_of(message), mount), pose, time_s), pose, mount.position
    if not count:
        raise InputError(f"{path} has no LaserScan messages. Record /scan.")
