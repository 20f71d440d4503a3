"""How often the detector names the simulator's people, cats and dogs rightly, and how often it sees one in no one."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from common import print_table
from robot_agent_sim.movers import Walker
from robot_agent_sim.physics import Physics, floor_slabs
from robot_agent_sim.scenery import CAMERA, Scenery
from robot_agent_sim.world import clearance_m
from robot_agent_sim.worldfile import load_world

from robot_agent.geometry import Array, Pose
from robot_agent.perception.vision import Vision

WORLDS = ("family", "flat", "studio")
KINDS = ("person", "cat", "dog")
RANGES_M = (0.6, 0.8, 1.3, 1.9, 2.5, 3.0)  # from the lens
SIDES = ("front", "side", "back")


def frames(kind: str | None, near_m: float, far_m: float, count: int, seed: int) -> Iterator[tuple[Array, str]]:
    """Frames from all over the homes with one figure in clear view, or with nobody, and the side that it shows."""
    for k, name in enumerate(WORLDS):
        rng = np.random.default_rng([seed, k, round(100 * near_m)])
        world = load_world(name, 0.17)
        physics = Physics(world, False)
        scenery = Scenery(physics.call, world, floor_slabs(world), rng)
        physics.carry_robot(Pose(-50, -50))
        walker = Walker(kind, np.zeros((1, 2)), 0) if kind else None
        if walker:
            scenery.add(walker)
        clear_m = clearance_m(world.floor)
        places = world.floor.frame.centres(clear_m > 0.3)
        for _ in range(k, count, len(WORLDS)):
            while True:
                eye, spot = places[rng.integers(len(places), size=2)]
                line = world.floor.frame.index(np.linspace(eye, spot, 60))
                if near_m <= math.dist(eye, spot) < far_m and clear_m[line].min() > 0.15:
                    break
            bearing, turned = math.atan2(*(spot - eye)[::-1]), rng.uniform(-math.pi, math.pi)
            if walker:
                walker.pose = Pose(*spot, bearing + math.pi + turned)
                walker.walked_m = rng.uniform(0, 10) * (rng.random() < 0.6)
            pose = Pose(*eye, bearing + rng.uniform(-0.6, 0.6)).then(Pose(-CAMERA.x_m))
            yield scenery.photograph(pose, CAMERA), SIDES[round(abs(turned) / (math.pi / 2))]
        physics.close()


def names(vision: Vision, frame: Array) -> set[str]:
    return {found.label for found in vision.detect(frame, np.empty((0, 2))) if found.believed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=30, help="for each kind and range; five times as many are empty")
    parser.add_argument("--seed", type=int, default=1000, help="the looks were tuned on seeds below 100")
    options, vision = parser.parse_args(), Vision(CAMERA)
    by_range, by_side = [], []
    for kind in KINDS:
        sides: dict[str, list[bool]] = {side: [] for side in SIDES}
        for near_m, far_m in pairwise(RANGES_M):
            said = Counter[str]()
            for frame, side in frames(kind, near_m, far_m, options.frames, options.seed):
                said.update(found := names(vision, frame))
                sides[side].append(kind in found)
            recall = f"{said.pop(kind, 0)}/{options.frames}"
            by_range.append({"kind": kind, "range m": f"{near_m}-{far_m}", "named": recall, "wrong": str(dict(said))})
        by_side.append({"kind": kind} | {side: f"{sum(hits)}/{len(hits)}" for side, hits in sides.items()})
    print_table(by_range)
    print_table(by_side)
    empty = frames(None, 0.3, 5, 5 * options.frames, options.seed)
    false = Counter(name for frame, _ in empty for name in names(vision, frame))
    print(f"Living names in {5 * options.frames} frames with nobody in them: {dict(false) or 'none'}")


if __name__ == "__main__":
    main()
