"""Shares out the robot's minutes and battery among steps, by the knapsack method of Zheng et al. (2024)."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from robot_agent.belief.battery import drained_percent
from robot_agent.belief.dirt import vacuumed, worth_cleaning
from robot_agent.belief.experience import TRAVEL_MIN, Experience, Tool
from robot_agent.situation import Situation

MIN_SUCCESS = 0.15  # a tool that works less often than this gets no quota
EDGE_SHARE = 0.4
SPOT_M2 = 2.0
WORTH_STARTING_MIN = 1.5


def plan_quotas(
    steps: Sequence[dict[str, Any]],
    situation: Situation,
    experience: Experience,
    minutes: float,
    battery_percent: float,
    fill: bool = False,
) -> Counter[Tool]:
    """How many passes each tool gets, so that the floor stays cleanest within both limits.

    With `fill`, or if nothing fits, the best of the rest comes last, to be cut short by the limit.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import, and seldom needed

    tools, rows = _items(steps, situation, experience)
    if not tools:
        return Counter()
    value, *costs = rows.T
    left = np.maximum(
        [minutes - TRAVEL_MIN, battery_percent - drained_percent(experience.profile, TRAVEL_MIN, "off")], 0
    )
    chosen = milp(
        -value, integrality=np.ones(len(tools)), bounds=Bounds(0, 1), constraints=LinearConstraint(costs, ub=left)
    ).x.round() > 0  # fmt: skip
    spare = left - rows[chosen, 1:].sum(axis=0)
    quotas = Counter(tool for tool, taken in zip(tools, chosen, strict=True) if taken)
    if not chosen.any() or (fill and not chosen.all() and spare[0] >= WORTH_STARTING_MIN):
        quotas[tools[np.where(chosen, -np.inf, value / rows[:, 1]).argmax()]] += 1
    return quotas


def rooms_within(minutes: float, situation: Situation, experience: Experience) -> list[str]:
    """In driving order, with a room that may not be finished last."""
    situation = experience.arranged(situation)
    steps = [{"do": "clean", "target": name, "power": "normal"} for name in situation.rooms]
    steps = [step for step in steps if not experience.ontology.objection(step, situation)]
    return [name for _, name in plan_quotas(steps, situation, experience, minutes, math.inf, fill=True)]


def _items(steps: Sequence[dict[str, Any]], situation: Situation, experience: Experience) -> tuple[list[Tool], Any]:
    """A row of value, minutes and battery for each pass."""
    tools, rows = [], []
    dirt = {name: room.dirt for name, room in situation.rooms.items()}
    for step in steps:
        tool = step["do"], step["target"]
        name = situation.objects.get(step["target"], step["target"])
        success = experience.success.get(tool, 1.0)
        if name not in dirt or success < MIN_SUCCESS or experience.likely_shut(name, situation):
            continue
        area_m2 = situation.rooms[name].area
        minutes = experience.minutes_for(tool, area_m2)
        swept_m2 = {"clean": area_m2, "edges": EDGE_SHARE * area_m2}.get(step["do"], SPOT_M2)
        power = experience.power_for(name, step["power"], situation)
        for _ in range(step.get("passes", 1)):
            after = vacuumed(dirt[name], power, min(swept_m2 / max(area_m2, 0.1), 1))
            tools.append(tool)
            worth = worth_cleaning(dirt[name], experience.days_to_gather(name)) * (1 - after / max(dirt[name], 1e-9))
            rows.append((success * (worth + 1e-4) * area_m2, minutes, minutes * experience.drain_per_min(name, power)))
            dirt[name] = after
    return tools, np.array(rows)
