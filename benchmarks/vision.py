"""Clutter left untouched, coverage lost to false alarms, people and pets in real photos, and the speed of it all."""

import json
import os
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import yaml
from common import judge, parser, print_table
from homes import room, run
from robot_agent_sim.worldfile import load_world

from robot_agent.belief.clutter import Clutter
from robot_agent.belief.views import scene_view
from robot_agent.body import CameraMount, Pose
from robot_agent.gridmap import write_map
from robot_agent.operations.seeing import PHOTO_SIDE_PX
from robot_agent.perception.detectors import Detr
from robot_agent.perception.images import read_photo
from robot_agent.perception.vision import Vision

SEEDS = range(0, 24, 2)
LUMPS = 5


def clean(job: tuple[Path, int, int, bool]) -> dict[str, Any]:
    shared, seed, lumps, camera = job
    with tempfile.TemporaryDirectory() as name:
        world = room(seed, Path(name), lumps)
        report = run("clean the house", world, seed, camera)
        floor = write_map(load_world(str(world), 0.17).floor, Path(name))
        kinds = [lump["kind"] for lump in yaml.safe_load(world.read_text())["clutter"]]
        coverage = judge(shared, "coverage", floor, Path(name, "out/truth.csv"))["coverage"]
    return {"coverage": coverage, "touched": [kinds[k] for k in report["clutter_touched"]], "docked": report["docked"]}


def overlap(a: list[float], b: list[float]) -> float:
    shared = np.prod([max(min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k]), 0) for k in (0, 1)])
    return float(shared / (a[2] * a[3] + b[2] * b[3] - shared))


def photos(folder: Path) -> list[dict[str, Any]]:
    """A detection counts against precision if it fills 2% of the frame and matches no labelled box of its kind."""
    labels, detector = json.loads((folder / "labels.json").read_text()), Detr()
    kinds = {kind["id"]: kind["name"] for kind in labels["categories"] if kind["name"] in ("person", "cat", "dog")}
    counts: Counter[tuple[str, str]] = Counter()
    for image in labels["images"]:
        large = 0.02 * image["width"] * image["height"]
        truths = [a for a in labels["annotations"] if a["image_id"] == image["id"] and a["category_id"] in kinds]
        unmatched = [(kinds[a["category_id"]], a["bbox"]) for a in truths]
        outcomes = []
        for label, _, box in detector.detect(read_photo(folder / image["file_name"]), PHOTO_SIDE_PX):
            if match := next((t for t in unmatched if t[0] == label and overlap(t[1], box) >= 0.5), None):
                unmatched.remove(match)
                outcomes += ["found"] * (match[1][2] * match[1][3] >= large)
            elif label in kinds.values() and box[2] * box[3] >= large:
                outcomes.append("false")
        outcomes += ["missed" for _, box in unmatched if box[2] * box[3] >= large]
        counts.update((split, outcome) for outcome in outcomes for split in ("all", image["split"]))
    return [
        {"photos": split} | {outcome: counts[split, outcome] for outcome in ("found", "missed", "false")}
        for split in sorted({split for split, _ in counts})
    ]


def speed(photo: Path) -> dict[str, Any]:
    """One second of a live robot at 320 by 240: every frame's floor, and one run of the detector."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    vision, clutter = Vision(CameraMount.simulated()), Clutter()
    frame, nothing = np.ascontiguousarray(read_photo(photo)[-240:, :320]), np.empty((0, 2))

    def floor(k: int) -> None:
        patches = vision.look(np.roll(frame, k, axis=1), nothing, Pose()).patches
        clutter.update(patches, Pose(0.15 * k), (0.17, 0), nothing)

    times_ms = {}
    for name, work in (
        ("floor", floor),
        ("naming", lambda _: scene_view(frame, CameraMount.simulated(), Pose(), nothing, 0)),
        ("detector", lambda _: vision.detect(frame, nothing)),
    ):
        repeats = 150 if name == "floor" else 10
        work(0)
        started = time.process_time()
        for k in range(1, repeats + 1):
            work(k)
        times_ms[f"{name}_ms"] = 1000 * (time.process_time() - started) / repeats
    rate = (1000 - times_ms["detector_ms"]) / times_ms["floor_ms"]
    return times_ms | {"frames_per_s": rate, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


if __name__ == "__main__":
    shared = parser(__doc__).parse_args().shared
    rows = []
    with ProcessPoolExecutor(2) as pool:
        for lumps, camera in ((LUMPS, True), (LUMPS, False), (0, True), (0, False)):
            runs = list(pool.map(clean, [(shared, seed, lumps, camera) for seed in SEEDS]))
            touched = Counter(kind for each in runs for kind in each["touched"])
            rows.append(
                {"clutter": lumps * len(runs), "camera": camera, "touched": dict(touched)}
                | {"coverage": mean(r["coverage"] for r in runs), "worst": min(r["coverage"] for r in runs)}
                | {"docked": sum(r["docked"] for r in runs)}
            )
    print_table(rows)
    print_table([speed(next(shared.glob("data/photos/*.jpg")))])
    print_table(photos(shared / "data/photos"))
