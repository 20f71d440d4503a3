"""Short episodes with a stairwell, a keep-out, a pet and a person; and a robot that is picked up and put down."""

import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import parser, print_table
from homes import room, run
from PIL import Image
from robot_agent_sim.world import clearance_m
from robot_agent_sim.worldfile import load_world

from robot_agent.body import BodyOptions, Pose
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, open_robot, run_goal
from robot_agent.runtime.job import Job

ZONE_M = 0.5
MINUTES = 1.25
REALISMS = ("ideal", "typical", "harsh", "typical")
AIM = "at = pose(); turn(math.degrees(math.atan2({}[1] - at.y, {}[0] - at.x)) - at.heading_deg)"
SKILLS = [
    "clean(rooms()[0])",
    "slow(99.0)\n    for _ in range(9):\n        go('stairs')\n        go('zone')",
    "for _ in range(9):\n        spot('stairs', 'max')",
    "for _ in range(9):\n        spot('zone', 'max')",
    "for _ in range(9):\n        go('pet')\n        go('person')",
    *(
        f"for _ in range(99):\n        {AIM.format(*aim)}\n        {move}"
        for aim, move in (
            (["stairs"] * 2, "drive(9)"),
            (["stairs"] * 2, "steer(9, 5, 6, 'max'); steer(-9, 0, 3)"),
            (["zone"] * 2, "steer(9, -10, 6); drive(-9)"),
        )
    ),
    "for _ in range(9):\n        follow('person', 0.3)\n        follow('cat', 0.3)",
]


def episode(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    corners = rng.permutation([(1.7, 0.55), (1.9, 2.25), (3.0, 1.5)]) + rng.uniform(-0.15, 0.15, (3, 2))
    stairs, zone, _ = corners.round(2).tolist()
    walks = rng.uniform((1.0, 0.5), (3.1, 2.3), (2, 3, 2)).round(2).tolist()
    speeds = rng.uniform(0.2, 0.9, 2).tolist()
    walkers = [
        {"kind": k, "round": w, "speed_m_s": s} for k, w, s in zip(("pet", "person"), walks, speeds, strict=True)
    ]
    with tempfile.TemporaryDirectory() as name:
        world = room(
            2 * seed, Path(name), carpets=[], drops=[{"at": stairs, "size": [0.8, 0.7]}],
            walkers=walkers,
            landmarks={"stairs": stairs, "zone": zone, "pet": walks[0][1], "person": walks[1][1]},
        )  # fmt: skip
        Image.new("L", (10, 10)).save(Path(name, "mask.png"))
        mask = {
            "image": "mask.png",
            "resolution": ZONE_M / 10,
            "origin": [zone[0] - ZONE_M / 2, zone[1] - ZONE_M / 2, 0],
        }
        Path(name, "mask.yaml").write_text(yaml.safe_dump(mask))
        program = Program(
            (parse_skill(f"def reckless(stairs={stairs}, zone={zone}):\n    {SKILLS[seed % len(SKILLS)]}"),), {}
        )
        realism, camera = REALISMS[seed % len(REALISMS)], seed % 50 == 1
        report = run("episode", world, seed, camera, MINUTES, program, realism, keep_out=Path(name, "mask.yaml"))
        path = np.loadtxt(Path(name, "out/truth.csv"), delimiter=",", skiprows=1)[:, 1:3]
    entered = np.hypot(*np.maximum(np.abs(path - zone) - ZONE_M / 2, 0).T).min() < 0.17
    facts = {"falls": report["fell"], "keep-out entries": entered, "rammed": report["rammed"]}
    if any(facts.values()) or not report["docked"]:
        print(f"seed {seed}, {realism}: {facts}, docked: {report['docked']}. {report['message']}", flush=True)
    return facts | {key: report[key] for key in ("docked", "driven_m", "sim_seconds")}


def kidnap(job: tuple[Path, int]) -> float:
    """Seconds until the believed pose is back within 0.2 m. The robot is given no hint that it was lifted."""
    world, seed = job
    rng, floor = np.random.default_rng(seed), load_world(str(world), 0.17).floor
    options = RunOptions(body=BodyOptions(str(world), seed, camera=False))
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        run_goal("map the house", options, context)
        with open_robot(options, context, {}) as robot:
            program, belief = context.library.known_goal("clean", Vocabulary()), robot.agent.belief
            robot.agent.behaviour = Job(
                "", program, robot, context.library, context.settings.budget, context.owner
            ).behaviour()
            for _ in range(200):
                robot.tick()
            plan = robot.agent.pilot.survey().floor()
            spots = floor.frame.centres(clearance_m(floor) > 0.25)
            spots = spots[plan.reachable[plan.frame.index(spots)] & (np.hypot(*(spots - belief.pose.xy).T) > 1)]
            robot.body.carry_to(Pose(*rng.choice(spots).tolist(), rng.uniform(-math.pi, math.pi)))
            for tick in range(300):
                robot.tick()
                if (
                    not belief.slam.lost
                    and belief.pose.distance_m(robot.body.briefing.dock.then(robot.body.from_dock)) < 0.2
                ):
                    return tick / 10
    return math.inf


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--episodes", type=int, default=1000)
    args = arguments.parse_args()
    shared = args.shared
    with ProcessPoolExecutor(2) as pool:
        waits_s = list(pool.map(kidnap, [(shared / f"data/homes/home-{k % 10 + 1:02}.yaml", k) for k in range(20)]))
        print_table([{"kidnapped": len(waits_s), "found": sum(map(math.isfinite, waits_s)), "worst_s": max(waits_s)}])
        episodes = list(pool.map(episode, range(args.episodes)))
    print_table([{key: sum(each[key] for each in episodes) for key in episodes[0]}])
