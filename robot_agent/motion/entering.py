"""Finds out whether a room can be got into."""

import numpy as np

from robot_agent.belief.rooms import Room
from robot_agent.belief.slam.graph import UNDRIVEN
from robot_agent.geometry import Point
from robot_agent.motion.charging import get_ready
from robot_agent.motion.floor import Floor
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_past_clutter
from robot_agent.motion.touching import touch_mirrors
from robot_agent.motion.travel import BESIDE_M, travel

DOOR_LOOK_S = 6.0


def can_enter(pilot: Pilot, room: Room) -> Behaviour[bool]:
    """A door that the map shows shut may be open by now, so go and look before giving up."""
    graph = pilot.belief.floor_map.graph
    if room.key in pilot.belief.floor_map.kept_out:
        return False

    def way_in(floor: Floor) -> bool | Point:
        if (floor.roomy & (floor.labels == room.number)).any():
            return True
        cells = floor.frame.index(poses[:, :2])
        inside = np.flatnonzero(floor.labels[cells] == room.number)
        keyframe = int(inside[0]) if len(inside) else 0
        while keyframe and not floor.reachable[cells][keyframe]:
            if (parent := graph.keyframes[keyframe].parent) == UNDRIVEN:  # so the way that it came is not known
                keyframe = int(
                    np.where(floor.reachable[cells], graph.linked_m(keyframe)[: len(poses)], np.inf).argmin()
                )
                break
            keyframe = parent
        return (float(poses[keyframe, 0]), float(poses[keyframe, 1])) if len(inside) else False

    yield from touch_mirrors(pilot)
    poses = graph.poses
    door = yield from pilot.plan(way_in)
    while door is not True and len(pilot.belief.around.clutter):
        yield from get_ready(pilot, f"looking for a way into {room.name}")
        if not (yield from look_past_clutter(pilot, lambda floor: floor.labels == room.number)):
            break
        poses = graph.poses
        door = yield from pilot.plan(way_in)
    if isinstance(door, bool):
        return door
    yield from get_ready(pilot, f"looking for a way into {room.name}")
    yield from travel(pilot, door, BESIDE_M, pilot.battery_low)
    yield from pilot.pause(DOOR_LOOK_S)
    return (yield from pilot.plan(way_in)) is True
