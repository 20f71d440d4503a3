"""Writes a floor as the files that Nav2 takes."""

from pathlib import Path

import cv2
import numpy as np

from robot_agent.belief.avoided import Avoided
from robot_agent.belief.floormap import FloorMap
from robot_agent.gridmap import GridMap, write_map, write_pair


def write_floor(floor_map: FloorMap, folder: Path) -> list[Path]:
    grid = floor_map.occupancy.grid()
    written, barred = [write_map(grid, folder)], np.zeros(grid.frame.shape, np.uint8)
    for zone in Avoided(floor_map).zones():
        if isinstance(zone, int):
            barred[floor_map.rooms.on(grid) == zone] = 1
        else:
            cv2.fillPoly(barred, [np.rint(grid.frame.coordinates(zone)).astype(np.int32)], 1)
    if barred.any():
        written.append(write_map(GridMap(grid.frame, barred == 0, barred > 0), folder, "keep_out"))
    if mask := floor_map.speed_mask:
        written.append(write_pair(mask.frame, mask.values, folder / "speed.yaml", "raw"))
    return written
