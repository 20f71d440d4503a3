"""All in a running world that can change its place, besides the robot: walkers, doors, boxes and loose things."""

import csv
from array import array
from pathlib import Path

import numpy as np

from robot_agent.geometry import Array, Pose
from robot_agent_sim.box import Box
from robot_agent_sim.movers import AWAY, Mover, Walker, corners_of
from robot_agent_sim.physics import Physics
from robot_agent_sim.scenery import Scenery


class Occupants:
    """By name. With `keep_paths`, their true paths are kept."""

    def __init__(self, physics: Physics, scenery: Scenery | None, lidar_height_m: float, keep_paths: bool) -> None:
        self._physics, self._scenery, self._height_m, self._keep_paths = physics, scenery, lidar_height_m, keep_paths
        self._movers: dict[str, tuple[Mover, Array, int]] = {}  # with its outlines and its body
        self._loose: dict[str, tuple[Box, int]] = {}
        self._paths: dict[str, array[float]] = {}
        self.changed = False  # from outside, since the camera last looked

    @property
    def walkers(self) -> dict[str, Walker]:
        return {name: mover for name, (mover, _, _) in self._movers.items() if isinstance(mover, Walker)}

    @property
    def loose(self) -> dict[str, list[float]]:
        """The x, y and z of each one's centre."""
        places = {name: self._physics.place_of(body) for name, (_, body) in self._loose.items()}
        return {name: [round(metres, 3) for metres in (*pose.xy, z_m)] for name, (pose, z_m) in places.items()}

    def add(self, name: str, mover: Mover) -> None:
        body = self._physics.add_movable(mover.parts)
        self._movers[name] = mover, corners_of(mover, self._height_m), body
        self._physics.move(body, mover.pose)
        if self._scenery:
            self._scenery.add(mover)
        self.changed = True

    def add_loose(self, name: str, box: Box) -> None:
        self._loose[name], self.changed = (box, self._physics.add_loose(box)), True

    def put(self, name: str, points: Array) -> None:
        """At the first of the points. A walker then goes round them."""
        pose, self.changed = Pose(*points[0].tolist()), True
        if name in self._loose:
            return self._physics.move(self._loose[name][1], pose, self._loose[name][0].top_m / 2)
        mover, _, body = self._movers[name]
        if isinstance(mover, Walker):
            mover.walk(points)
        else:
            mover.pose = pose._replace(yaw=mover.pose.yaw)
        self._physics.move(body, mover.pose)

    def remove(self, name: str) -> None:
        self.put(name, np.array([AWAY.xy]))
        self._movers.pop(name, None)
        self._loose.pop(name, None)

    def step(self, time_s: float, seconds: float, robot: Pose, radius_m: float) -> None:
        for mover, _, body in self._movers.values():
            before = mover.pose
            mover.step(time_s, seconds, robot, radius_m)
            if mover.pose != before:
                self._physics.move(body, mover.pose)

    def note_places(self, time_s: float) -> None:
        if self._keep_paths:
            places = {name: (mover.pose, 0.0) for name, (mover, _, _) in self._movers.items()}
            for name, (pose, z_m) in (
                places | {k: self._physics.place_of(v[1]) for k, v in self._loose.items()}
            ).items():
                self._paths.setdefault(name, array("d")).extend((time_s, *pose, z_m))

    def paths(self) -> dict[str, Array]:
        """Rows of t, x, y, yaw and z."""
        return {name: np.reshape(path, (-1, 5)) for name, path in self._paths.items()}

    def outlines(self) -> list[Array]:
        """The corners of each box that the LiDAR's plane cuts."""
        cut = [mover.pose.outward(corners) for mover, corners, _ in self._movers.values() if len(corners)]
        for box, body in self._loose.values():
            pose, z_m = self._physics.place_of(body)
            if box.top_m > self._height_m and z_m < box.top_m / 2 + 0.005:  # and not being carried
                cut.append(Box(pose, box.length_m, box.width_m).corners()[None])
        return cut

    def write_walkers(self, file: Path) -> None:
        if paths := {name: path for name, path in self.paths().items() if name in self.walkers}:
            rows = sorted((t, name, x, y, yaw) for name, path in paths.items() for t, x, y, yaw, _ in path.tolist())
            with file.open("w", newline="", encoding="utf-8") as opened:
                writer = csv.writer(opened, lineterminator="\n")
                writer.writerow(("t", "name", "x", "y", "yaw"))
                writer.writerows((f"{t:.2f}", name, *(f"{value:.4f}" for value in pose)) for t, name, *pose in rows)
