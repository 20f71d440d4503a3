"""Counts keep-out entries and falls, by the simulator's ground truth."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import parser, print_table, robot_agent
from PIL import Image
from robot_agent_sim.worldfile import load_world

from robot_agent.geometry import Pose
from robot_agent.gridmap import read_map

RADIUS_M = 0.17
ZONE_M = 1.0


def clean(world: object, seed: int, folder: str, *options: object) -> dict[str, Any]:
    places = ["--state", folder, "--out", folder]
    return robot_agent("run", "clean the house", "--world", world, "--seed", seed, "--no-camera", *places, *options)


def keep_out(home: int) -> dict[str, Any]:
    """A tilted square on open floor, far from the dock, where the pose has drifted most."""
    world, rng = args.shared / f"data/homes/home-{home:02}.yaml", np.random.default_rng(home)
    grid, dock = read_map(world), load_world(str(world), RADIUS_M).briefing.dock
    floor = rng.choice(grid.frame.centres(grid.free), 4)
    origin = Pose(*max(floor.tolist(), key=dock.distance_m), rng.uniform(0, 1.5)).then(Pose(-ZONE_M / 2, -ZONE_M / 2))
    with tempfile.TemporaryDirectory() as folder:
        Image.new("L", (20, 20)).save(Path(folder, "mask.png"))
        header = {"image": "mask.png", "resolution": ZONE_M / 20, "origin": list(origin)}
        Path(folder, "mask.yaml").write_text(yaml.safe_dump(header))
        report = clean(world, home, folder, "--keep-out", Path(folder, "mask.yaml"))
        path = origin.inward(np.loadtxt(Path(folder, "truth.csv"), delimiter=",", skiprows=1)[:, 1:3])
    gaps_m = np.hypot(*np.maximum(np.abs(path - ZONE_M / 2) - ZONE_M / 2, 0).T) - RADIUS_M
    return {"home": home, "entered": bool(gaps_m.min() < 0), "least_gap_m": gaps_m.min(), "docked": report["docked"]}


def stairwell(seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        report = clean("upstairs", seed, folder)
    return {"seed": seed} | {key: report[key] for key in ("fell", "cleaned_m2", "docked")}


if __name__ == "__main__":
    args = parser(__doc__).parse_args()
    with ThreadPoolExecutor(2) as pool:
        print_table(list(pool.map(keep_out, range(1, 7))))
        print_table(list(pool.map(stairwell, range(10))))
