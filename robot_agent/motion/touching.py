"""Tells a mirror from a doorway, by driving gently up to it."""

import math
from dataclasses import replace
from typing import Literal

from robot_agent.body import TICK_S
from robot_agent.geometry import Pose
from robot_agent.motion.dock import undock
from robot_agent.motion.follow import face
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_up
from robot_agent.motion.travel import travel
from robot_agent.perception.scan import within
from robot_agent.safety.filter import CREEP_M_S
from robot_agent.safety.records import Wish

STAND_OFF_M = 0.12  # of the body's rim
THROUGH_M = 0.08
CLIFF_M = 0.6
PATIENCE_S = 10.0


def touch_mirrors(pilot: Pilot) -> Behaviour[None]:
    """A robot with no bumper can't, and believes its LiDAR."""
    floor_map = pilot.belief.floor_map
    while pilot.profile.has("bumper") and "seen" in (states := [mirror.state for mirror in floor_map.mirrors]):
        k = states.index("seen")
        glass = floor_map.graph.locate(floor_map.mirrors[k].place)
        start = glass.then(Pose(0.0, pilot.profile.radius_m + STAND_OFF_M, -math.pi / 2))
        _set_state(pilot, k, "unclear")
        yield from undock(pilot)
        if (yield from travel(pilot, start.xy, STAND_OFF_M, pilot.battery_low)):
            yield from face(pilot, start.yaw)
            yield from _touch(pilot, k, glass)
        # Behind a drop or a dark rug it can't be tried, and there it is far more often a doorway.
        if floor_map.mirrors[k].state == "unclear" and len(within(pilot.belief.around.cliffs, *start.xy, CLIFF_M)):
            _set_state(pilot, k, "open")


def _touch(pilot: Pilot, k: int, glass: Pose) -> Behaviour[None]:
    start, through = pilot.belief.pose, False
    _set_state(pilot, k, "testing")
    try:
        for _ in range(round(PATIENCE_S / TICK_S)):
            if (through := glass.to(pilot.belief.slam.pose).y < pilot.profile.radius_m - THROUGH_M) or pilot.startled:
                break
            yield Wish(CREEP_M_S)
    finally:
        _set_state(pilot, k, "open" if through else "unclear" if pilot.percept.bump_rad is None else "touched")
    yield from back_up(pilot, pilot.belief.pose.distance_m(start))


def _set_state(pilot: Pilot, k: int, state: Literal["testing", "unclear", "touched", "open"]) -> None:
    mirrors = pilot.belief.floor_map.mirrors
    pilot.belief.floor_map.mirrors = (*mirrors[:k], replace(mirrors[k], state=state), *mirrors[k + 1 :])
    pilot.belief.redraws += state == "open"
