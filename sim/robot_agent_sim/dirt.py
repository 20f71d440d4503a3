"""Dirt on the simulated floor, and what the vacuum lifts of it."""

import cv2
import numpy as np

from robot_agent.body import Power
from robot_agent.geometry import Pose
from robot_agent_sim.world import World, paint

# Share that one pass lifts, from hard floor, carpet and deep carpet.
PICKUP: dict[Power, tuple[float, ...]] = {
    "quiet": (0.8, 0.5, 0.1),
    "normal": (0.92, 0.75, 0.2),
    "max": (0.98, 0.92, 0.85),
}


class FloorDirt:
    """The true dirt on the floor."""

    def __init__(self, world: World, swath_m: float, rng: np.random.Generator) -> None:
        self._frame = frame = world.floor.frame
        self._carpet = paint(frame, world.carpets).astype(np.uint8) + paint(frame, world.deep_carpets)
        coarse = rng.uniform(0.1, 0.7, [int(cells * frame.cell_m / 2) + 2 for cells in frame.shape])
        self._level = cv2.resize(coarse.astype(np.float32), frame.shape[::-1]) * world.floor.free
        self._level[paint(frame, world.spills) & world.floor.free] = 1.0
        self._at_start = float(self._level.sum())
        reach = int(swath_m / 2 / frame.cell_m)
        offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        self._nozzle = (frame.shape[1], 1) @ offsets[:, np.hypot(*offsets) * frame.cell_m <= swath_m / 2]
        self._last_tick = np.full(frame.shape, -1000, np.int32)
        self._tick = 0
        self._reading = 0.0

    def vacuum(self, pose: Pose, power: Power) -> tuple[float, bool]:
        """Returns the dirt sensor's reading, and whether the robot is on carpet."""
        self._tick += 1
        row, column = self._frame.cell(pose.xy)
        on_carpet = bool(self._carpet[row, column])
        if power == "off":
            return 0.0, on_carpet
        cells = (self._nozzle + (row * self._frame.shape[1] + column)) % self._level.size
        level, last_tick = self._level.reshape(-1), self._last_tick.reshape(-1)
        entered = cells[last_tick[cells] < self._tick - 10]
        last_tick[cells] = self._tick
        if len(entered):
            self._reading = float(level[entered].sum()) / len(entered)
            level[entered] *= 1 - PICKUP[power][self._carpet[row, column]]
        return self._reading, on_carpet

    def removed_share(self) -> float:
        return 1 - float(self._level.sum()) / self._at_start
