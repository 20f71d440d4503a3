"""The on-board planner: its scores, its time to a preview and its memory, and what practice adds."""

import json
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import judge, parser, print_table, robot_agent

from robot_agent.learning.teaching import TeachOptions, teach
from robot_agent.operations.context import Context
from robot_agent.owner import Owner

FRESH = Path(__file__).with_name("fresh_goals")
PRACTICE_CALLS = 40
PRACTICE_WAYS = {"curriculum": (), "random": ("--random",), "no library": ("--no-library",)}


def speed(folder: Path) -> dict[str, float]:
    """From the goal to its preview, with type-checking and every rehearsal. The first goal loads the model."""
    goals = [json.loads(line)["goal"] for line in (folder / "goals.jsonl").read_text().splitlines()]
    seconds = []
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        for goal in ("dock right now", *goals):
            started = time.perf_counter()
            teach(goal, TeachOptions(situation=folder / "situation-1.json"), context.library, context.settings, Owner())
            seconds.append(time.perf_counter() - started)
    shares = dict(
        zip(("median s", "p95 s", "worst s"), np.percentile(seconds[1:], (50, 95, 100)).tolist(), strict=True)
    )
    return {"first s": seconds[0], **shares, "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def practise(goals: Path, state: Path, seed: int, *options: str) -> int:
    words = ["--situation", goals / "situation-1.json", "--max-calls", PRACTICE_CALLS, "--seed", seed, "--state", state]
    return int(robot_agent("practice", "--yes", *words, *options)["verified"])


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--practice", type=int, metavar="SEEDS", help="measure practice instead")
    args = arguments.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    goals = args.shared / "data/goals"
    with ThreadPoolExecutor(2) as pool, tempfile.TemporaryDirectory() as name:
        if not args.practice:
            print_table([speed(goals)])
            print_table(list(pool.map(lambda folder: judge(args.shared, "goals", folder), (goals, FRESH))))
            sys.exit()
        for way, options in PRACTICE_WAYS.items():
            jobs = [pool.submit(practise, goals, Path(name, f"{way}{k}"), k, *options) for k in range(args.practice)]
            counts = [job.result() for job in jobs]
            print_table(
                [{"goals": way, "calls": PRACTICE_CALLS, "distinct": np.mean(counts), "sd": np.std(counts, ddof=1)}]
            )
        print_table([judge(args.shared, "goals", goals, "--state", Path(name, "curriculum0"))])
