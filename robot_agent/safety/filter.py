"""The safety filter. It has no I/O, and reads only the raw percept and a small snapshot."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robot_agent.body import TICK_S, Command, Percept, RobotProfile
from robot_agent.geometry import Array, Pose, as_complex
from robot_agent.perception.scan import to_cloud, too_close, within, without_strays
from robot_agent.safety import zones
from robot_agent.safety.arcs import closest_m, stopping_m
from robot_agent.safety.records import NOWHERE, Snapshot, Verdict, Wish
from robot_agent.safety.utility import utility
from robot_agent.safety.wheels import outer_m_s, travel_m

STALE_S = 0.25
REACTION_S = 1.5 * TICK_S
COMMAND_LIFE_S = 0.2
BLIND_S = 0.26  # no command outlives its scan by more than this
MIN_RETURNS = 10
LOOK_M = 0.3  # beyond the body, at least
OBSTACLE_GAP_M = 0.004
CREEP_M_S = 0.05  # up to this speed the bumper is guard enough, so the gap may close
CAREFUL_M_S = 0.12  # near a cliff or a living thing, or with a camera or a worker that has failed
CLUTTER_GAP_M = 0.015
LIVING_GAP_M = 0.2
LIVING_NEAR_M = 0.7
REVERSE_M_S = 0.1
RETRACE_M = 0.35
RETRACE_SLACK_M = 0.03
WHEEL_SLACK_M = 0.01

_SLOWER, _STEER = (np.append(grid, (0, 0)) for grid in np.meshgrid([1, 0.7, 0.45, 0.15, 0], [0, -0.3, 0.3, -0.7, 0.7]))


def sensor_fault(percept: Percept) -> str | None:
    """Why the percept can't be driven on, if it can't."""
    if percept.scan is None or not -STALE_S <= percept.time_s - percept.scan.time_s <= STALE_S:
        return "the LiDAR is silent"
    if percept.scan.returns < MIN_RETURNS:
        return "the LiDAR sees nothing"
    if not -STALE_S <= percept.time_s - percept.odometry_time_s <= STALE_S:
        return "the base is silent"
    if not all(map(math.isfinite, (*percept.odometry, percept.speed_m_s, percept.bump_rad or 0))):
        return "the base's readings are not numbers"
    return percept.fault


class SafetyFilter:
    """Takes a wish to the best command that breaks no constraint."""

    def __init__(self, profile: RobotProfile, keep_out: zones.KeepOut) -> None:
        self._profile = profile
        self._keep_out = keep_out
        top_m_s = float(profile.max_speed_m_s)
        stop_m = float(stopping_m(np.array([top_m_s]), top_m_s, profile.braking_m_s2, REACTION_S)[0])
        self._reach_m = profile.radius_m + max(LOOK_M, stop_m + zones.MARGIN_M)
        self._firm_ground: deque[tuple[float, float]] = deque(maxlen=round(RETRACE_M / 0.01))
        self.emergency_stop = False  # for a process that reads the latch itself, and not through the agent
        self._drove_to_cliff = False
        self._over_cliff = False
        self._before_cliff: Pose | None = None  # the last odometry with every cliff sensor over floor
        self._sent_m_s = 0.0

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict:
        verdict = self._choose(wish, percept, snapshot)
        self._sent_m_s = verdict.command.speed_m_s
        return verdict

    def _choose(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict:
        expires_s = percept.time_s + COMMAND_LIFE_S
        if reason := self._must_stop(wish, percept, snapshot):
            return Verdict(Command(expires_s=expires_s), reason)
        assert percept.scan
        expires_s = min(expires_s, percept.scan.time_s + BLIND_S)
        self._remember(percept)
        hushed = snapshot.quiet and wish.power in ("normal", "max")
        power = "off" if not percept.battery_percent > snapshot.reserve_percent else "quiet" if hushed else wish.power
        actuators, held = self._actuators(wish, snapshot)
        near_m = self._profile.radius_m + LIVING_NEAR_M
        if wish.manoeuvre and len(within(snapshot.around.living, *snapshot.pose.xy, near_m)):
            held = "person or pet"
        if not (wish.speed_m_s or wish.turn_rad_s):
            return Verdict(Command(0.0, 0.0, power, expires_s, actuators), held)

        # The command will start from where those before it have taken the robot by then.
        wheels, radius_m = snapshot.wheels, self._profile.radius_m
        pose = snapshot.pose.then(snapshot.odometry.to(percept.odometry)).then(wheels.ahead)
        cliffs, bumps, clutter, avoided = (self._within_reach(pose, points) for points in snapshot.around[:4])
        living = self._within_reach(pose, snapshot.around.living, LIVING_NEAR_M)
        top_m_s, limit = self._speed_limit(wish, snapshot, len(cliffs) > 0, len(living) > 0)
        limited = self._slowed(wish, top_m_s)
        slowed = limit if abs(wish.speed_m_s) > top_m_s or abs(wish.turn_rad_s) > self._profile.max_turn_rad_s else None
        if outer_m_s(limited.speed_m_s, limited.turn_rad_s, self._profile) > wheels.fastest_m_s(self._profile) + 1e-6:
            slowed = slowed or "slow in a turn"
        speeds, turns = wheels.capped(*self._candidates(limited), self._profile)
        if wheels.dead_band_m_s:
            speeds, turns = wheels.lifted(speeds, turns, self._profile)
        limited = Wish(float(speeds[0]), float(turns[0]))
        present_m_s = max(percept.speed_m_s, self._sent_m_s * (wheels.delay_s > 0), key=abs)
        lengths_m = stopping_m(speeds, present_m_s, self._profile.braking_m_s2, REACTION_S)
        seen = to_cloud(percept.scan, self._profile.lidar_mount, snapshot.correction).points
        seen = without_strays(within(seen, *wheels.ahead.xy, self._reach_m), radius_m)
        obstacles = np.concatenate([wheels.ahead.inward(seen), bumps])
        masked = self._keep_out.near(pose.xy, self._reach_m) if snapshot.mask_applies else NOWHERE
        zone = np.concatenate([self._within_reach(pose, masked), avoided])

        ruled_out = list(self._reflexes(percept, wheels.ahead, speeds, turns, lengths_m))
        if wheels.dead_band_m_s:
            too_fast = (np.abs(speeds) > top_m_s + 1e-9) | (np.abs(turns) > self._profile.max_turn_rad_s + 1e-9)
            ruled_out.append(("the wheels can't go as slowly as the limit", too_fast))
        may_touch = (np.abs(speeds) <= max(CREEP_M_S, wheels.slowest_m_s + 1e-9)) & (
            "bumper" not in self._profile.lacks
        )
        for name, points, gap_m in (
            ("too close to measure", too_close(percept.scan, self._profile.lidar_mount, radius_m), 0.0),
            ("keep-out zone", zone, zones.MARGIN_M),
            ("remembered cliff", cliffs, 0.0),
            ("person or pet", living, LIVING_GAP_M),
            ("thing on the floor", clutter, CLUTTER_GAP_M),
            ("braking distance", obstacles, np.where(may_touch, -OBSTACLE_GAP_M, OBSTACLE_GAP_M)),
        ):
            if len(points):
                # Inside the limit already, only moves that get no closer are left.
                limit_m = np.minimum(radius_m + gap_m, np.abs(as_complex(points)).min())
                ruled_out.append((name, closest_m(speeds, turns, lengths_m, points) < limit_m - 1e-9))
        reason = next((name for name, out in ruled_out if out[0]), slowed or ("quiet hours" if hushed else None))
        gaps_m = closest_m(speeds, turns, lengths_m, obstacles) - radius_m
        scores = utility(speeds, turns, gaps_m, limited, self._profile, snapshot.weights)
        stop_score = scores[-1]  # a stop is always allowed
        for _, out in ruled_out:
            scores[out] = -np.inf
        scores[-1] = stop_score
        best = scores.argmax()
        return Verdict(Command(float(speeds[best]), float(turns[best]), power, expires_s, actuators), reason or held)

    def _must_stop(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> str | None:
        if self.emergency_stop or snapshot.stopped:
            return "emergency stop"
        if fault := sensor_fault(percept):
            return fault
        if not -STALE_S <= percept.time_s - snapshot.time_s <= STALE_S:
            return "the agent is silent"
        if not all(map(math.isfinite, (wish.speed_m_s, wish.turn_rad_s, *snapshot.pose, *snapshot.odometry))):
            return "the agent's wish or pose is not a number"
        (delay_s, dead_band_m_s, ahead), (yaw_rad, poses) = snapshot.wheels, snapshot.correction
        if not math.isfinite(delay_s + dead_band_m_s + yaw_rad + sum(map(sum, (ahead, *poses)))):
            return "the agent's calibration is not numbers"
        if not all(np.isfinite(points).all() for points in snapshot.around if len(points)):
            return "the agent's map is not numbers"
        if snapshot.lost:
            self._firm_ground.clear()
            return "lost"
        if not (wish.homing or wish == Wish() or percept.battery_percent > snapshot.reserve_percent):
            return "battery needed to get home"
        if snapshot.in_keep_out and not (wish.leaving or wish == Wish()):
            return "inside a keep-out zone"
        if snapshot.mask_applies and self._keep_out.touches(snapshot.pose.xy, 0.0):
            return "inside a keep-out zone"
        return None

    def _actuators(self, wish: Wish, snapshot: Snapshot) -> tuple[dict[str, float], str | None]:
        """Those that the body declares, within their ranges, and why one was held back."""
        allowed, reason, wished = {}, None, wish.actuators
        if wish.speed_m_s or wish.turn_rad_s:
            wished = {each.name: each.stowed for each in self._profile.actuators if each.stowed is not None} | wished
        for actuator in self._profile.actuators:
            if (value := wished.get(actuator.name)) is None:
                continue
            near_m = self._profile.radius_m + actuator.reach_m + LIVING_GAP_M
            if (
                actuator.reach_m
                and value != actuator.stowed
                and len(within(snapshot.around.living, *snapshot.pose.xy, near_m))
            ):
                reason = "person or pet"
            elif math.isfinite(value):
                allowed[actuator.name] = float(min(max(value, actuator.low), actuator.high))
        return allowed, reason or ("actuator limit" if allowed != wished else None)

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
        if not self._over_cliff:
            self._before_cliff = here

    def _speed_limit(self, wish: Wish, snapshot: Snapshot, near_cliff: bool, near_living: bool) -> tuple[float, str]:
        limits = [
            (self._profile.max_speed_m_s, "speed limit", True),
            (snapshot.speed_m_s if snapshot.speed_m_s > 0 else 1e-9, "speed limit", True),
            (snapshot.wheels.fastest_m_s(self._profile), "slow for the robot's delay", True),
            (REVERSE_M_S, "speed limit", wish.speed_m_s < 0),
            (CAREFUL_M_S, "slow near a cliff", near_cliff),
            (CAREFUL_M_S, "slow near a person or pet", near_living),
            (CAREFUL_M_S, str(snapshot.degraded), bool(snapshot.degraded)),
        ]
        return min(limit for limit in limits if limit[2])[:2]

    def _slowed(self, wish: Wish, top_m_s: float) -> Wish:
        """Along its own curve."""
        share = min(
            top_m_s / max(abs(wish.speed_m_s), 1e-9), self._profile.max_turn_rad_s / max(abs(wish.turn_rad_s), 1e-9)
        )
        if share >= 1:
            return wish
        return replace(wish, speed_m_s=wish.speed_m_s * share, turn_rad_s=wish.turn_rad_s * share)

    def _candidates(self, wish: Wish) -> tuple[Array, Array]:
        """The wish first, then slower and steered variants, a turn on the spot, and last a stop."""
        turns, top_rad_s = _SLOWER * wish.turn_rad_s + _STEER * (wish.speed_m_s > 0), self._profile.max_turn_rad_s
        turns[-2] = wish.turn_rad_s
        return _SLOWER * wish.speed_m_s, np.minimum(np.maximum(turns, -top_rad_s), top_rad_s)

    def _reflexes(
        self, percept: Percept, ahead: Pose, speeds: Array, turns: Array, lengths_m: Array
    ) -> Iterator[tuple[str, Array]]:
        if any(percept.cliffs):
            sides = {b > 0 for b, air in zip(self._profile.cliff_bearings_rad, percept.cliffs, strict=False) if air}
            # Having driven up to an edge, the robot may overhang it, and a turn could drop a wheel.
            may_turn = len(sides) == 1 and not self._drove_to_cliff
            away = may_turn & (speeds == 0) & ((turns < 0) == (True in sides))
            back = self._rolls_back(percept.odometry.then(ahead), speeds, turns)
            yield "cliff", (speeds > 0) | ((turns != 0) & ~away & ~back)
        if percept.bump_rad is not None:
            yield "bumper", speeds > 0
        if speeds[0] < 0:
            # Nothing looks for cliffs behind, so reverse only over floor just driven on.
            ground = percept.odometry.then(ahead).inward(np.array(self._firm_ground))
            halves = lengths_m * np.divide(turns, speeds, out=np.zeros_like(turns), where=np.abs(speeds) > 1e-9) / 2
            ends = lengths_m[:, None] * np.column_stack([np.cos(halves), np.sin(halves)])
            off_m = np.linalg.norm(ends[:, None] - ground, axis=2).min(axis=1)
            yield "unchecked floor behind", (speeds < 0) & (off_m > RETRACE_SLACK_M)

    def _rolls_back(self, here: Pose, speeds: Array, turns: Array) -> Array:
        """The commands that take each wheel back towards where it was before the cliff."""
        if not self._before_cliff:
            return np.zeros(len(speeds), bool)
        back = here.to(self._before_cliff)
        left_m = travel_m(back.x, back.yaw, self._profile)
        after_m = left_m - travel_m(speeds * TICK_S, turns * TICK_S, self._profile)
        return (np.abs(after_m) <= np.maximum(np.abs(left_m), WHEEL_SLACK_M)).all(axis=1)

    def _within_reach(self, pose: Pose, points: Array, beyond_m: float = 0.0) -> Array:
        """In the robot's frame."""
        reach_m = max(self._reach_m, self._profile.radius_m + beyond_m)
        return pose.inward(within(points, *pose.xy, reach_m)) if len(points) else NOWHERE
