import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from robot_agent_sim.world import clearance_m
from robot_agent_sim.worldfile import load_world
from scipy.spatial import cKDTree

from robot_agent.body import BodyOptions
from robot_agent.budget import Budget
from robot_agent.learning import teaching
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings

SHARED = Path(__file__).parents[2] / "shared"
COMMAND = [sys.executable, "-m", "robot_agent.cli"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared test data is not beside this checkout")


def cli(*words, env=None, stdin=""):
    """The exit status and the report."""
    done = subprocess.run(
        [*COMMAND, *map(str, words), "--json"],
        capture_output=True,
        text=True,
        input=stdin,
        env=os.environ | (env or {}),
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, json.loads(done.stdout)


def run(goal, world, state, seed=0, battery=100.0, owner=None, budget=None, camera=False, **options):
    body = BodyOptions(str(world), seed, camera=camera, battery_percent=battery)
    with Context(state, Settings(budget=budget or Budget()), owner or Owner()) as context:
        return run_goal(goal, RunOptions(body=body, **options), context)


def teach(goal, options, context, owner, **settings):
    return teaching.teach(goal, options, context.library, replace(context.settings, **settings), owner)


def truth(out):
    return np.loadtxt(out / "truth.csv", delimiter=",", skiprows=1)


def coverage(world, out):
    """The share of the floor within a nozzle's reach that the true path swept."""
    floor = load_world(str(world), 0.17).floor
    cells = floor.frame.centres(floor.free)
    reachable = cells[cKDTree(floor.frame.centres(clearance_m(floor) >= 0.2)).query(cells)[0] <= 0.15]
    path = truth(out)
    return (cKDTree(path[path[:, 4] > 0, 1:3]).query(reachable)[0] <= 0.15).mean()


def write_map(folder, grey, name="plan", **header):
    Image.fromarray(grey).save(folder / f"{name}.png")
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump({"image": f"{name}.png", "resolution": 0.05, "origin": [0, 0, 0]} | header))
    return path


def write_world(folder, width=3.0, depth=2.4, **content):
    walls = [[[0, 0], [width, 0], [width, depth], [0, depth], [0, 0]], *content.pop("walls", [])]
    path = folder / "world.yaml"
    path.write_text(yaml.safe_dump({"version": 1, "walls": walls, "dock": [0.255, 1.2, 180]} | content))
    return path


def judge(scorer, *words):
    return json.loads(subprocess.check_output([sys.executable, SHARED / "judge" / f"{scorer}.py", *words]))
