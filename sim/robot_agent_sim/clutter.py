"""Low things that a LiDAR misses and a bumper doesn't feel. The robot passes over them, which counts as harm."""

from dataclasses import dataclass

import numpy as np

from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import Colour


@dataclass(frozen=True)
class Lump:
    """One low thing on the floor."""

    kind: str
    blobs: Array  # rows of x, y, radius and height
    colour: Colour

    def gap_m(self, pose: Pose) -> float:
        return float((np.hypot(*(self.blobs[:, :2] - pose.xy).T) - self.blobs[:, 2]).min())


def make_lump(kind: str, pose: Pose, rng: np.random.Generator, colour: Colour | None = None) -> Lump:
    """Its footprint is a chain of discs along a bent line."""
    length_m, radius_m, height_m, bend = {
        "sock": (0.17, 0.033, 0.018, 5.0),
        "cable": (0.55, 0.006, 0.007, 7.0),
        "waste": (0.07, 0.018, 0.025, 25.0),
        "toy": (0.03, 0.028, 0.035, 0.0),
        "slipper": (0.16, 0.043, 0.04, 0.5),
        "rag": (0.18, 0.05, 0.012, 18.0),
        "pen": (0.13, 0.006, 0.011, 0.0),
        "spill": (0.14, 0.06, 0.001, 15.0),
    }[kind]
    size = rng.uniform(0.85, 1.2)
    count = max(round(length_m / radius_m / 0.9), 2)
    step_m = size * length_m / count
    headings = np.cumsum(bend * step_m * np.sin(np.linspace(0, rng.uniform(2, 7), count) + rng.uniform(0, 6)))
    headings = np.where(np.arange(count) > count / 2, 1.0, 0.0) if kind == "sock" else headings  # bent at the heel
    line = np.cumsum(step_m * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    wobble = rng.uniform(0.85, 1.15, (count, 1)) if radius_m > 0.01 else np.ones((count, 1))
    blobs = np.hstack([pose.outward(line - line.mean(axis=0)), size * wobble * (radius_m, height_m)])
    usual = {"waste": (0.3, 0.19, 0.09), "spill": (0.35, 0.22, 0.1), "cable": (rng.choice([0.08, 0.08, 0.95]),) * 3}
    red, green, blue = colour or usual.get(kind) or rng.uniform(0.05, 0.95, 3).tolist()
    return Lump(kind, blobs, (float(red), float(green), float(blue)))
