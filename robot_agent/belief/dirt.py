"""How dirty each room is: a level from 0 to 1 that grows with time and falls with cleaning."""

import math
from dataclasses import dataclass, replace

from robot_agent.body import Power
from robot_agent.situation import NEVER_CLEANED_DAYS

DAY_S = 86_400.0
GATHER_DAYS = 7.0  # a clean floor is two thirds dirty after this long
WAIT_DAYS = 1.0  # until the next chance to clean
UNKNOWN_VARIANCE = 0.09
READING_VARIANCE_M = 0.05  # of the mean over one metre of readings
SPILL_SHARE = 0.4
LEFT_BY_PASS: dict[Power, float] = {"off": 1.0, "quiet": 0.35, "normal": 0.15, "max": 0.05}


def gathered(level: float, days: float, gather_days: float = GATHER_DAYS) -> float:
    """The transition model for a floor left alone."""
    return 1 - (1 - level) * math.exp(-max(days, 0) / gather_days)


def worth_cleaning(level: float, gather_days: float) -> float:
    """The dirt-days that a clean saves now rather than later (a Whittle index), for each square metre.

    A floor that soils fast is soon as dirty as before, so at one level of dirt the slower floor is worth more.
    """
    level = gathered(level, WAIT_DAYS / 2, gather_days)
    return gather_days * (level + (1 - level) * math.log(max(1 - level, 1e-9)))


def vacuumed(level: float, power: Power, share: float = 1.0) -> float:
    """The transition model for one pass over a share of the floor."""
    return level * (1 - share * (1 - LEFT_BY_PASS[power]))


@dataclass(frozen=True)
class RoomDirt:
    """Times are seconds since 1970."""

    level: float = 0.5
    variance: float = UNKNOWN_VARIANCE
    updated_s: float | None = None
    cleaned_s: float | None = None
    carpet_m: float = 0.0  # driven on each kind of floor
    hard_m: float = 0.0
    gather_days: float = GATHER_DAYS  # learned from episodes

    def at(self, now_s: float) -> "RoomDirt":
        days = 0.0 if self.updated_s is None else max(now_s - self.updated_s, 0) / DAY_S
        variance = UNKNOWN_VARIANCE * gathered(self.variance / UNKNOWN_VARIANCE, days)
        return replace(self, level=gathered(self.level, days, self.gather_days), variance=variance, updated_s=now_s)

    def sensed(self, reading: float, over_m: float, on_carpet: bool) -> "RoomDirt":
        """The sensor model, for the mean reading over a stretch of floor."""
        gain = self.variance / (self.variance + READING_VARIANCE_M / over_m)
        return replace(
            self,
            level=self.level + gain * (reading - self.level),
            variance=(1 - gain) * self.variance,
            carpet_m=self.carpet_m + over_m * on_carpet,
            hard_m=self.hard_m + over_m * (not on_carpet),
        )

    def spilled(self) -> "RoomDirt":
        """The sensor model for a spill that the camera has seen."""
        return replace(self, level=self.level + SPILL_SHARE * (1 - self.level))

    def cleaned(self, power: Power, share: float, now_s: float, found: float | None = None) -> "RoomDirt":
        level = vacuumed(self.at(now_s).level if found is None else found, power, share)
        cleaned_s = now_s if share > 0.5 else self.cleaned_s
        return replace(self.at(now_s), level=level, variance=UNKNOWN_VARIANCE / 10, cleaned_s=cleaned_s)

    def days_since_clean(self, now_s: float) -> float:
        return NEVER_CLEANED_DAYS if self.cleaned_s is None else max(now_s - self.cleaned_s, 0) / DAY_S
