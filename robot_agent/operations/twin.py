"""Tries a skill in a PyBullet twin of the saved map. The real state folder is not touched."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from robot_agent.belief import saved
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.trail import erase
from robot_agent.body import BodyOptions
from robot_agent.gridmap import write_map
from robot_agent.library.sandbox import Program
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.owner import Owner
from robot_agent.reports import PhysicsTrial

DOCK_ROOM_M = 0.21


def try_in_twin(program: Program, floor_map: FloorMap, owner: Owner) -> PhysicsTrial:
    grid = floor_map.occupancy.grid()
    # The simulator adds a dock of its own.
    solid = ~grid.free
    erase(solid, grid.frame, np.array([floor_map.dock.xy]), DOCK_ROOM_M)
    with tempfile.TemporaryDirectory() as name, Context(Path(name), owner=replace(owner, tell=lambda _: None)) as twin:
        write_map(replace(grid, free=~solid, occupied=solid), Path(name))
        world = Path(name, "twin.yaml")
        dock = [floor_map.dock.x, floor_map.dock.y, math.degrees(floor_map.dock.yaw)]
        world.write_text(yaml.safe_dump({"version": 1, "map": "map.yaml", "dock": dock}))
        saved.save(twin.database, replace(floor_map, map_id=None), 0)
        options = RunOptions(body=BodyOptions(str(world), camera=False))
        report = run_goal(program.name, options, twin, program)
    return {"status": report["status"], "message": report["message"], "minutes": round(report["sim_seconds"] / 60, 1)}
