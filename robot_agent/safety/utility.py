"""Chooses among the commands that the hard constraints leave."""

import math

import numpy as np

from robot_agent.body import RobotProfile
from robot_agent.compiled import compiled
from robot_agent.geometry import Array
from robot_agent.safety.limits import Weights
from robot_agent.safety.records import Wish

RISK_FADES_M = 0.01


def utility(speeds: Array, turns: Array, gaps_m: Array, wish: Wish, profile: RobotProfile, weights: Weights) -> Array:
    scales = profile.max_speed_m_s, profile.max_turn_rad_s
    terms = weights.progress, weights.time, weights.energy, weights.noise, weights.risk
    return _utility(speeds, turns, gaps_m, wish.speed_m_s, wish.turn_rad_s, *scales, *terms)


@compiled("f8[::1](f8[::1], f8[::1], f8[::1]" + ", f8" * 9 + ")")
def _utility(
    speeds: Array, turns: Array, gaps_m: Array, wished_m_s: float, wished_rad_s: float, top_m_s: float,
    top_rad_s: float, progress: float, time: float, energy: float, noise: float, risk: float,
) -> Array:  # fmt: skip
    wished_speed, wished_turn = wished_m_s / top_m_s, wished_rad_s / top_rad_s
    size, scores = max(math.hypot(wished_speed, wished_turn), 1e-9), np.empty(len(speeds))
    for k in range(len(speeds)):
        speed, turn = speeds[k] / top_m_s, turns[k] / top_rad_s
        along = (speed * wished_speed + turn * wished_turn) / size
        across = (turn * wished_speed - speed * wished_turn) / size
        scores[k] = -(
            progress * abs(across)
            + time * abs(size - along)
            + energy * (abs(speed) + abs(turn) / 2)
            + noise * speed**2
            + risk * speed**2 * math.exp(-max(gaps_m[k], 0) / RISK_FADES_M)
        )
    return scores
