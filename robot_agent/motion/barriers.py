"""What a keep-out cuts off from the dock."""

import cv2
import numpy as np

from robot_agent.belief.floormap import FloorMap
from robot_agent.geometry import Array
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.safety.zones import MARGIN_M

ROBOT = "the robot"
MIN_LOST_M2 = 0.5


def cut_off_by(name: str, floor: Floor, floor_map: FloorMap) -> list[str]:
    """The robot, and the rooms that lose floor outside the keep-out. `floor` must be drawn with no keep-outs."""
    others = (floor_map.avoided & floor_map.areas.keys()) - {name}
    was_open, near = floor.reachable & ~_near(floor, floor_map, others), _near(floor, floor_map, {name})
    lost = _joined_to_dock(was_open, floor, floor_map) & ~near & ~_joined_to_dock(was_open & ~near, floor, floor_map)
    lost_m2 = np.bincount(floor.labels[lost], minlength=floor_map.rooms.highest + 1) * floor.frame.cell_m**2
    rooms = [room.name for room in floor_map.rooms.all if lost_m2[room.number] >= MIN_LOST_M2]
    return [ROBOT] * bool(lost[floor.frame.cell(floor.start)]) + rooms


def in_the_way_home(floor: Floor, floor_map: FloorMap) -> list[str]:
    """The drawn keep-outs without any one of which the robot could get to its dock."""
    return [
        name
        for name in sorted(floor_map.avoided & floor_map.areas.keys())
        if ROBOT in cut_off_by(name, floor, floor_map)
    ]


def _near(floor: Floor, floor_map: FloorMap, names: set[str]) -> Array:
    inside = np.zeros(floor.frame.shape, bool)
    for name in names:
        inside |= floor.polygon(np.array([floor_map.locate(corner) for corner in floor_map.areas[name]]))
    return distance_m(floor.frame, inside) < floor.profile.radius_m + MARGIN_M


def _joined_to_dock(passable: Array, floor: Floor, floor_map: FloorMap) -> Array:
    if not passable.any():
        return passable
    parts = cv2.connectedComponents(passable.astype(np.uint8))[1]
    return np.asarray(parts == parts[floor.frame.cell(floor.nearest(floor_map.dock.xy, passable))])
