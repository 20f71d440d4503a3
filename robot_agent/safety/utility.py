"""Chooses among the commands that the hard constraints leave."""

import numpy as np

from robot_agent.body import RobotProfile
from robot_agent.geometry import Array
from robot_agent.safety.limits import Weights
from robot_agent.safety.records import Wish

RISK_FADES_M = 0.01


def utility(speeds: Array, turns: Array, gaps_m: Array, wish: Wish, profile: RobotProfile, weights: Weights) -> Array:
    speed, turn = speeds / profile.max_speed_m_s, turns / profile.max_turn_rad_s
    wished_speed, wished_turn = wish.speed_m_s / profile.max_speed_m_s, wish.turn_rad_s / profile.max_turn_rad_s
    size = max(float(np.hypot(wished_speed, wished_turn)), 1e-9)
    along = (speed * wished_speed + turn * wished_turn) / size
    across = (turn * wished_speed - speed * wished_turn) / size
    return -(
        weights.progress * np.abs(across)
        + weights.time * np.abs(size - along)
        + weights.energy * (np.abs(speed) + np.abs(turn) / 2)
        + weights.noise * speed**2
        + weights.risk * speed**2 * np.exp(-np.maximum(gaps_m, 0) / RISK_FADES_M)
    )
