"""Plans each home on its true map, with our planner and with trajgenpy's boustrophedon. Nothing is driven."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import cv2
import numpy as np
from common import parser, peer, print_table
from robot_agent_sim.score import score
from robot_agent_sim.world import World
from robot_agent_sim.worldfile import load_world

from robot_agent.belief.occupancy import CELL_M
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.routes import EDGE_GAP_M
from robot_agent.body import RobotProfile
from robot_agent.geometry import Array, length_m, resample
from robot_agent.gridmap import Frame, GridMap
from robot_agent.motion.cover import plan_cover
from robot_agent.motion.distances import Distances
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.ordering import in_order, joined
from robot_agent.motion.route import STEP_M, route
from robot_agent.motion.strokes import LANE_OVERLAP_M, Stroke

PROFILE = RobotProfile()


def true_floor(world: World) -> Floor:
    coarse = world.floor.frame
    frame = Frame(coarse.origin, CELL_M, tuple(int(cells * coarse.cell_m / CELL_M) for cells in coarse.shape))
    free = np.pad(coarse.sample(world.floor.free.view(np.uint8), frame)[1:-1, 1:-1], 1) > 0
    clear_m = distance_m(frame, ~free) - CELL_M / 2
    parts = cv2.connectedComponents((clear_m >= PROFILE.radius_m + EDGE_GAP_M).view(np.uint8))[1]
    start = world.dock.outward(np.array([-0.2, 0.0]))
    reachable, nowhere = parts == parts[frame.cell(start)], np.zeros(frame.shape, bool)
    grid = GridMap(frame, free, ~free)
    return Floor(PROFILE, grid, tuple(start), clear_m, reachable, nowhere, Rooms(), np.empty((0, 3)))


def ours(floor: Floor) -> Array:
    return plan_cover(floor, floor.grid.free, 0, "all", floor.start).points


def trajgenpy(floor: Floor) -> Array:
    """It sweeps each cell but doesn't join them, so they get our order and our routes."""
    contours = cv2.findContours(floor.roomy.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    *holes, outline = (floor.frame.points(c[:, 0]).tolist() for c in sorted(contours, key=cv2.contourArea))
    with tempfile.TemporaryDirectory() as folder:
        task, out = Path(folder, "task.json"), Path(folder, "out.json")
        task.write_text(json.dumps({"outline": outline, "holes": holes, "spacing_m": PROFILE.swath_m - LANE_OVERLAP_M}))
        peer("boustrophedon", task, out)
        sweeps = json.loads(out.read_text())
    lines = [resample(np.array(sweep), STEP_M) for sweep in sweeps]
    for line in lines:
        line[0], line[-1] = (floor.nearest(end, floor.roomy) for end in line[[0, -1]])
    return joined(floor, in_order(floor, [Stroke.of(line) for line in lines], Distances(floor), floor.start)).corners


def planned(planner: Callable[[Floor], Array], home: Path) -> dict[str, Any]:
    floor = true_floor(world := load_world(str(home), PROFILE.radius_m))
    started = time.monotonic()
    path = planner(floor)
    seconds = time.monotonic() - started
    path = resample(np.vstack([path, route(floor, path[-1], floor.start)]), 0.01)
    scores = score(world.floor, np.column_stack([np.ones(len(path)), path, np.ones((len(path), 2))]), PROFILE)
    row = {"home": home.stem, "planner": planner.__name__, "seconds": seconds, "path_m": length_m(path)}
    return row | {key: scores[key] for key in ("coverage", "efficiency")}


if __name__ == "__main__":
    args = parser(__doc__).parse_args()
    rows = []
    for home in sorted(args.shared.glob("data/homes/*.yaml")):
        try:
            rows += [planned(planner, home) for planner in (trajgenpy, ours)]
        except TimeoutError:
            print(f"{home.stem} is left out, as trajgenpy ran out of time.", file=sys.stderr)
    for planner in ("trajgenpy", "ours"):
        own = [row for row in rows if row["planner"] == planner]
        rows.append({"home": "mean", "planner": planner} | {k: mean(r[k] for r in own) for k in list(rows[0])[2:]})
    print_table(rows)
