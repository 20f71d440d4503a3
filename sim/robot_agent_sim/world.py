"""What a simulated home is made of. This is ground truth, and only the simulator may read it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from robot_agent.body import Briefing
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import Frame, GridMap
from robot_agent_sim.box import Box, Colour
from robot_agent_sim.clutter import Lump
from robot_agent_sim.meshes import Mesh
from robot_agent_sim.movers import Mover

STANDARD_RADIUS_M = 0.17  # a dock's pose is given for a robot of this size
DOCK_DEPTH_M = 0.02
DOCK_STANDOFF_M = 0.205  # from the wall to the centre of a docked robot


@dataclass
class World:
    """One simulated home."""

    solids: list[Box]
    floor: GridMap  # free where a robot's body could be
    dock: Pose  # of the docked robot
    briefing: Briefing
    carpets: list[Box] = field(default_factory=list)
    drops: list[Box] = field(default_factory=list)
    spills: list[Box] = field(default_factory=list)
    deep_carpets: list[Box] = field(default_factory=list)  # only full power cleans these
    traps: list[Box] = field(default_factory=list)  # a robot whose centre gets onto one is held there
    meshes: list[Mesh] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)  # of the carpets
    lumps: list[Lump] = field(default_factory=list)
    movers: dict[str, Mover] = field(default_factory=dict)
    loose: dict[str, Box] = field(default_factory=dict)  # things that can be pushed and picked up
    floor_kind: str = "planks"
    floor_colour: Colour = (0.76, 0.62, 0.45)
    light: float = 1.0
    dock_plate: Box | None = None  # among the solids
    mirrors: list[Box] = field(default_factory=list)  # along their length
    glass: list[Box] = field(default_factory=list)  # the LiDAR sees through whatever is inside these
    black: list[Box] = field(default_factory=list)  # and sees what is inside these only from close by
    black_carpets: list[Box] = field(default_factory=list)  # cliff sensors take these for air
    thresholds: list[Box] = field(default_factory=list)  # wheels slip on these

    def fits(self, pose: Pose, radius_m: float) -> bool:
        frame = self.floor.frame
        on_map = all(
            0 <= cell < size for cell, size in zip(frame.coordinates(np.array(pose.xy))[::-1], frame.shape, strict=True)
        )
        return on_map and bool(clearance_m(self.floor)[frame.index(pose.xy)] >= radius_m - frame.cell_m / 2)


def paint(frame: Frame, boxes: list[Box]) -> Array:
    """The cells whose centres lie under any of the boxes."""
    mask = np.zeros(frame.shape, bool)
    for box in boxes:
        rows, columns = frame.index(box.corners())
        v, u = np.mgrid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        mask[v, u] |= box.contains(frame.points(np.stack([u, v], axis=-1)))
    return mask


def wall_boxes(grid: GridMap) -> list[Box]:
    """Boxes for the cells that are not free but touch free ones, the map's rim included."""
    free = np.pad(grid.free, 1).astype(np.uint8)
    shell = cv2.dilate(free, np.ones((3, 3), np.uint8)) > free
    cell_m, boxes = grid.frame.cell_m, []
    growing: dict[tuple[int, int], int] = {}
    for row, cells in enumerate(np.pad(shell, ((0, 1), (1, 1)))):
        runs = [(int(a), int(b)) for a, b in np.flatnonzero(np.diff(cells)).reshape(-1, 2)]
        for start, end in sorted(growing.keys() - runs):
            first = growing.pop((start, end))
            centre = Pose(((start + end) / 2 - 1) * cell_m, ((first + row) / 2 - 1) * cell_m)
            boxes.append(Box(grid.frame.origin.then(centre), (end - start) * cell_m, (row - first) * cell_m))
        for run in runs:
            growing.setdefault(run, row)
    return boxes


def clearance_m(grid: GridMap) -> Array:
    padded = np.pad(grid.free, 1).astype(np.uint8)
    return (cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1] - 0.5) * grid.frame.cell_m


