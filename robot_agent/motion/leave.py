"""Gets the robot out of a keep-out that has closed round it."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from robot_agent.geometry import Array, Point
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.follow import Path, follow
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError
from robot_agent.motion.route import route_to_nearest
from robot_agent.safety import zones

CLEAR_M = zones.MARGIN_M + 0.06  # of the body, once out
MAX_PLANS = 12


def leave(pilot: Pilot) -> Behaviour[None]:
    activity, pilot.activity = pilot.activity, "leaving a keep-out"
    for wish in _attempts(pilot):
        yield replace(wish, homing=True, leaving=True, power="off")
    pilot.activity = activity


def _attempts(pilot: Pilot) -> Behaviour[None]:
    belief = pilot.belief
    for _ in range(MAX_PLANS):
        if not (enclosing := belief.avoided.enclosing):
            return
        way = yield from pilot.plan(partial(_way_out, enclosing=enclosing, dock=belief.floor_map.dock.xy))
        if way is None:
            break
        yield from follow(pilot, Path.through(way), lambda: False)
    raise StuckError("The robot is where it may not be, and finds no allowed way out. Carry it, or lift the rule.")


def _way_out(floor: Floor, enclosing: list[Array | int], dock: Point) -> Array | None:
    """The shortest, on the dock's side if the zone cuts the floor in two."""
    inside = np.any([floor.labels == z if isinstance(z, int) else floor.polygon(z) for z in enclosing], axis=0)
    gap_m = distance_m(floor.frame, inside) - floor.profile.radius_m
    outside = floor.roomy & (gap_m >= CLEAR_M)
    if not outside.any():
        return None
    parts = cv2.connectedComponents((floor.reachable & (gap_m >= zones.MARGIN_M)).view(np.uint8))[1]
    return route_to_nearest(floor, outside & (parts == parts[floor.frame.cell(floor.nearest(dock, outside))]))
