"""Naming and the floor check, on real photos from a floor robot; and finding furniture in a house made of meshes."""

import json
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import judge, parser, print_table, robot_agent
from robot_agent_sim.meshes import read_mesh
from robot_agent_sim.score import score
from robot_agent_sim.worldfile import load_world

from robot_agent.belief.clutter import Clutter
from robot_agent.body import CameraMount, Pose, RobotProfile
from robot_agent.perception.floorview import FloorView, Patches
from robot_agent.perception.images import read_photo
from robot_agent.perception.photos import PhotoSearch

IN_NO_HOME = "trombone kayak tractor cactus anchor telescope lobster saddle accordion chainsaw sword snowman".split()  # noqa: SIM905
MOUNT = CameraMount(0, 0.09, math.radians(20), math.radians(100))  # a guess, since the photos' source gives none
NEAR_M, ASIDE_M = 0.2, 0.09  # a mark this near means blocked
THERE = ("sofa", "bed", "chair", "tv", "refrigerator", "table", "curtain", "nightstand", "wardrobe", "bin")
ABSENT = ("toilet", "bathtub", "washing machine", "bicycle", "piano")
FOUND_M = 1.5  # from the robot's centre to the thing's outline


def false_share(photos: list[Path]) -> dict[str, float]:
    """This needs no labels."""
    claims = sum(len(PhotoSearch(read_photo(photo), []).asked(IN_NO_HOME)) for photo in photos)
    return {"claims of what no home has": claims / len(photos) / len(IN_NO_HOME)}


def floor_check(folder: Path) -> dict[str, float]:
    """Half of the free photos stand for floor that was driven over, and the rest are judged. Then the other half."""
    labels, view = json.loads((folder / "labels.json").read_text()), FloorView(MOUNT)
    patches = [view.patches(read_photo(folder / each["file"]), np.empty((0, 2))) for each in labels]
    free, right = [k for k, each in enumerate(labels) if not each["blocked"]], {True: list[bool](), False: []}
    for known in (free[::2], free[1::2]):
        for k in (k for k in range(len(labels)) if k not in known):
            clutter = Clutter()
            for n, near in enumerate(
                Patches(*(a[patches[j].points[:, 0] < NEAR_M] for a in patches[j])) for j in known
            ):
                clutter._floor.add(points := near.points + np.array([3 * n + 3, 0]), near)
                clutter._floor.drove(points, np.empty((0, 2)))
            marks, _ = clutter.update(patches[k], Pose(), (0, 0), np.empty((0, 2)))
            blocked = bool(((marks[:, 0] < NEAR_M) & (np.abs(marks[:, 1]) < ASIDE_M)).any())
            right[labels[k]["blocked"]].append(blocked == labels[k]["blocked"])
    return {"blocked, told right": float(np.mean(right[True])), "free, told right": float(np.mean(right[False]))}


def house(world: Path, state: Path) -> Iterator[dict[str, Any]]:
    """Cleans it, unless the state folder has its map, and then looks for each word from the dock."""
    meshes = yaml.safe_load(world.read_text())["meshes"]

    def run(goal: str) -> tuple[dict[str, Any], Any]:
        report = robot_agent("run", goal, "--world", world, "--state", state, "--out", state / "out")
        return report, np.loadtxt(state / "out/truth.csv", delimiter=",", skiprows=1)

    if not (state / "state.db").exists():
        report, path = run("clean the house")
        yield {key: report[key] for key in ("docked", "peak_mb")} | score(
            load_world(str(world), 0.17).floor, path, RobotProfile()
        )
    for word in (*THERE, *ABSENT):
        report, path = run(f"find the {word}")
        own = (entry for entry in meshes if entry["name"].split()[-1] == word)
        parts = (mesh.placed(e["at"], e["rpy_deg"]) for e in own for mesh in read_mesh(world.parent / e["file"]))
        apart_m = min((np.hypot(*(m.triangles[..., :2] - path[-1, 1:3]).T).min() for m in parts), default=math.inf)
        claimed = report["status"] == "done"
        yield {"word": word, "claimed": claimed, "right": claimed and apart_m < FOUND_M, "s": report["sim_seconds"]}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--house", action="store_true", help="measure that instead; it takes most of an hour")
    args = arguments.parse_args()
    if args.house:
        with tempfile.TemporaryDirectory() as name:
            cleaning, *finds = house(args.shared / "data/house/house.yaml", Path(name))
        print_table([cleaning])
        print_table(finds)
    else:
        floors = args.shared / "data/floors"
        print_table([floor_check(floors) | false_share(sorted(floors.glob("*.jpg")))])
        print_table([judge(args.shared, "floors", floors / "labels.json", floors)])
