"""How a cheap real robot differs from the ideal one. This is ground truth: the agent is told none of it."""

import math
from dataclasses import dataclass

import numpy as np

from robot_agent.body import Realism
from robot_agent.errors import InputError


@dataclass(frozen=True)
class Flaws:
    """The default has none."""

    reading_delay_s: float = 0.0  # in whole ticks
    command_delay_s: float = 0.0
    dead_band_m_s: float = 0.0  # a wheel that is told to go slower stands still
    sweep_s: float = 0.0  # that a scan takes. If negative, its newest beam comes first
    lidar_yaw_rad: float = 0.0  # off what the profile says
    wheel_error: float = 0.0  # a share of the distance, on top of the encoders' usual error
    skids_per_min: float = 0.0
    # These are added to the home.
    thresholds_per_m2: float = 0.0
    black_per_m2: float = 0.0
    mirrors: int = 0
    glass: int = 0


TYPICAL = Flaws(0.1, 0.05, 0.04, 0.1, math.radians(1.5), 0.02, 1.0, 0.03, 0.03)


def draw_flaws(realism: Realism, seed: int) -> Flaws:
    if realism in ("ideal", "typical"):
        return TYPICAL if realism == "typical" else Flaws()
    if realism != "harsh":
        raise InputError(f"There is no realism {realism!r}. Choose ideal, typical or harsh.")
    rng = np.random.default_rng([seed, 2])
    reading_s = float(rng.choice([0.1, 0.2]))
    return Flaws(
        reading_delay_s=reading_s,
        command_delay_s=round(rng.uniform(0.15, 0.3) - reading_s if reading_s < 0.2 else rng.uniform(0, 0.1), 2),
        dead_band_m_s=rng.uniform(0.03, 0.07),
        sweep_s=float(rng.choice([-1, 1]) * rng.uniform(0.1, 0.2)),
        lidar_yaw_rad=math.radians(rng.uniform(-4, 4)),
        wheel_error=rng.uniform(-0.05, 0.05),
        skids_per_min=rng.uniform(1, 4),
        thresholds_per_m2=0.08,
        black_per_m2=0.08,
        mirrors=1,
        glass=1,
    )
