"""What past steps took and how often they worked, as estimates for the next ones."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from robot_agent.library.library import Library

if TYPE_CHECKING:
    from robot_agent.belief.saved import Known

REMEMBERED_STEPS = 2000
TRAVEL_MIN = 0.5
PACE_M2_PER_MIN = 3.0
EDGE_PACE_M_PER_MIN = 10.0
SPOT_MIN = 1.5
Tool = tuple[str, str]  # an action and its target


@dataclass(frozen=True)
class Experience:
    minutes: Mapping[Tool, float] = field(default_factory=dict)
    success: Mapping[Tool, float] = field(default_factory=dict)

    def minutes_for(self, tool: Tool, area_m2: float) -> float:
        """For one pass, with the drive there."""
        work = {
            "clean": area_m2 / PACE_M2_PER_MIN,
            "edges": 5 * math.sqrt(area_m2) / EDGE_PACE_M_PER_MIN,
            "spot": SPOT_MIN,
        }
        return self.minutes.get(tool, TRAVEL_MIN + work.get(tool[0], 0.0))


def recall(library: Library, known: "Known", goal: str | None = None) -> Experience:
    """With a goal, each past step counts by exp(cosine - 1) of its own goal to this one."""
    rows = library.database.read("SELECT room, action, goal, ok, minutes FROM steps WHERE map_id = ?", known.map_id)
    weights = dict.fromkeys((row[2] for row in rows), 1.0)
    if goal and rows:
        vectors = library.embed([goal, *weights])
        weights = {text: math.exp(cosine - 1) for text, cosine in zip(weights, vectors[1:] @ vectors[0], strict=True)}
    names = {room.number: room.name for room in known.rooms.all}
    sums: defaultdict[Tool, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    for room, action, past_goal, ok, minutes in rows:
        total = sums[action, names.get(room, "")]
        weight = weights[past_goal]
        total[:] = total[0] + weight, total[1] + weight * ok, total[2] + weight * ok * minutes
    return Experience(
        {tool: minutes / worked for tool, (_, worked, minutes) in sums.items() if worked},
        # One success is assumed, so that a door found shut once is tried again.
        {tool: (worked + 1) / (tried + 1) for tool, (tried, worked, _) in sums.items()},
    )


def remember(library: Library, known: "Known", goal: str, steps: list[tuple[Tool, bool, float]]) -> None:
    """`steps` holds each tool used, whether it worked, and its minutes for one pass."""
    numbers = {room.name: room.number for room in known.rooms.all}
    rows = [(known.map_id, numbers[room], action, goal, *rest) for (action, room), *rest in steps if room in numbers]
    with library.database.writing() as db:
        db.executemany("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
        db.execute("DELETE FROM steps WHERE id <= (SELECT max(id) FROM steps) - ?", (REMEMBERED_STEPS,))
