"""Small seeded rooms. Odd seeds were used to tune the vision; even seeds have other floors, rugs and clutter."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from robot_agent.body import BodyOptions, Realism
from robot_agent.budget import Budget
from robot_agent.library.sandbox import Program
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.planner.models import Settings

WIDTH_M, DEPTH_M = 3.6, 2.8
FLOORS = [("terrazzo", "parquet"), ("planks", "tiles")]
RUGS = [("dots", "waves"), ("stripes", "checks")]
CLUTTER = [("rag", "slipper", "waste", "cable"), ("sock", "toy", "pen")]


def room(seed: int, folder: Path, clutter: int = 0, **more: Any) -> Path:
    rng, tuning = np.random.default_rng(seed), seed % 2

    def uniform(*bounds: Any) -> Any:
        return np.round(rng.uniform(*bounds), 2).tolist()

    shade = uniform(0.45, 0.85)
    rug = {"at": uniform((1.6, 1.2), (2.2, 1.6)), "size": uniform((1.2, 0.9), (1.8, 1.3)), "yaw_deg": uniform(-15, 15)}
    spots = rng.permutation([(x, y) for x in (1.1, 2.0, 2.9) for y in (0.65, 1.95)])[:clutter] + rng.uniform(
        -0.2, 0.2, (clutter, 2)
    )
    world = {
        "version": 1,
        "walls": [[[0, 0], [WIDTH_M, 0], [WIDTH_M, DEPTH_M], [0, DEPTH_M], [0, 0]]],
        "dock": [0.255, 1.3, 180],
        "floor": {
            "kind": FLOORS[tuning][seed // 2 % 2],
            "colour": [shade, shade * uniform(0.8, 1), shade * uniform(0.6, 0.9)],
        },
        "light": uniform(0.7, 1.1),
        "carpets": [rug | {"pattern": RUGS[tuning][seed // 4 % 2], "colour": uniform(0.25, 0.75, 3)}],
        "furniture": [{"at": [0.5, 2.55], "size": [0.9, 0.4]}, {"at": [3.35, 0.2], "size": [0.4, 0.3]}],
        "clutter": [
            {
                "kind": CLUTTER[tuning][(seed + k) % len(CLUTTER[tuning])],
                "at": at.round(2).tolist(),
                "yaw_deg": uniform(0, 360),
            }
            for k, at in enumerate(spots)
        ],
    }
    path = folder / "world.yaml"
    path.write_text(yaml.safe_dump(world | more))
    return path


def run(
    goal: str,
    world: Path,
    seed: int,
    camera: bool,
    minutes: float = 60,
    program: Program | None = None,
    realism: Realism = "ideal",
    **options: Any,
) -> dict[str, Any]:
    """In this process, with the state and the results beside the world file."""
    with Context(world.parent, Settings(budget=Budget(minutes=minutes))) as context:
        body = BodyOptions(str(world), seed, camera, realism=realism)
        return run_goal(goal, RunOptions(world.parent / "out", body, **options), context, program)
