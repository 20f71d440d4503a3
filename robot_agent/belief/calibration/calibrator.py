"""Keeps the estimates together, and corrects the odometry and the scans by them."""

import math
from bisect import bisect
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from robot_agent.belief.calibration.agreement import Agreement
from robot_agent.belief.calibration.response import Response
from robot_agent.belief.calibration.sweep import Sweep
from robot_agent.belief.calibration.wiring import Wiring
from robot_agent.belief.slam.surfels import SurfelIndex
from robot_agent.body import TICK_S, Command, Percept, RobotProfile, Scan
from robot_agent.geometry import Pose
from robot_agent.perception.scan import Correction, to_cloud
from robot_agent.safety.wheels import Wheels

KNOTS = (-0.5, -0.25, 0.0, 0.25, 0.5)
NOTICED_LAG_S = 0.015
TURNING_RAD_S, STEADY_RAD_S = 0.3, 0.6
MAX_SET_ASIDE = 30  # scans, while the sweep is unknown
SWEEP_EVERY_S = 1.0
ODOMETRY_TICKS = 10


@dataclass(frozen=True)
class Calibration:
    """What outlasts a run. docs/robots.md explains each."""

    delay_s: float = 0.0
    dead_band_m_s: float = 0.0
    wheel_scale: float = 1.0
    turn_scale: float = 1.0
    lidar_yaw_deg: float = 0.0
    sweep_s: float = 0.0
    scan_lag_s: float = 0.0


class Calibrator:
    """`odometry` is the body's, rescaled."""

    def __init__(self, profile: RobotProfile, start: Calibration | None = None) -> None:
        start = start or Calibration()
        self.odometry, self.correction, self.wiring = Pose(), Correction(), Wiring()
        self._mount, self._sweep = profile.lidar_mount, Sweep(start.sweep_s)
        self._response = Response(profile.radius_m, start.delay_s, start.dead_band_m_s)
        self._agreement = Agreement(
            start.wheel_scale, start.turn_scale, math.radians(start.lidar_yaw_deg), start.scan_lag_s
        )
        self._percept: Percept | None = None
        self._path: deque[tuple[float, float, float, float]] = deque(maxlen=ODOMETRY_TICKS)  # yaw is not wrapped
        self._matched: tuple[Pose, Pose, float] | None = None  # both odometries, and the rate of turn
        self._set_aside, self._timed_s = 0, -math.inf

    @property
    def wheels(self) -> Wheels:
        return self._response.wheels

    @property
    def calibration(self) -> Calibration:
        agreement = self._agreement
        scales, yaw_deg = (agreement.scale, agreement.turn_scale), math.degrees(agreement.yaw_rad)
        values = (*self.wheels[:2], *scales, yaw_deg, self._sweep.seconds, agreement.lag_s)
        return Calibration(*(round(value, 3) for value in values))

    def take(self, percept: Percept, last_command: Command) -> None:
        if not all(map(math.isfinite, (*percept.odometry, percept.time_s))):
            return
        before, self._percept, agreement = self._percept or percept, percept, self._agreement
        x, y, yaw = before.odometry.to(percept.odometry)
        step = Pose(x * agreement.scale, y * agreement.scale, yaw * agreement.turn_scale)
        self.odometry = self.odometry.then(step)
        if self._path and percept.time_s <= self._path[-1][0]:
            self._path.clear()
        self._path.append(
            (percept.time_s, *self.odometry.xy, self._path[-1][3] + step.yaw if self._path else self.odometry.yaw)
        )
        free = percept.bump_rad is None and not percept.fault
        self._response.update(last_command, step, percept.odometry_time_s - before.odometry_time_s, free)
        self.correction = self._correction(self._sweep.seconds)

    def may_match(self, scan: Scan, index: SurfelIndex | None, pose: Pose) -> bool:
        """A scan that was taken on a turn tells the sweep's length. Until that is known, it is of no other use."""
        if index is None or len(self._path) < 4:
            return True
        rates = [(b[3] - a[3]) / (b[0] - a[0]) for a, b in pairwise(list(self._path)[-4:])]
        known, now_s, mean_rad_s = self._sweep.known, self._path[-1][0], (rates[1] + rates[2]) / 2
        steady = abs(mean_rad_s) > STEADY_RAD_S and abs(rates[2] - rates[1]) < 0.3 * abs(mean_rad_s)
        waiting = not known and self._set_aside < MAX_SET_ASIDE
        if steady and (waiting or now_s >= self._timed_s + SWEEP_EVERY_S):
            self._timed_s = now_s
            self._sweep.add(lambda s: to_cloud(scan, self._mount, self._correction(s)), index, pose, mean_rad_s)
        if waiting and max(map(abs, rates)) > TURNING_RAD_S:
            self._set_aside += 1
            return False
        return True

    def matched(self, shift: Pose | None) -> float:
        """`shift` is what SLAM has just added to the wheels' word. Returns by how much the LiDAR's yaw has changed."""
        if not (self._percept and self._path):
            return 0.0
        before, yaw_rad, age_s = self._matched, self._agreement.yaw_rad, self._age_s(self._sweep.seconds)
        earlier, later = self._poses_at([-TICK_S / 2 - age_s, TICK_S / 2 - age_s])
        turn_rad_s = (later.yaw - earlier.yaw) / TICK_S
        self._matched = (self._percept.odometry, self.odometry, turn_rad_s) if shift else None
        if before and shift:
            by_scans, faster_rad_s = before[1].to(self.odometry).then(shift), turn_rad_s - before[2]
            unused_s = self._agreement.lag_s - self._lag_s  # too small to be worth correcting
            by_scans = by_scans._replace(yaw=by_scans.yaw + unused_s * faster_rad_s)
            self._agreement.add(before[0].to(self._percept.odometry), by_scans, faster_rad_s)
        return self._agreement.yaw_rad - yaw_rad

    @property
    def _lag_s(self) -> float:
        return self._agreement.lag_s * (abs(self._agreement.lag_s) > NOTICED_LAG_S)

    def _age_s(self, sweep_s: float) -> float:
        """Of a scan's middle beam."""
        return abs(sweep_s) / 2 + self._lag_s

    def _correction(self, sweep_s: float) -> Correction:
        if not (sweep_s or self._lag_s) or self._path[0][1:] == self._path[-1][1:]:
            return Correction(self._agreement.yaw_rad)
        age_s = self._age_s(sweep_s)
        return Correction(self._agreement.yaw_rad, self._poses_at([knot * sweep_s - age_s for knot in KNOTS]))

    def _poses_at(self, offsets_s: list[float]) -> tuple[Pose, ...]:
        """As seen from the present one. The last tick's motion is taken to go on."""
        path, poses = list(self._path), []
        for offset_s in offsets_s:
            time_s = max(path[-1][0] + offset_s, path[0][0])
            later = min(bisect(path, (time_s,), lo=1), len(path) - 1)
            (start_s, x, y, yaw), (end_s, end_x, end_y, end_yaw) = path[later - 1], path[later]
            share = min((time_s - start_s) / (end_s - start_s), 6) if later else 0.0
            between = Pose(x + share * (end_x - x), y + share * (end_y - y), yaw + share * (end_yaw - yaw))
            poses.append(self.odometry.to(between))
        return tuple(poses)
