"""Picks the scans, the odometry and the LiDAR's mount out of a bag. It needs no ROS."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from robot_agent.errors import InputError
from robot_agent.geometry import Array
from robot_agent.messages import FrameTree, beams_of, pose_of, seconds
from robot_agent.perception.logs import Clock, Log
from robot_agent.perception.sync import Beams
from robot_agent_drivers.bagfiles import Message, read_messages

SCAN, ECHOES = "sensor_msgs/msg/LaserScan", "sensor_msgs/msg/MultiEchoLaserScan"
ODOMETRY, TF, OLD_TF = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"
MAX_MESSAGES = 5_000_000
MAX_LATENCY_S = 0.5
MOVED_M = 0.05
BY_ARRIVAL = "The stamps of the scans and the odometry don't follow one clock, so the times of recording were used."


def read_log(path: Path) -> Log:
    path, notes = path.parent if path.name == "metadata.yaml" else path, list[str]()
    topics, damaged = defaultdict[str, list[Message]](list), 0
    for count, message in enumerate(read_messages(path, (SCAN, ECHOES, ODOMETRY, TF, OLD_TF), notes)):
        if count == MAX_MESSAGES:
            raise InputError(f"{path} holds more than {MAX_MESSAGES:,} scans, odometry and tf messages. Split it.")
        topics[message.topic].append(message)

    def of_kind(*kinds: str) -> list[str]:
        return [topic for topic, messages in topics.items() if messages[0].kind in kinds]

    def decoded(topic: str) -> Iterable[tuple[float, Any]]:
        nonlocal damaged
        for message in sorted(topics[topic], key=lambda each: each.arrival_s):
            try:
                yield message.arrival_s, _decode(message)
            except (SerdeError, ValueError, AssertionError):
                damaged += 1

    lasers = sorted(of_kind(SCAN, ECHOES), key=lambda name: (not name.endswith("/scan"), len(name), name))
    if not (lasers and (scans := list(decoded(lasers[0])))):
        raise InputError(" ".join([f"{path} has no LaserScan messages. Record /scan.", *notes]))
    if lasers[1:]:
        notes.append(f"Of {len(lasers)} scan topics, {lasers[0]} was used.")
    frame, motion = scans[0][1].header.frame_id.lstrip("/"), _Motion()
    for topic in sorted(_same_robot(of_kind(ODOMETRY), lasers[0]), key=lambda t: (not t.endswith("/odom"), len(t), t)):
        for arrival_s, each in decoded(topic):
            motion.add_odometry(topic, arrival_s, each)
    for topic in _same_robot(of_kind(TF, OLD_TF), lasers[0]):
        for arrival_s, each in decoded(topic):
            motion.add_transforms(arrival_s, each.transforms)
    if damaged:
        notes.append(f"{damaged:,} of its messages couldn't be decoded, and were skipped.")
    base, rows = motion.best(frame)
    times = np.array([(seconds(scan.header.stamp), arrival_s) for arrival_s, scan in scans])
    mount = motion.tree.mount(base, frame)
    return Log([_beams(scan) for _, scan in scans], times[:, 0], rows[:, 2:], _clocks(times, rows), mount, notes)


class _Motion:
    """Every source that may be the robot's odometry, with rows of stamp, arrival, x, y and yaw."""

    def __init__(self) -> None:
        self.tree = FrameTree()
        self._topics = defaultdict[tuple[str, str], list[tuple[float, ...]]](list)  # by name and child frame
        self._links = defaultdict[tuple[str, str], list[tuple[float, ...]]](list)  # by parent and child

    def add_odometry(self, topic: str, arrival_s: float, message: Any) -> None:
        pose = pose_of(message.pose.pose.position, message.pose.pose.orientation)
        child = message.child_frame_id or "base_link"
        self._topics[topic, child].append((seconds(message.header.stamp), arrival_s, *pose))

    def add_transforms(self, arrival_s: float, links: list[Any]) -> None:
        for link in links:
            self.tree.add(link)
            pose = pose_of(link.transform.translation, link.transform.rotation)
            ends = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
            self._links[ends].append((seconds(link.header.stamp), arrival_s, *pose))

    def best(self, sensor: str) -> tuple[str, Array]:
        """Its child frame and its rows. Whatever it is called, odometry is the link nearest the sensor that moves."""
        above = self.tree.lineage(sensor)
        links = [ends for child in above for ends in self._links if ends[1] == child]
        links += [ends for ends in self._links if "odom" in ends[0] and "base" in ends[1] and ends not in links]
        sources = [(child, _finite(rows)) for (_, child), rows in self._topics.items()]
        named = sources + [(ends[1], _finite(self._links[ends])) for ends in links if "odom" in ends[0]]
        sources += [(ends[1], _finite(self._links[ends])) for ends in links]
        moving = [(child, rows) for child, rows in sources if len(rows) and np.ptp(rows[:, 2:4], 0).max() > MOVED_M]
        return next(iter(moving + named), (above[-1] if above[1:] else "base_link", np.empty((0, 5))))


def _finite(rows: list[tuple[float, ...]]) -> Array:
    table = np.array(rows)
    return np.asarray(table[np.isfinite(table).all(axis=1)])


def _decode(message: Message) -> Any:
    kind = TF if message.kind == OLD_TF else message.kind
    types = typestore(message.ros1)
    return types.deserialize_ros1(message.data, kind) if message.ros1 else types.deserialize_cdr(message.data, kind)


@cache
def typestore(ros1: bool) -> Typestore:
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF) if ros1 else {})
    return types


def _same_robot(topics: list[str], scan_topic: str) -> list[str]:
    """Less those that have a twin in the scans' own namespace."""
    space = scan_topic.rpartition("/")[0] + "/"
    ours = {topic.rpartition("/")[2] for topic in topics if topic.startswith(space)}
    return [topic for topic in topics if topic.startswith(space) or topic.rpartition("/")[2] not in ours]


def _beams(scan: Any) -> Beams:
    if isinstance(scan.ranges, list):  # of echoes
        scan = replace(scan, ranges=[next(iter(beam.echoes), np.inf) for beam in scan.ranges])
    beams = beams_of(scan)
    return beams._replace(times_s=beams.times_s - seconds(scan.header.stamp))


def _clocks(scans: Array, odometry: Array) -> list[Clock]:
    """Both have the stamp and the arrival in their first columns."""
    stamped, recorded = Clock(scans[:, 0], odometry[:, 0]), Clock(scans[:, 1], odometry[:, 1], BY_ARRIVAL)
    lags_s = np.concatenate(
        [np.percentile(rows[:, 1] - rows[:, 0], (5, 95)) for rows in (scans, odometry) if len(rows)]
    )
    if np.ptp(lags_s) <= MAX_LATENCY_S:
        return [stamped, recorded]
    return [recorded, stamped] if np.ptp(scans[:, 1]) else [stamped]
