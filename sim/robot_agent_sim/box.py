"""The box, of which every solid in a world is made."""

from dataclasses import dataclass

import numpy as np

from robot_agent.geometry import Array, Point, Pose

Colour = tuple[float, float, float]
WALL_COLOUR = (0.88, 0.86, 0.82)
WALL_HEIGHT_M = 1.2
FACES = np.array([
    (0, 1, 5), (0, 5, 4), (1, 2, 6), (1, 6, 5), (2, 3, 7), (2, 7, 6),
    (3, 0, 4), (3, 4, 7), (4, 5, 6), (4, 6, 7), (0, 2, 1), (0, 3, 2),
])  # fmt: skip


@dataclass(frozen=True)
class Box:
    """Upright, and turned only about the vertical."""

    pose: Pose
    length_m: float
    width_m: float
    bottom_m: float = 0.0
    top_m: float = WALL_HEIGHT_M
    colour: Colour = WALL_COLOUR

    def corners(self) -> Array:
        """Counter-clockwise."""
        unit = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
        return self.pose.outward(unit * (self.length_m, self.width_m))

    def vertices(self) -> Array:
        corners = self.corners().tolist()
        return np.array([(x, y, z) for z in (self.bottom_m, self.top_m) for x, y in corners])

    def triangles(self) -> Array:
        return self.vertices()[FACES]

    def contains(self, points: Array) -> Array:
        offsets_m = np.abs(self.pose.inward(points))
        return np.asarray((offsets_m[..., 0] <= self.length_m / 2) & (offsets_m[..., 1] <= self.width_m / 2))

    def holds(self, point: Point) -> bool:
        """`contains` for one point, and several times as quick."""
        x, y, _ = self.pose.to(Pose(*point))
        return abs(x) <= self.length_m / 2 and abs(y) <= self.width_m / 2
