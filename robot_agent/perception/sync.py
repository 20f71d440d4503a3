"""A real LiDAR measures while the robot moves. Odometry puts every beam where it belongs."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_agent.body import Scan
from robot_agent.geometry import Array, Pose, wrap
from robot_agent.perception.scan import in_arcs

POST_RAD = math.radians(10)  # what is narrower than this, and inside the body, is a part of the robot
NO_BEARINGS = np.empty(0)


class Beams(NamedTuple):
    """As the LiDAR reports them: counter-clockwise seen from its own top, with inf for no return.

    A negative range is something too close to measure: -inf, or minus the LiDAR's guess.
    """

    angles_rad: Array
    ranges_m: Array
    times_s: Array


@dataclass(frozen=True)
class Mount:
    """How a LiDAR sits on the robot."""

    pose: Pose = Pose()  # noqa: RUF009
    upside_down: bool = False
    blind_rad: tuple[tuple[float, float], ...] = ()  # counter-clockwise from the first bearing to the second
    body_radius_m: float = 0.0  # returns from inside this are the robot itself

    @property
    def position(self) -> Pose:
        """The frame of the scans that `scan` makes."""
        return Pose(self.pose.x, self.pose.y)

    def bearings(self, angles_rad: Array) -> Array:
        """From the robot's front."""
        return self.pose.yaw + (-angles_rad if self.upside_down else angles_rad)

    def is_blind(self, bearings_rad: Array) -> Array:
        blind = np.zeros(len(bearings_rad), bool)
        for first, last in self.blind_rad:
            blind |= (bearings_rad - first) % math.tau <= (last - first) % math.tau
        return blind

    def too_close(self, beams: Beams) -> Array:
        """The bearings of what is too close to measure, less the robot's own parts."""
        bearings = self.bearings(beams.angles_rad)
        close = (beams.ranges_m < 0) & ~self.is_blind(bearings)
        bearings, guess_m = bearings[close], -beams.ranges_m[close].clip(-1e3)
        inside = np.abs(complex(*self.pose.xy) + guess_m * np.exp(1j * bearings)) < self.body_radius_m
        return bearings[~inside | in_arcs(bearings, POST_RAD, POST_RAD / math.tau * len(beams.ranges_m))]

    def scan(self, points: Array, odometry: Pose, time_s: float, too_close_rad: Array = NO_BEARINGS) -> Scan:
        """Points in the odometry frame, as one instant's scan from that pose."""
        x, y = odometry.then(self.position).inward(points).T
        ranges_m = np.append(np.hypot(x, y), np.full(len(too_close_rad), -np.inf))
        return Scan(time_s, np.append(np.arctan2(y, x), too_close_rad), ranges_m)


class OdometryLog:
    """Recent poses, to look up by time."""

    def __init__(self, length: int = 200) -> None:
        self._length = length
        self._rows: list[tuple[float, float, float, float]] = []  # yaw is not wrapped

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, time_s: float, pose: Pose) -> None:
        if not all(map(math.isfinite, (time_s, *pose))):
            return
        if self._rows and time_s < self._rows[-1][0]:  # a clock that was set back
            self._rows = []
        yaw = self._rows[-1][3] + wrap(pose.yaw - self._rows[-1][3]) if self._rows else pose.yaw
        self._rows.append((time_s, pose.x, pose.y, yaw))
        del self._rows[: -self._length]

    def at(self, time_s: float) -> Pose:
        return Pose(*(float(values[0]) for values in self._interpolate(np.array([time_s]))))

    def at_each(self, times_s: Array) -> Array:
        return np.column_stack(self._interpolate(times_s))

    def place(self, beams: Beams, mount: Mount) -> Array:
        """The returns as points in the odometry frame."""
        bearings = mount.bearings(beams.angles_rad)
        good = np.isfinite(beams.ranges_m) & (beams.ranges_m > 0) & np.isfinite(bearings) & ~mount.is_blind(bearings)
        local = complex(*mount.pose.xy) + beams.ranges_m[good] * np.exp(1j * bearings[good])
        outside = np.abs(local) > mount.body_radius_m
        if not outside.any():
            return np.empty((0, 2))
        x, y, yaw = self._interpolate(beams.times_s[good][outside])
        points = x + 1j * y + local[outside] * np.exp(1j * yaw)
        return np.column_stack([points.real, points.imag])

    def _interpolate(self, times_s: Array) -> list[Array]:
        first, last = (bisect_left(self._rows, (time_s,)) for time_s in (times_s.min(), times_s.max()))
        stamps, *columns = np.array(self._rows[max(first - 1, 0) : last + 1]).T
        return [np.interp(times_s, stamps, column) for column in columns]
