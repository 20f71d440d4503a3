"""To and from standard ROS messages, for live nodes and bags alike. It imports no ROS.

Messages are read by attribute, and written as nested dicts of the fields that are not zero.
"""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robot_agent.body import Command, Percept
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import MAX_CELLS, Frame, GridMap
from robot_agent.perception.sync import Beams, Mount

BINS = 360  # slam_toolbox drops scans whose length changes
MAX_RANGE_M = 12.0
OCCUPIED_FROM = 50  # Cartographer publishes chances, and not just 0 and 100
ALL_ROUND_RAD = math.radians(300)
ODOMETRY_SIGMAS, TWIST_SIGMAS = (0.05, 0.05), (0.02, 0.05)  # nominal: in metres and radians, and those per second
Fields = dict[str, Any]


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def pose_of(position: Any, turn: Any) -> Pose:
    yaw = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y**2 + turn.z**2))
    return Pose(position.x, position.y, yaw)


def stamped_pose(odometry: Any) -> tuple[float, Pose]:
    return seconds(odometry.header.stamp), pose_of(odometry.pose.pose.position, odometry.pose.pose.orientation)


def beams_of(scan: Any, live: bool = False) -> Beams:
    """`live` says that the scan has only just arrived, so that odometry ends about where it does."""
    ranges_m = np.array(scan.ranges, float)
    # REP 117: -inf is too close to measure, and so is a range under the least. Zero and NaN are no return.
    ranges_m[~(((ranges_m > 0) & (ranges_m < (scan.range_max or np.inf))) | np.isneginf(ranges_m))] = np.inf
    ranges_m[(ranges_m > 0) & (ranges_m < scan.range_min)] *= -1
    k = np.arange(len(ranges_m))
    # Some drivers put the time of a whole turn here.
    step_s = scan.time_increment if abs(scan.time_increment) * len(k) < 0.5 else 0.0
    offsets_s = k * step_s
    if step_s > 0 and abs(scan.angle_increment) * len(k) > ALL_ROUND_RAD:
        # rplidar_ros, ldlidar and hls_lfcd reverse the array and don't say so, so a correction could double the skew.
        # It is left for the agent to learn. The first stamps a turn's start and the others its end: live, the later
        # time suits both, since a look-up past the newest odometry gives the newest.
        offsets_s = np.full(len(k), offsets_s[-1] if live else 0.0)
    return Beams(scan.angle_min + k * scan.angle_increment, ranges_m, seconds(scan.header.stamp) + offsets_s)


def grid_of(message: Any) -> GridMap:
    info = message.info
    if not (0 < info.width * info.height == len(message.data) <= MAX_CELLS and 0.001 <= info.resolution <= 1):
        raise InputError(f"A map needs 1 to {MAX_CELLS:,} cells, each of 1 mm to 1 m.")
    cells = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    frame = Frame(pose_of(info.origin.position, info.origin.orientation), info.resolution, (info.height, info.width))
    return GridMap(frame, (cells >= 0) & (cells < OCCUPIED_FROM), cells >= OCCUPIED_FROM)


