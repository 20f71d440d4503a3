"""Learning on against off, in the room-level world: dirt over a month, quirks, attribution, replay and memory."""

import math
import random
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

import numpy as np
from common import print_table
from household import MAP, START_S, Household
from planted import FAULTS, plant, regressions
from robot_agent_sim.roomworld import DIRT, RoomWorld

from robot_agent.belief.dirt import DAY_S
from robot_agent.belief.experience import TRAVEL_MIN, Experience
from robot_agent.learning import episodes, memory
from robot_agent.learning.rules import load_rules
from robot_agent.operations.context import Context

SEEDS = range(100, 120)  # development used seeds below 100
DAYS, MINUTES = 30, 20
AGENTS = ("rotation", "rotation on credit", "reflex", "model-based", "goal-based", "ours")
REFLEX_DIRT = 0.15
QUIRK_EPISODES = 60


def month(agent: str, kind: str, seed: int, context: Context) -> float:
    """All stop when the day's minutes are up, but for the one that finishes its room and repays the time next day."""
    world = RoomWorld(seed, 9 + seed % 5, kind, START_S)
    home, rng = Household(world, context, learning=agent == "ours"), random.Random(seed)
    turns, credit = deque(world.plan()), 0.0
    for day in range(DAYS):
        if agent in ("goal-based", "ours"):
            home.run(f"keep the house clean on {MINUTES} minutes a day", day, 10)
            continue
        world.pass_time(START_S + day * DAY_S + 10 * 3600)
        credit = MINUTES - TRAVEL_MIN + (credit if agent == "rotation on credit" else 0)
        while credit > TRAVEL_MIN:
            rooms = home.situation().rooms
            if agent == "reflex":
                name = rng.choice(list(rooms))
                if world.glance(name) < REFLEX_DIRT:
                    credit -= TRAVEL_MIN
                    continue
            else:
                name = max(rooms, key=lambda room: rooms[room].dirt) if agent == "model-based" else turns[0]
            step = home.clean(name, "normal", Experience(), math.inf if agent == "rotation on credit" else credit)
            # A room that is more than half done has had its turn.
            turns.rotate(
                -(
                    step.cause != "budget"
                    or rooms[name].days_since_clean > home.situation().rooms[name].days_since_clean
                )
            )
            credit -= step.minutes
    world.pass_time(START_S + DAYS * DAY_S)
    return world.mean_dirt()


def quirky(learning: bool, seed: int, context: Context) -> dict[str, int]:
    world, rng = RoomWorld(seed, 6, "mild", START_S, quirky=True), random.Random(seed)
    home = Household(world, context, learning)
    runs = [home.run("clean for 30 minutes", day, rng.uniform(8, 20)) for day in range(QUIRK_EPISODES)]
    failed = [sum(step.failed for step in episode.steps) for episode in runs]
    named = {(rule.topic, rule.room) for rule in load_rules(context.library.database, MAP) if rule.topic != "dirt"}
    true = set(world.quirks.items())
    return {
        "first 10": sum(failed[:10]),
        "last 10": sum(failed[-10:]),
        "named": len(named & true),
        "invented": len(named - true),
    }


def all_regressions(seed: int, context: Context) -> list[tuple[str, bool]]:
    return list(regressions(seed, context))


def full_store(context: Context) -> dict[str, float]:
    """Every episode leaves a memory of its own, which is the worst case. Their vectors are random."""
    database, rng = context.library.database, np.random.default_rng(0)
    home = Household(RoomWorld(0, 12, "mild", START_S), context, learning=False)
    samples = [home.run("clean the house", day, 9) for day in range(20)]
    memory.remember(database, "success", "first", time.time())
    memory.recollect(database, "first", time.time())
    with database.writing() as db:
        for k in range(10_000):
            episodes.add(database, samples[k % 20])
            row = time.time(), rng.integers(-11, 12, 384, np.int8).tobytes(), *[f"{samples[0].summary} {k}"] * 2
            db.execute(
                "INSERT INTO memories SELECT NULL, 'failure', 0.6, 1, ?, model, ?, ?, ? FROM memories LIMIT 1", row
            )
    times_ms = []
    for k in range(30):
        started = time.perf_counter()
        memory.recollect(database, f"clean room {k} quietly", time.time())
        times_ms.append(1000 * (time.perf_counter() - started))
    return {"recall, median ms": median(times_ms), "worst": max(times_ms), "MB": database.path.stat().st_size / 1e6}


def in_a_new_folder(work: Callable[..., Any], *arguments: object) -> Any:
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        return work(*arguments, context)


def spread_of(values: list[float], digits: int = 1) -> str:
    return f"{mean(values):.{digits}f} ± {stdev(values):.{digits}f}"


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:

        def over_seeds(work: Callable[..., Any], *arguments: object, seeds: range = SEEDS) -> list[Any]:
            return list(pool.map(partial(in_a_new_folder, work, *arguments), seeds))

        for kind in DIRT:
            dirt = {agent: np.array(over_seeds(month, agent, kind)) for agent in AGENTS}
            less = {agent: (100 * (1 - dirt[agent] / dirt["rotation"])).tolist() for agent in AGENTS}
            print_table([{kind: a, "dirt": dirt[a].mean(), "% less": spread_of(less[a])} for a in AGENTS])
        for learning in (False, True):
            homes = over_seeds(quirky, learning)
            quarter = sum(4 * home["last 10"] <= home["first 10"] for home in homes)
            means = {key: spread_of([home[key] for home in homes], 2) for key in homes[0]}
            print_table([{"learning": learning, **means, "homes at a quarter or less": quarter}])
        blames = {fault: over_seeds(plant, fault, seeds=SEEDS[:5]) for fault in FAULTS}
        print_table(
            [
                {"fault": f, "right": sum(b == FAULTS[f] for b, _ in rows), "changed": sum(c for _, c in rows)}
                for f, rows in blames.items()
            ]
        )
        stopped = [row for rows in over_seeds(all_regressions, seeds=SEEDS[:10]) for row in rows]
        print_table([{"regressions": len(stopped), "let through": [why for why, caught in stopped if not caught]}])
    print_table([in_a_new_folder(full_store)])
