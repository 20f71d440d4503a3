"""Cleans one home with one flaw at a time, and compares that with the ideal robot."""

import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table
from robot_agent_sim.body import open_body
from robot_agent_sim.flaws import Flaws
from robot_agent_sim.score import score
from robot_agent_sim.world import World, clearance_m, walls_near
from robot_agent_sim.worldfile import load_world

from robot_agent.body import BodyOptions, Pose, RobotProfile
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, open_robot
from robot_agent.runtime.goal import Order, carry_out

FLAWS = {
    "none": Flaws(),
    "readings 100 ms late, commands 50 ms": Flaws(0.1, 0.05),
    "300 ms there and back": Flaws(0.1, 0.2),
    "dead band of 0.05 m/s": Flaws(dead_band_m_s=0.05),
    "scans skewed over 200 ms": Flaws(sweep_s=0.2),
    "LiDAR 3° off": Flaws(lidar_yaw_rad=math.radians(3)),
    "a mirror": Flaws(mirrors=1),
    "glass": Flaws(glass=1),
    "dock moved 0.5 to 1 m": Flaws(),
}


def another_dock(home: World) -> Pose:
    """At the flattest wall that is 0.5 to 1 m from the first."""
    clear_m, frame = clearance_m(home.floor), home.floor.frame
    rim = frame.centres((clear_m > 0.2) & (clear_m < 0.3))
    places = walls_near(home.floor, rim[np.hypot(*(rim - home.dock.xy).T) < 1], 0.2)
    fitting = (place for place in places if 0.5 < home.dock.distance_m(place[0]) < 1 and home.fits(place[0], 0.19))
    return min(fitting, key=lambda place: place[1])[0]


def clean(world: str, seed: int, name: str) -> dict[str, Any]:
    home, facts, errors_m = load_world(world, RobotProfile.radius_m), {}, []
    moved = {"start": home.dock, "dock_at": another_dock(home)} if name.startswith("dock") else {}
    options = RunOptions(body=BodyOptions(world, seed, False, **moved), opener=partial(open_body, flaws=FLAWS[name]))
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        with open_robot(options, context, facts) as robot:
            robot.listeners.append(lambda _: errors_m.append(robot.agent.belief.pose.distance_m(robot.body.true_pose)))
            report = carry_out(Order("clean the house"), robot, context.library)
            path = robot.body.true_path()
    return {
        "flaw": name,
        "status": report["status"],
        "coverage": score(home.floor, path, RobotProfile())["coverage"],
        "seconds": report["sim_seconds"],
        "bumps": facts["bumps"],
        "docked": facts["docked"],
        "rooms": len(report["rooms"]),
        "pose error p95, m": float(np.percentile(errors_m, 95)),
        "learned": " ".join(f"{value:g}" for value in report["calibration"].values()),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--world", default="data/homes/home-01.yaml", help="under the shared folder")
    arguments.add_argument("--seed", type=int, default=0)
    args = arguments.parse_args()
    with ProcessPoolExecutor(2) as pool:
        print_table(list(pool.map(partial(clean, str(args.shared / args.world), args.seed), FLAWS)))
