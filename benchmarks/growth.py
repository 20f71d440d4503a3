"""How time, memory and the map grow: with the size of the floor, and over many runs in one home."""

import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import parser, print_table, robot_agent
from robot_agent_sim.lidar import outlines
from robot_agent_sim.score import score
from robot_agent_sim.worldfile import load_world
from scipy.spatial import cKDTree

from robot_agent.belief import saved
from robot_agent.body import RobotProfile
from robot_agent.geometry import resample
from robot_agent.store import maps
from robot_agent.store.database import Database

ROOM_M = 5.1  # with its walls, so 25 m² of floor
DOOR_M = 0.9
FLOORS = {100: (2, 2), 300: (4, 3), 1000: (8, 5)}  # rooms across and deep
PROFILE = RobotProfile()


def floor_of(across: int, deep: int, folder: Path) -> Path:
    """Rooms in a grid, each with a table, a cupboard and a door to every neighbour."""
    rng, walls, furniture = np.random.default_rng(0), [], []
    for column, row in product(range(across), range(deep)):
        corner = ROOM_M * np.array([column, row])
        for along, is_inner in (((0, 1), column), ((1, 0), row)):
            door_m = rng.uniform(0.6, 2.4)
            spans = [(0, door_m), (door_m + DOOR_M + 0.1, ROOM_M)] if is_inner else []
            walls += [(corner + np.outer(span, along)).round(2).tolist() for span in spans]
        table = (corner + rng.uniform(1.7, 3.2, 2)).round(2).tolist()
        furniture += [
            {"at": table, "size": [1.3, 0.8], "legs_m": 0.6, "height_m": 0.7, "yaw_deg": int(rng.integers(90))}
        ]
        furniture += [{"at": (corner + ROOM_M - 0.45).round(2).tolist(), "size": rng.uniform(0.7, 0.8, 2).tolist()}]
    rim = (ROOM_M * np.array([(0, 0), (across, 0), (across, deep), (0, deep), (0, 0)])).round(2).tolist()
    world = {"version": 1, "walls": [rim, *walls], "furniture": furniture, "dock": [0.255, 1.2, 180]}
    (path := folder / "world.yaml").write_text(yaml.safe_dump(world))
    return path


def clean(world: Path, seed: int, state: Path, out: Path) -> dict[str, Any]:
    options = ["--world", world, "--seed", seed, "--state", state, "--out", out, "--no-camera"]
    report = robot_agent("run", "clean the house", *options)
    truth = load_world(str(world), PROFILE.radius_m)
    with closing(Database(state)) as database:
        [map_id] = maps.numbers(database)
        floor_map = saved.load(database, map_id)
        [(map_bytes,)] = database.read("SELECT length(facts) + length(arrays) FROM maps")
    grid = floor_map.occupancy.grid()
    surfaces = np.concatenate([resample(side.reshape(2, 2), 0.004) for side in outlines(truth.solids)])
    off_m = cKDTree(surfaces).query(grid.frame.centres(grid.occupied))[0]
    path = np.loadtxt(out / "truth.csv", delimiter=",", skiprows=1)
    return (
        {key: report[key] for key in ("status", "docked", "recharges", "cpu_s", "peak_mb", "tick_ms_p99")}
        | {"real_time": round(report["sim_seconds"] / report["wall_seconds"])}
        | {key: value for key, value in score(truth.floor, path, PROFILE).items() if key != "m2_per_minute"}
        | {"keyframes": len(floor_map.graph.poses), "rooms": len(floor_map.rooms.all), "map_kb": map_bytes // 1000}
        | {"wall_cells": len(off_m), "wall_error_cm": 100 * off_m.mean(), "p99_cm": 100 * np.percentile(off_m, 99)}
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--floors", type=int, nargs="*", choices=FLOORS, default=list(FLOORS), metavar="M2")
    arguments.add_argument("--runs", type=int, default=50)
    args = arguments.parse_args()
    # The small home goes first, as a child's peak memory is never less than this process's.
    with tempfile.TemporaryDirectory() as name:
        home = args.shared / "data/homes/home-02.yaml"
        rows = [{"run": run + 1} | clean(home, run, Path(name), args.out / "last-run") for run in range(args.runs)]
    if rows:
        print_table(rows, args.out / "runs.json")
    rows = []
    for area_m2 in args.floors:
        with tempfile.TemporaryDirectory() as name:
            world = floor_of(*FLOORS[area_m2], Path(name))
            rows.append({"floor_m2": area_m2} | clean(world, 0, Path(name), args.out / f"floor-{area_m2}"))
    if rows:
        print_table(rows, args.out / "floors.json")
