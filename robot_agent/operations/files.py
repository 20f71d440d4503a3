"""The robot's own SLAM and room splitter, run on files."""

import math
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image

from robot_agent.background import Background
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.slam.offline import clouds_of
from robot_agent.belief.slam.tracker import LOST_FIT, Slam
from robot_agent.belief.splitter import grow, split_rooms
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.geometry import Pose, wrap
from robot_agent.gridmap import MAX_SIDE_M, write_map
from robot_agent.mapfiles import read_home
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.perception.logs import Log
from robot_agent.perception.scan import Cloud
from robot_agent.plugins import plugin
from robot_agent.reports import Answer

BAG_SUFFIXES = {".bag", ".db3", ".mcap", ".yaml", ".zstd", ".zst"}
MAX_LOST_SHARE = 0.15
MAP_CELL_M = 0.05
MAP_RANGE_M = 20.0
DRAW_EVERY = 0.08  # metres plus radians between the scans that are drawn


Folder = Annotated[Path, Shown("DIR")]


class Mapped(Answer):
    """`map` is the map_server file. `assumptions` say what was skipped or assumed."""

    scans: int
    keyframes: int
    loops_closed: int
    map: str
    assumptions: list[str]
    wall_seconds: float


class Split(Answer):
    """Each room with its name and area."""

    rooms: list[dict[str, Any]]
    picture: str


@operation("rooms split")
def split_map(context: Context, map_file: Annotated[Path, Shown("MAP.yaml")], *, out: Folder) -> Split:
    """Split a map into rooms. It may be a map_server file or Valetudo's JSON."""
    home = read_home(map_file)
    grid = home.grid
    if not grid.free.any():
        raise InputError(f"{map_file} has no free floor to split. Check its negate and free_thresh.")
    seen = grid.free | grid.occupied | (False if home.seen is None else home.seen)
    labels = split_rooms(grid) * seen if home.labels is None else grow(home.labels, grid.free)
    Image.fromarray(labels[::-1].astype(np.uint16)).save(writable_folder(out) / "rooms.png")
    areas_m2 = np.bincount(labels[grid.free], minlength=labels.max() + 1)[1:] * grid.frame.cell_m**2
    names = dict(enumerate(home.names, 1))
    rooms = [
        {"name": names.get(k) or f"room {k}", "area_m2": round(m2, 1)} for k, m2 in enumerate(areas_m2.tolist(), 1)
    ]
    return {"status": "done", "rooms": rooms, "picture": str(out / "rooms.png")}


@operation("map")
def map_log(
    context: Context, log: Annotated[Path, about("a CARMEN log, a ROS 1 or ROS 2 bag, or an MCAP file")], *, out: Folder
) -> Mapped:
    """Make a map from a recorded log."""
    started = time.monotonic()
    writable_folder(out)
    read_log = plugin("logs", "bag" if log.is_dir() or BAG_SUFFIXES & {*map(str.lower, log.suffixes)} else "carmen")
    recorded: Log = read_log(log)
    background = Background(lockstep=True)
    slam = Slam(Pose(), background, may_be_carried=False)
    places: list[tuple[float, ...]] = []
    fits = []
    drawn: dict[int, Cloud] = {}
    last = Pose()
    for cloud, odometry in clouds_of(recorded):
        slam.predict(odometry)
        if not slam.pose.distance_m(Pose()) < MAX_SIDE_M:
            raise InputError(f"Scan {len(places) + 1} of {log} is more than {MAX_SIDE_M:g} m from the first.")
        slam.correct(cloud)
        background.between_ticks()
        if background.failing:
            raise RuntimeError(f"{min(background.failing)} failed")
        # Scans before the first usable one are tied to the keyframe that it will become.
        keyframe, offset = slam.place if slam.graph.keyframes else (0, Pose())
        moved = slam.pose.distance_m(last) + abs(wrap(slam.pose.yaw - last.yaw)) > DRAW_EVERY
        if slam.graph.keyframes and (moved or not drawn):
            drawn[len(places)], last = cloud, slam.pose
        fits.append(slam.fit)
        places.append((keyframe, *offset))
        if len(places) % 200 == 0:
            context.owner.progress(f"mapping: {len(places)} scans, {slam.loops_closed} loops closed")
    if not slam.graph.keyframes:
        raise InputError(f"No scan in {log} has enough returns to map. Check that its ranges are in metres.")
    if (lost := np.array(fits) < LOST_FIT).mean() > MAX_LOST_SHARE:
        raise InputError(
            f"{lost.mean():.0%} of the scans in {log} fit nowhere, from scan {lost.argmax() + 1} on, so the map would "
            "be wrong. Check the odometry, the clocks and the LiDAR's mount."
        )
    slam.take_improvement()
    if len(slam.graph.links):
        slam.adopt(slam.graph.optimised())
    poses, occupancy = slam.graph.locate_all(np.array(places)), Occupancy(MAP_CELL_M, MAP_RANGE_M)
    for k, cloud in drawn.items():
        occupancy.add(cloud, Pose(*poses[k]))
    with (out / "trajectory.tum").open("w") as file:
        for stamp, (x, y, yaw) in zip(recorded.stamps_s, poses, strict=True):
            file.write(f"{stamp:.6f} {x:.5f} {y:.5f} 0 0 0 {math.sin(yaw / 2):.7f} {math.cos(yaw / 2):.7f}\n")
    path = write_map(occupancy.grid(), out)
    return {
        "status": "done",
        "scans": len(places),
        "keyframes": len(slam.graph.keyframes),
        "loops_closed": slam.loops_closed,
        "map": str(path),
        "assumptions": recorded.notes,
        "wall_seconds": round(time.monotonic() - started, 1),
    }