def place_dock(grid: GridMap, radius_m: float) -> Pose:
    """A docked pose, facing a flat stretch of wall near the widest part of the largest open area."""
    clear_m = clearance_m(grid)
    count, areas, stats, _ = cv2.connectedComponentsWithStats((clear_m >= radius_m + 0.04).astype(np.uint8))
    if count == 1:
        raise InputError(
            f"The map has no free floor wide enough for a robot {2 * radius_m:.2f} m across. "
            "Check its resolution, negate and free_thresh."
        )
    largest = areas == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    widest = grid.frame.points(np.array(np.unravel_index((clear_m * largest).argmax(), largest.shape))[::-1])
    rim = grid.frame.centres(largest & (clear_m < radius_m + 0.05 + grid.frame.cell_m))
    rim = rim[np.argsort(np.hypot(*(rim - widest).T), kind="stable")]
    best, best_fault_m = Pose(), math.inf
    for order, (dock, fault_m) in enumerate(walls_near(grid, rim[:: max(1, len(rim) // 600)], 0.36)):
        if (far_m := order * 2e-4) >= best_fault_m:
            break
        lane = dock.outward(np.array([(-back_m, 0.0) for back_m in (0.2, 0.4, 0.6)]))
        fault_m += float(np.maximum(0.35 - clear_m[grid.frame.index(lane)], 0).sum()) + far_m
        if fault_m < best_fault_m:
            best, best_fault_m = dock, fault_m
    return best


def walls_near(grid: GridMap, points: Array, aside_m: float) -> Iterator[tuple[Pose, float]]:
    """For each point, the docked pose at the wall next to it, and how far from flat that wall is to either side."""
    solid = np.pad(~grid.free, 1, constant_values=True)
    frame = Frame(grid.frame.origin.then(Pose(-grid.frame.cell_m, -grid.frame.cell_m)), grid.frame.cell_m, solid.shape)
    return (_face_wall(frame, solid, Pose(x, y), aside_m) for x, y in points.tolist())


def _face_wall(frame: Frame, solid: Array, near: Pose, aside_m: float) -> tuple[Pose, float]:
    yaws = frame.origin.yaw + np.radians(np.arange(0, 360, 5))
    steps_m = np.arange(0.0, 0.6, 0.01)

    def depth_m(starts: Array, directions: Array) -> Array:
        rays = starts[:, None] + steps_m[:, None] * directions[:, None]
        hits = solid[frame.index(rays.reshape(-1, 2))].reshape(len(rays), -1)
        return np.where(hits.any(axis=1), steps_m[hits.argmax(axis=1)] - 0.005, 0.6)

    around = np.column_stack([np.cos(yaws), np.sin(yaws)])
    toward = (depth_m(np.array([near.xy]), around) ** -6.0) @ around
    facing = Pose(near.x, near.y, math.atan2(toward[1], toward[0]))
    across = facing.outward(np.column_stack([np.zeros(25), np.linspace(-aside_m, aside_m, 25)]))
    depths_m = depth_m(across, facing.rotation()[None, :, 0])
    return facing.then(Pose(float(depths_m[6:-6].min()) - DOCK_STANDOFF_M)), float(np.ptp(depths_m))


def dock_box(dock: Pose) -> Box:
    plate = dock.then(Pose(DOCK_STANDOFF_M - DOCK_DEPTH_M / 2))
    return Box(plate, DOCK_DEPTH_M, 0.16, top_m=0.13, colour=(0.1, 0.1, 0.12))


def beacon_buoys(from_dock: Pose) -> tuple[bool, bool]:
    """Whether a robot there is in the dock's left beam, and in its right. They overlap along its axis."""
    x, y, _ = from_dock
    in_range, overlap_m = -1.5 < x < 0.05 and abs(math.atan2(y, 0.2 - x)) < 0.6, 0.012 - 0.02 * x
    return in_range and y > -overlap_m, in_range and y < overlap_m
