"""Takes a close look at whatever the camera thinks is in the way.

From afar, another kind of floor beyond a doorway looks like things lying across it. Close up, enough of it is in view.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from robot_agent.geometry import Array, Point
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.follow import Path, face, follow
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.route import route, route_to_nearest

BEYOND_M = 0.6  # floor nearer than this to the reachable is only round a thing, not behind it
SAME_PLACE_M = 0.3
VIEW_M = (0.42, 0.55)  # from the robot's centre, where the camera sees the floor best
MAX_LOOKS = 3  # at one place in one job


def look_past_clutter(pilot: Pilot, region: Callable[[Floor], Array]) -> Behaviour[bool]:
    """False if clutter shuts off none of the region, or has been looked at enough."""
    if not len(pilot.belief.around.clutter):
        return False
    survey = pilot.survey()

    def plan() -> tuple[Array, Point] | None:
        floor, bare = survey.floor(), survey.floor("clutter")
        behind = bare.roomy & region(bare) & (distance_m(floor.frame, floor.reachable) > BEYOND_M)
        if not behind.any() or (through := route_to_nearest(bare, behind)) is None:
            return None
        stop = through[max(int(floor.reachable[floor.frame.index(through)].argmin()) - 2, 0)]
        way = route(floor, floor.start, stop)
        return None if way is None else (way, (float(through[-1, 0]), float(through[-1, 1])))

    if (planned := (yield from pilot.wait_for(plan))) is None:
        return False
    way, (x, y) = planned
    if sum(math.dist(way[-1], place) < SAME_PLACE_M for place in pilot.looked) >= MAX_LOOKS:
        return False
    pilot.looked.append(np.array(way[-1]))
    if (yield from follow(pilot, Path.through(way), pilot.battery_low)) == "arrived":
        yield from look_at(pilot, (x, y))
    return True


def look_closely(pilot: Pilot, points: Array) -> Behaviour[bool]:
    """Go and look at the first of the points that has not been looked at enough. False if there is none."""
    for x, y in points.tolist():
        if sum(math.dist((x, y), place) < SAME_PLACE_M / 2 for place in pilot.looked) < MAX_LOOKS:
            pilot.looked.append(np.array((x, y)))
            way = yield from pilot.plan(partial(_way_to_view, point=(x, y)))
            if way is not None and (yield from follow(pilot, Path.through(way), lambda: False)) == "arrived":
                yield from look_at(pilot, (x, y))
            return True
    return False


def _way_to_view(floor: Floor, point: Point) -> Array | None:
    near_m, far_m = VIEW_M
    same_room = floor.labels == floor.labels[floor.frame.cell(point)]
    return route_to_nearest(floor, floor.roomy & same_room & floor.disc(point, far_m) & ~floor.disc(point, near_m))


def look_at(pilot: Pilot, point: Point) -> Behaviour[None]:
    """From side to side, so that there are several frames of it."""
    pose = pilot.belief.pose
    for aside_rad in (0.0, 0.8, 0.0, -0.8, 0.0):
        yield from face(pilot, math.atan2(point[1] - pose.y, point[0] - pose.x) + aside_rad)
