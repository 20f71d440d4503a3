"""Follows a path by pure pursuit. The grid says roughly where to go; the live scan says exactly."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from robot_agent.belief.routes import EDGE_GAP_M
from robot_agent.body import TICK_S, Power, RobotProfile
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose, as_complex, wrap
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import recover
from robot_agent.motion.route import STEP_M
from robot_agent.perception.scan import within
from robot_agent.safety.filter import LIVING_GAP_M
from robot_agent.safety.records import Wish
from robot_agent.safety.wheels import outer_m_s

LOOK_AHEAD = 5  # path points
HUG_AHEAD = 4  # along a wall, where a cut corner is missed floor
WATCHED = 14
ASTRAY_M = 0.4
GIVE_WAY_S = 2.0
SIDESTEP_M = 0.08
NOISE_M = 0.005  # by which the nearest of a wall's returns falls short of the wall
ARRIVED_M = 0.035
PATIENCE_S = 4.0
SPIN_RAD = 0.9  # turn on the spot when the path lies further round than this
SLOWING_M_S2 = 0.8
PINCH_M, PINCH_TICKS = 0.01, 4  # with less to spare, both sides together, the robot may get in and not out again
Outcome = Literal["arrived", "blocked", "overtaken", "interrupted"]  # overtaken: the plan no longer fits the facts


class Path(NamedTuple):
    """Points to drive through."""

    points: Array  # about STEP_M apart
    hug: Array  # whether to keep to the wall at each point

    @staticmethod
    def through(points: Array) -> "Path":
        return Path(points, np.zeros(len(points), bool))


def follow(pilot: Pilot, path: Path, interrupt: Callable[[], bool]) -> Behaviour[Outcome]:
    """After a failure the robot has backed off, and the place is marked for the next plan."""
    points = pilot.path = path.points
    tangents = (
        points[np.minimum(np.arange(len(points)) + 2, len(points) - 1)]
        - points[np.maximum(np.arange(len(points)) - 2, 0)]
    )
    tangents /= np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    index, pinched, mirrors = 0, 0, len(pilot.belief.floor_map.mirrors)
    for stop in _stops(points):
        deadline_s, spinning = pilot.percept.time_s + PATIENCE_S, False
        while True:
            if interrupt():
                return "interrupted"
            pose, deadline_s = pilot.belief.pose, max(deadline_s, pilot.held_s + PATIENCE_S)
            window = as_complex(points[index : min(index + 2 * LOOK_AHEAD, stop) + 1])
            if advance := int(np.abs(window - complex(pose.x, pose.y)).argmin()):
                index, deadline_s = index + advance, pilot.percept.time_s + PATIENCE_S
            around, radius_m = pilot.belief.around, pilot.profile.radius_m
            coming = points[index + 3 : index + WATCHED]
            if len(pilot.belief.floor_map.mirrors) > mirrors:
                return "overtaken"
            if pose.distance_m(points[index].tolist()) > ASTRAY_M or any(
                _crosses(coming, pose, p, radius_m) for p in (around.clutter, around.avoided)
            ):
                return "overtaken"
            # What stands on the path itself has come since the plan, and may be someone who isn't tracked.
            newcomer = _crosses(coming, pose, pilot.belief.scan_points, radius_m - 1.2 * SIDESTEP_M)
            if newcomer or _crosses(coming, pose, around.living, radius_m + LIVING_GAP_M):
                if pilot.percept.time_s > deadline_s:
                    pilot.give_way_until_s = pilot.percept.time_s + GIVE_WAY_S
                    return "overtaken"
                yield Wish()
                continue
            ahead = min(index + (HUG_AHEAD if path.hug[index] else LOOK_AHEAD), stop)
            obstacles = pilot.obstacles_near(points[ahead], pilot.profile.radius_m + 0.25, -NOISE_M)
            wanted_m = pilot.profile.radius_m + EDGE_GAP_M
            (x, y), (tx, ty) = points[ahead].tolist(), tangents[ahead].tolist()
            x, y = _sidestep(x, y, tx, ty, obstacles, wanted_m, path.hug[ahead])
            range_m, bearing = pose.distance_m((x, y)), wrap(math.atan2(y - pose.y, x - pose.x) - pose.yaw)
            if ahead == stop and (range_m < ARRIVED_M or (range_m < 2.5 * ARRIVED_M and abs(bearing) > SPIN_RAD)):
                index = stop
                break
            pinched = pinched + 1 if _is_pinched(pilot) else 0
            if pilot.startled or pilot.percept.time_s > deadline_s or pinched >= PINCH_TICKS:
                x, y = points[min(index + 2, stop) if pinched >= PINCH_TICKS else ahead].tolist()
                pilot.blocked.append((x, y))
                yield from recover(pilot)
                return "blocked"
            spinning = abs(bearing) > (SPIN_RAD / 3 if spinning else SPIN_RAD)
            left_m = range_m + (stop - ahead) * STEP_M
            yield _spin(pilot.profile, bearing) if spinning else _pursue(pilot, range_m, bearing, left_m)
    return "arrived"


def vacuuming(following: Behaviour[Outcome], power: Callable[[], Power]) -> Behaviour[Outcome]:
    while True:
        try:
            wish = next(following)
        except StopIteration as end:
            return end.value
        yield replace(wish, power=power())


def face(pilot: Pilot, yaw: float) -> Behaviour[None]:
    for _ in range(round(2 * PATIENCE_S / TICK_S)):
        error = wrap(yaw - pilot.belief.pose.yaw)
        if abs(error) < max(0.03, pilot.least_turn_rad):
            return
        yield _spin(pilot.profile, error)


def _crosses(coming: Array, pose: Pose, points: Array, within_m: float) -> bool:
    """Whether the path gets within that distance of the points, and nearer than the robot is."""
    if not (len(points) and len(coming)):
        return False
    near = as_complex(within(points, pose.x, pose.y, within_m + ASTRAY_M + WATCHED * STEP_M))
    nearest_m = np.abs(near - as_complex(coming).T).min(initial=np.inf)
    return bool(nearest_m < within_m and nearest_m < np.abs(near - complex(pose.x, pose.y)).min() - 0.02)


def _is_pinched(pilot: Pilot) -> bool:
    """Whether it is entering too tight a gap. If it has turned back here before, this is the only way."""
    pose, radius_m = pilot.belief.pose, pilot.profile.radius_m
    pinch_m = PINCH_M + 2 * pilot.belief.calibrator.wheels.play_m
    if len(near := within(pilot.belief.scan_points, *pose.xy, radius_m + 2 * pinch_m)) < 2:
        return False
    x, y = pose.inward(near).T
    spare_m = sum((np.hypot(x, y) - radius_m)[(x > 0) & (side * y > x)].min(initial=np.inf) for side in (-1, 1))
    return spare_m < pinch_m and not any(pose.distance_m(point) < radius_m for point in pilot.blocked)


def _spin(profile: RobotProfile, bearing_rad: float) -> Wish:
    return Wish(0.0, math.copysign(min(profile.max_turn_rad_s, 4 * abs(bearing_rad)), bearing_rad))


def _pursue(pilot: Pilot, range_m: float, bearing_rad: float, left_m: float) -> Wish:
    profile, curvature = pilot.profile, 2 * math.sin(bearing_rad) / max(range_m, 0.06)
    speed_m_s = min(
        profile.max_speed_m_s,
        pilot.belief.calibrator.wheels.fastest_m_s(profile) / outer_m_s(1.0, curvature, profile),
        0.8 * profile.max_turn_rad_s / max(abs(curvature), 1e-6),
        math.sqrt(2 * SLOWING_M_S2 * max(left_m - 0.02, 0.002)),
    )
    return Wish(speed_m_s, speed_m_s * curvature)


def _stops(points: Array) -> list[int]:
    """Where the path doubles back, so that pursuit would cut it short, and its end."""
    steps = points[2:] - points[:-2]
    steps /= np.maximum(np.hypot(*steps.T), 1e-9)[:, None]
    straightness = (steps[:-2] * steps[2:]).sum(axis=1)
    stops: list[int] = []
    for k in np.flatnonzero(straightness < -0.35).tolist():
        if straightness[k] <= straightness[max(k - 2, 0) : k + 3].min() and (not stops or k > stops[-1]):
            stops.append(k + 2)
    return [*stops, len(points) - 1]


@compiled("UniTuple(f8, 2)(f8, f8, f8, f8, f8[:,::1], f8, b1)")
def _sidestep(
    x: float, y: float, tx: float, ty: float, obstacles: Array, wanted_m: float, hug: bool
) -> tuple[float, float]:
    """Shift a path point sideways: off anything too near, and up to the wall if it is to be hugged."""
    best, best_cost = 0.0, np.inf
    for k in range(-20, 21):
        shift = SIDESTEP_M * k / 20
        clear_m = 1.0
        for i in range(len(obstacles)):
            apart_m = math.sqrt((obstacles[i, 0] - x + ty * shift) ** 2 + (obstacles[i, 1] - y - tx * shift) ** 2)
            clear_m = min(clear_m, apart_m - obstacles[i, 2])
        cost = abs(shift) + 30 * max(wanted_m - clear_m, 0.0) + hug * 3 * min(max(clear_m - wanted_m, 0.0), 0.04)
        if cost < best_cost:
            best, best_cost = shift, cost
    return x - ty * best, y + tx * best
