"""Where a command would take the robot before it could stop."""

import math

import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array

SAMPLES = 6


@compiled("f8[::1](f8[::1], f8, f8, f8)")
def stopping_m(speeds_m_s: Array, present_m_s: float, braking_m_s2: float, reaction_s: float) -> Array:
    """Signed distance driven if each command holds until the next, and that one is a stop."""
    lengths_m = np.empty(len(speeds_m_s))
    for k, speed in enumerate(speeds_m_s):
        fastest = max(abs(speed), abs(present_m_s) if speed * present_m_s > 0 else 0.0)
        lengths_m[k] = math.copysign(abs(speed) * reaction_s + fastest**2 / (2 * braking_m_s2), speed)
    return lengths_m


@compiled("f8[::1](f8[::1], f8[::1], f8[::1], f8[:,::1])")
def closest_m(speeds: Array, turns: Array, lengths: Array, points: Array) -> Array:
    """For each arc, the nearest that the robot's centre comes to any of the points, once under way."""
    closest = np.empty(len(speeds))
    for k in range(len(speeds)):
        curvature = turns[k] / speeds[k] if speeds[k] else 0.0
        square = np.inf
        for sample in range(1, SAMPLES + 1):
            along = lengths[k] * sample / SAMPLES
            half = along * curvature / 2
            chord = along * (math.sin(half) / half if abs(half) > 1e-6 else 1.0)
            x, y = chord * math.cos(half), chord * math.sin(half)
            for i in range(len(points)):
                square = min(square, (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2)
        closest[k] = math.sqrt(square)
    return closest
