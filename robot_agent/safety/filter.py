"""The safety filter. It has no I/O, and reads only the raw percept and a small snapshot."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robot_agent.body import Command, Percept, RobotProfile
from robot_agent.geometry import Array, Pose
from robot_agent.perception.scan import to_cloud
from robot_agent.safety import zones
from robot_agent.safety.arcs import closest_m, stopping_m
from robot_agent.safety.records import Snapshot, Verdict, Wish
from robot_agent.safety.utility import Weights, utility

STALE_S = 0.25
COMMAND_LIFE_S = 0.2
BLIND_S = 0.26  # no command outlives its scan by more than this
MIN_RETURNS = 10
LOOK_M = 0.3  # beyond the body
OBSTACLE_GAP_M = 0.004
CREEP_M_S = 0.05  # up to this speed the bumper is guard enough, so the gap may close
NEAR_CLIFF_M_S = 0.12
REVERSE_M_S = 0.1
RETRACE_M = 0.35
RETRACE_SLACK_M = 0.03

_SLOWER, _STEER = (grid.ravel() for grid in np.meshgrid([1, 0.7, 0.45, 0.15, 0], [0, -0.3, 0.3, -0.7, 0.7]))


def sensor_fault(percept: Percept) -> str | None:
    """Why the percept can't be driven on, if it can't."""
    if percept.scan is None or not -STALE_S <= percept.time_s - percept.scan.time_s <= STALE_S:
        return "the LiDAR is silent"
    if np.count_nonzero(np.isfinite(percept.scan.ranges_m) & (percept.scan.ranges_m > 0)) < MIN_RETURNS:
        return "the LiDAR sees nothing"
    if not -STALE_S <= percept.time_s - percept.odometry_time_s <= STALE_S:
        return "the base is silent"
    if not all(map(math.isfinite, (*percept.odometry, percept.speed_m_s, percept.bump_rad or 0))):
        return "the base's readings are not numbers"
    return percept.fault


class SafetyFilter:
    def __init__(self, profile: RobotProfile, keep_out: zones.KeepOut, weights: Weights | None = None) -> None:
        self._profile = profile
        self._keep_out = keep_out
        self._weights = weights or Weights()
        self._firm_ground: deque[tuple[float, float]] = deque(maxlen=round(RETRACE_M / 0.01))
        self.emergency_stop = False  # holds until it is cleared
        self._drove_to_cliff = False
        self._over_cliff = False

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict:
        expires_s = percept.time_s + COMMAND_LIFE_S
        if reason := self._must_stop(wish, percept, snapshot):
            return Verdict(Command(expires_s=expires_s), reason)
        assert percept.scan
        expires_s = min(expires_s, percept.scan.time_s + BLIND_S)
        self._remember(percept)
        power = wish.power if percept.battery_percent > snapshot.reserve_percent else "off"
        if not (wish.speed_m_s or wish.turn_rad_s):
            return Verdict(Command(0.0, 0.0, power, expires_s))

        pose = snapshot.pose.then(snapshot.odometry.to(percept.odometry))
        cliffs = self._within_reach(pose.inward(snapshot.cliffs))
        limited = self._limit_speed(wish, near_cliff=len(cliffs) > 0)
        speeds, turns = self._candidates(limited)
        lengths_m = stopping_m(speeds, percept.speed_m_s, self._profile)
        seen = self._within_reach(to_cloud(percept.scan, self._profile.lidar_mount).points)
        obstacles = np.concatenate([seen, self._within_reach(pose.inward(snapshot.bumps))])
        radius_m = self._profile.radius_m
        zone = pose.inward(self._keep_out.near(pose.xy, radius_m + LOOK_M))

        def too_close(points: Array, limit_m: float | Array) -> Array:
            """Inside the limit already, only moves that get no closer are left."""
            if not len(points):
                return np.zeros(len(speeds), bool)
            now_m = np.hypot(*points.T).min()
            return closest_m(speeds, turns, lengths_m, points) < np.minimum(limit_m, now_m) - 1e-9

        may_touch = (np.abs(speeds) <= CREEP_M_S) & ("bumper" not in self._profile.lacks)
        gap_m = np.where(may_touch, -OBSTACLE_GAP_M, OBSTACLE_GAP_M)
        ruled_out = [
            *self._reflexes(percept, speeds, turns, lengths_m),
            ("keep-out zone", too_close(zone, radius_m + zones.MARGIN_M)),
            ("remembered cliff", too_close(cliffs, radius_m)),
            ("braking distance", too_close(obstacles, radius_m + gap_m)),
        ]
        reason = next((name for name, out in ruled_out if out[0]), "speed limit" if limited != wish else None)
        allowed = ~np.any([out for _, out in ruled_out], axis=0)
        allowed[-1] = True
        gaps_m = closest_m(speeds, turns, lengths_m, obstacles) - radius_m
        scores = utility(speeds, turns, gaps_m, limited, self._profile, self._weights)
        best = np.where(allowed, scores, -np.inf).argmax()
        return Verdict(Command(float(speeds[best]), float(turns[best]), power, expires_s), reason)

    def _must_stop(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> str | None:
        if self.emergency_stop:
            return "emergency stop"
        if fault := sensor_fault(percept):
            return fault
        if not -STALE_S <= percept.time_s - snapshot.time_s <= STALE_S:
            return "the agent is silent"
        if not all(map(math.isfinite, (wish.speed_m_s, wish.turn_rad_s, *snapshot.pose, *snapshot.odometry))):
            return "the agent's wish or pose is not a number"
        if not (wish.homing or wish == Wish() or percept.battery_percent > snapshot.reserve_percent):
            return "battery needed to get home"
        if self._keep_out.touches(snapshot.pose.xy, 0.0):
            return "inside a keep-out zone"
        return None

    def _remember(self, percept: Percept) -> None:
        here, ground = percept.odometry, self._firm_ground
        if percept.docked:
            # The robot got onto the dock from straight behind.
            ground.extend(here.then(Pose(-back_m)).xy for back_m in np.arange(RETRACE_M, 0, -0.01).tolist())
        elif not ground:
            ground.append(here.xy)
        elif percept.speed_m_s > 0 and (step_m := here.distance_m(ground[-1])) >= 0.01:
            steps = min(round(step_m / 0.01), 5)
            ground.extend(here.then(Pose(-0.01 * k)).xy for k in reversed(range(steps)))
        if not self._over_cliff:
            self._drove_to_cliff = abs(percept.speed_m_s) > 0.02
        self._over_cliff = any(percept.cliffs)

    def _limit_speed(self, wish: Wish, near_cliff: bool) -> Wish:
        """Slow the wish along its own curve."""
        top_m_s = REVERSE_M_S if wish.speed_m_s < 0 else NEAR_CLIFF_M_S if near_cliff else math.inf
        top_m_s = min(top_m_s, self._profile.max_speed_m_s)
        excess = max(abs(wish.speed_m_s) / top_m_s, abs(wish.turn_rad_s) / self._profile.max_turn_rad_s)
        if excess <= 1:
            return wish
        return replace(wish, speed_m_s=wish.speed_m_s / excess, turn_rad_s=wish.turn_rad_s / excess)

    def _candidates(self, wish: Wish) -> tuple[Array, Array]:
        """The wish first, then slower and steered variants, a turn on the spot, and last a stop."""
        steer = _STEER * (wish.speed_m_s > 0)
        speeds = np.append(_SLOWER * wish.speed_m_s, (0.0, 0.0))
        turns = np.append(_SLOWER * wish.turn_rad_s + steer, (wish.turn_rad_s, 0.0))
        return speeds, turns.clip(-self._profile.max_turn_rad_s, self._profile.max_turn_rad_s)

    def _reflexes(self, percept: Percept, speeds: Array, turns: Array, lengths_m: Array) -> Iterator[tuple[str, Array]]:
        if any(percept.cliffs):
            sides = {b > 0 for b, air in zip(self._profile.cliff_bearings_rad, percept.cliffs, strict=False) if air}
            # Having driven up to an edge, the robot may overhang it, and a turn could drop a wheel.
            may_turn = len(sides) == 1 and not self._drove_to_cliff
            away = may_turn & (speeds == 0) & ((turns < 0) == (True in sides))
            yield "cliff", (speeds > 0) | ((turns != 0) & ~away)
        if percept.bump_rad is not None:
            yield "bumper", speeds > 0
        if speeds[0] < 0:
            # Nothing looks for cliffs behind, so reverse only over floor just driven on.
            ground = percept.odometry.inward(np.array(self._firm_ground))
            halves = lengths_m * np.divide(turns, speeds, out=np.zeros_like(turns), where=speeds != 0) / 2
            ends = lengths_m[:, None] * np.column_stack([np.cos(halves), np.sin(halves)])
            off_m = np.linalg.norm(ends[:, None] - ground, axis=2).min(axis=1)
            yield "unchecked floor behind", (speeds < 0) & (off_m > RETRACE_SLACK_M)

    def _within_reach(self, points: Array) -> Array:
        return points[np.hypot(*points.T) < self._profile.radius_m + LOOK_M]