class FrameTree:
    """Enough of tf to find where a sensor is mounted."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Any]] = {}

    def add(self, link: Any) -> None:
        q, t = link.transform.rotation, link.transform.translation
        if 0 < math.hypot(q.x, q.y, q.z, q.w) < math.inf and math.isfinite(t.x + t.y + t.z):
            self._parents[link.child_frame_id.lstrip("/")] = link.header.frame_id.lstrip("/"), link.transform

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame.lstrip("/")]
        while frames[-1] in self._parents and (parent := self._parents[frames[-1]][0]) not in frames:
            frames.append(parent)
        return frames

    def mount(self, base: str, sensor: str) -> Mount | None:
        (base_root, to_base), (root, to_sensor) = self._from_root(base), self._from_root(sensor)
        if base_root != root:
            return None
        m = np.linalg.inv(to_base) @ to_sensor
        return Mount(Pose(float(m[0, 3]), float(m[1, 3]), math.atan2(m[1, 0], m[0, 0])), upside_down=bool(m[2, 2] < 0))

    def _from_root(self, frame: str) -> tuple[str, Array]:
        (*below, root), matrix = self.lineage(frame), np.eye(4)
        for _, link in (self._parents[child] for child in below):
            step, q, t = np.eye(4), link.rotation, link.translation
            step[:3, :3], step[:3, 3] = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), (t.x, t.y, t.z)
            matrix = step @ matrix
        return root, matrix


def stamp(time_s: float) -> Fields:
    sec, nanosec = divmod(max(round(time_s * 1e9), 0), 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(time_s: float, frame: str) -> Fields:
    return {"stamp": stamp(time_s), "frame_id": frame}


def pose(of: Pose) -> Fields:
    turn = {"z": math.sin(of.yaw / 2), "w": math.cos(of.yaw / 2)}
    return {"position": {"x": float(of.x), "y": float(of.y)}, "orientation": turn}


def twist(command: Command) -> Fields:
    return {"linear": {"x": float(command.speed_m_s)}, "angular": {"z": float(command.turn_rad_s)}}


def transform(
    time_s: float, parent: str, child: str, at: Pose, z_m: float = 0.0, roll_pitch: tuple[float, float] = (0, 0)
) -> Fields:
    rotation = dict(zip("xyzw", Rotation.from_euler("xyz", (*roll_pitch, at.yaw)).as_quat().tolist(), strict=True))
    link = {"translation": {"x": float(at.x), "y": float(at.y), "z": float(z_m)}, "rotation": rotation}
    return {"header": header(time_s, parent), "child_frame_id": child, "transform": link}


def covariance(planar_sigma: float, yaw_sigma: float) -> list[float]:
    """The robot stays on the floor, so height, roll and pitch are all but certain."""
    return list(np.diag([planar_sigma**2, planar_sigma**2, 1e-6, 1e-6, 1e-6, yaw_sigma**2]).ravel().tolist())


def camera_info(time_s: float, focal_px: float, width: int, height: int) -> Fields:
    k = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
    matrices = {"k": k, "r": np.eye(3), "p": np.insert(k, 3, 0, axis=1), "d": np.zeros(5)}
    size = {"header": header(time_s, "camera_optical_frame"), "height": height, "width": width}
    return size | {"distortion_model": "plumb_bob"} | {name: m.ravel().tolist() for name, m in matrices.items()}


def odometry(time_s: float, at: Pose, speed_m_s: float, turn_rad_s: float) -> Fields:
    moving = {"twist": twist(Command(speed_m_s, turn_rad_s)), "covariance": covariance(*TWIST_SIGMAS)}
    return {
        "header": header(time_s, "odom"),
        "child_frame_id": "base_link",
        "pose": {"pose": pose(at), "covariance": covariance(*ODOMETRY_SIGMAS)},
        "twist": moving,
    }


def laser_scan(beams: Beams) -> Fields:
    """The beams as one instant's scan, at the time of the newest, in fixed bins over the whole circle."""
    step_rad = math.tau / BINS
    bins = np.rint(beams.angles_rad / step_rad).astype(int) % BINS
    # Each bin takes the return nearest to its middle.
    order = np.argsort(-np.abs(np.sin(beams.angles_rad - bins * step_rad)) - np.isposinf(beams.ranges_m))
    ranges_m = np.full(BINS, np.inf, np.float32)
    ranges_m[bins[order]] = beams.ranges_m[order]
    limits = {
        "angle_max": math.tau - step_rad,
        "angle_increment": step_rad,
        "range_min": 0.02,
        "range_max": MAX_RANGE_M,
    }
    return {"header": header(float(beams.times_s.max(initial=0)), "laser"), **limits, "ranges": ranges_m}


def battery_state(percept: Percept) -> Fields:
    unknown = dict.fromkeys(("voltage", "temperature", "current", "charge", "capacity", "design_capacity"), math.nan)
    status = 1 if percept.charging else 3 if percept.docked else 2  # charging, not charging, discharging
    known = {"percentage": percept.battery_percent / 100, "power_supply_status": status, "present": True}
    return {"header": header(percept.time_s, "base_link"), **unknown, **known}


def occupancy_grid(grid: GridMap, time_s: float) -> Fields:
    rows, columns = grid.frame.shape
    info = {"resolution": grid.frame.cell_m, "width": columns, "height": rows, "origin": pose(grid.frame.origin)}
    cells = grid.occupied * np.int8(101) + grid.free - np.int8(1)
    return {"header": header(time_s, "map"), "info": info, "data": cells.astype(np.int8).ravel()}
