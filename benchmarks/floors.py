"""Whether the robot knows its home after furniture is added round the dock, and knows another home from it."""

import math
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import yaml
from common import parser, print_table
from robot_agent_sim.world import clearance_m
from robot_agent_sim.worldfile import load_world

from robot_agent.body import BodyOptions, Briefing
from robot_agent.geometry import Pose
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal

TRIES = 5


def cluttered(home: Path, rng: np.random.Generator, folder: Path) -> Path:
    """Two to four boxes, 0.8 to 1.3 m from the dock."""
    world, boxes = load_world(str(home), 0.17), []
    count = rng.integers(2, 5)
    while len(boxes) < count:
        bearing, range_m = rng.uniform(0.5 * math.pi, 1.5 * math.pi), rng.uniform(0.8, 1.3)
        at = world.dock.then(Pose(range_m * math.cos(bearing), range_m * math.sin(bearing))).xy
        if clearance_m(world.floor)[world.floor.frame.cell(at)] > 0:
            boxes.append({"at": list(map(float, at)), "size": rng.uniform(0.4, 0.8, 2).tolist()})
    dock = [float(world.dock.x), float(world.dock.y), math.degrees(world.dock.yaw)]
    content = {"version": 1, "map": str(home.resolve()), "dock": dock, "furniture": boxes}
    (folder / "world.yaml").write_text(yaml.safe_dump(content))
    return folder / "world.yaml"


def outcome(goal: str, world: Path, state: Path) -> str:
    with Context(state) as context:
        context.library.database.set_setting("ontology", '{"prerequisites": [{"place": "everywhere", "battery": 1}]}')
        report = run_goal(goal, RunOptions(body=BodyOptions(str(world), camera=False)), context)
    known = "known after a look" if report["sim_seconds"] > 2 else "known at once"
    return "asked" if report["status"] == "unclear" else known if report["on_saved_map"] else "new floor"


def trials(job: tuple[int, list[Path]]) -> list[tuple[str, str]]:
    from robot_agent_sim.body import SimBody

    # A real robot is told nothing of where its dock is.
    SimBody.briefing = property(lambda _: Briefing(), lambda *_: None)
    (k, homes), results = job, []
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(k)
        outcome("map the house", homes[k], folder / "mapped")
        for n in range(TRIES):
            worlds = {"same, with boxes": cluttered(homes[k], rng, folder), "another": homes[(k + n + 1) % len(homes)]}
            for kind, world in worlds.items():
                state = shutil.copytree(folder / "mapped", folder / f"{kind}{n}")
                results.append((kind, outcome("slow_down", world, state)))
    return results


if __name__ == "__main__":
    homes = sorted(parser(__doc__).parse_args().shared.glob("data/homes/*.yaml"))
    with ProcessPoolExecutor(2) as pool:
        counts = Counter(row for rows in pool.map(trials, [(k, homes) for k in range(len(homes))]) for row in rows)
    print_table([{"home": kind, "outcome": result, "runs": count} for (kind, result), count in sorted(counts.items())])
