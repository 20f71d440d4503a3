"""A home at the level of rooms, for runs of weeks. An agent gets only `plan` and what `clean` returns.

Its laws are not the belief's: dirt arrives in uneven lumps by day, more at weekends, and piles up in a straight line.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from robot_agent.body import Power
from robot_agent.geometry import Array, Point
from robot_agent_sim.dirt import PICKUP

NAMES = "kitchen lounge hall study nursery bedroom bathroom pantry porch landing gym den attic".split()  # noqa: SIM905
HOUR_S = 3600
SPILLS_A_DAY = 0.15
PERCENT_PER_MIN = {"quiet": 0.55, "normal": 0.75, "max": 1.2}
CHANCE_SHUT = 0.01  # any door, for no reason
CHANCE_TRAPPED = 0.85
GUARDED_M = 0.45
# How fast each room soils against the fastest, by its rank from 0 to 1.
DIRT: dict[str, Callable[[Array], Array]] = {
    "busy rooms": lambda rank: np.where(rank < 0.2, 1 - rank, 0.15 * 5**-rank),
    "graded": lambda rank: 30**-rank,
    "mild": lambda rank: 3**-rank,
}


@dataclass
class _Room:
    area_m2: float
    floor: int  # hard, carpet or deep carpet
    dirt_per_day: float
    pace_m2_min: float
    dirt: float
    shut_hours: range = range(0)
    trap: Point | None = None


class Cleaned(NamedTuple):
    """How one clean went."""

    trouble: str  # shut, stuck, dirty, budget or none
    minutes: float
    battery_percent: float
    share: float = 0.0
    found: float | None = None
    left_share: float | None = None
    stuck_at: Point | None = None


class RoomWorld:
    """A home with rooms and dirt, and no geometry."""

    def __init__(self, seed: int, rooms: int, dirt: str, start_s: float, quirky: bool = False) -> None:
        rng, self._luck, self._weather = (np.random.default_rng([seed, k]) for k in range(3))
        rates = 0.2 * rng.permutation(DIRT[dirt](np.linspace(0, 1, rooms)))
        self._rooms = {
            name: _Room(round(rng.uniform(6, 24)), int(rng.random() < 0.4), rate, rng.uniform(2.4, 3.8), 2 * rate)
            for name, rate in zip(NAMES, rates.tolist(), strict=False)
        }
        self.now_s, self._hours, self._dirt_hours = start_s, 0, 0.0
        self._next_hour_s = start_s
        self.quirks: dict[str, str] = {}  # ground truth, for scoring
        if quirky:
            door, trap, rug = (str(name) for name in rng.choice(list(self._rooms), 3, replace=False))
            shuts = int(rng.integers(9, 16))
            self._rooms[door].shut_hours = range(shuts, shuts + 4)
            self._rooms[trap].trap = (rng.uniform(0, 10), rng.uniform(0, 10))
            self._rooms[rug].floor = 2
            self.quirks = {"doors": door, "traps": trap, "power": rug}

    def plan(self) -> dict[str, tuple[float, bool]]:
        """What mapping would tell: each room's area, and whether it has carpet."""
        return {name: (room.area_m2, room.floor > 0) for name, room in self._rooms.items()}

    def mean_dirt(self) -> float:
        """Ground truth, over the whole floor and all the time so far."""
        return self._dirt_hours / self._hours / sum(room.area_m2 for room in self._rooms.values())

    def pass_time(self, until_s: float) -> None:
        self.now_s = max(self.now_s, until_s)
        while self._next_hour_s <= self.now_s:
            clock, rooms = datetime.fromtimestamp(self._next_hour_s), list(self._rooms.values())
            busy = (7 <= clock.hour < 23) / 16 * (1.25 if clock.weekday() >= 5 else 0.9)
            for room, lump in zip(rooms, self._weather.gamma(0.5, 2, len(rooms)).tolist(), strict=True):
                spill = 0.25 * (self._weather.random() < SPILLS_A_DAY / 24 * room.dirt_per_day / 0.2)
                room.dirt = min(room.dirt + busy * lump * room.dirt_per_day + spill, 1.0)
                self._dirt_hours += room.dirt * room.area_m2
            self._hours, self._next_hour_s = self._hours + 1, self._next_hour_s + HOUR_S

    def glance(self, name: str) -> float:
        """One reading from the dirt sensor."""
        return float(np.clip(self._rooms[name].dirt * self._luck.normal(1, 0.15) + self._luck.normal(0, 0.01), 0, 1))

    def clean(self, name: str, power: Power, guards: list[Point], max_minutes: float = math.inf) -> Cleaned:
        room, luck = self._rooms[name], self._luck
        needed = 0.5 + room.area_m2 / room.pace_m2_min * luck.normal(1, 0.05)
        if datetime.fromtimestamp(self.now_s).hour in room.shut_hours or luck.random() < CHANCE_SHUT:
            return self._took(Cleaned("shut", 0.7, 0.3))
        open_trap = room.trap and all(math.dist(room.trap, guard) > GUARDED_M for guard in guards)
        if room.trap and open_trap and luck.random() < CHANCE_TRAPPED:
            x, y = luck.normal(room.trap, 0.08).tolist()
            return self._took(Cleaned("stuck", needed / 2, needed / 3, stuck_at=(x, y)))
        minutes, found = min(needed, max_minutes), self.glance(name)
        share, left = max(minutes - 0.5, 0) / (needed - 0.5), 1 - PICKUP[power][room.floor]
        room.dirt *= 1 - share * (1 - left)
        trouble = "budget" if share < 1 else "dirty" if left > 0.62 and power != "quiet" else ""
        return self._took(Cleaned(trouble, minutes, minutes * PERCENT_PER_MIN[power], share, found, left))

    def _took(self, cleaned: Cleaned) -> Cleaned:
        self.pass_time(self.now_s + 60 * cleaned.minutes)
        return cleaned
