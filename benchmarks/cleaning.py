"""Cleans each home twice, first unseen and then on the saved map, and scores both runs."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

import cv2
import numpy as np
from common import judge, parser, print_table, robot_agent

from robot_agent.gridmap import GridMap, read_map, write_map

BOX_M, FURNITURE_M = 0.6, 2.0


def clean_twice(world: Path) -> list[dict[str, Any]]:
    rows, index = [], worlds.index(world)  # each home gets a bad robot of its own
    with tempfile.TemporaryDirectory() as state:
        if args.imported:
            robot_agent("floors", "import", moved_furniture(world, Path(state)), "--state", state)
        for run in ("first", "saved")[: args.runs]:
            out = args.out / f"{world.stem}-{run}"
            options = [
                "--world",
                world,
                "--seed",
                args.seed + index * (args.realism == "harsh"),
                "--state",
                state,
                "--out",
                out,
                "--no-camera",
            ]
            report = robot_agent("run", "clean the house", *options, "--realism", args.realism)
            score = judge(args.shared, "coverage", world, out / "truth.csv")
            rows.append(
                {"home": world.stem, "run": run, "status": report["status"], "docked": report["docked"]}
                | {key: score[key] for key in ("reachable_m2", "coverage", "efficiency", "m2_per_minute")}
                | {"real_time": round(report["sim_seconds"] / report["wall_seconds"])}
                | {key: report[key] for key in ("tick_ms_p99", "peak_mb", "bumps", "on_saved_map")}
            )
    return rows


def moved_furniture(world: Path, folder: Path) -> Path:
    """A copy of the map in which the largest free-standing things are gone, and as many boxes stand elsewhere."""
    grid, rng = read_map(world), np.random.default_rng(args.seed)
    free, side = grid.free.copy(), round(BOX_M / grid.frame.cell_m)
    _, parts, stats, _ = cv2.connectedComponentsWithStats((~free).astype(np.uint8))
    pieces = [k for k in np.argsort(-stats[:, 4]) if stats[k, 2:4].max() * grid.frame.cell_m < FURNITURE_M]
    free |= np.isin(parts, pieces[: args.moved])
    roomy = np.argwhere(cv2.erode(grid.free.astype(np.uint8), np.ones((side, side), np.uint8)))
    for row, column in roomy[rng.choice(len(roomy), args.moved)] - side // 2:
        free[row : row + side, column : column + side] = False
    return write_map(GridMap(grid.frame, free, ~free & (grid.occupied | grid.free)), folder)


def summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    def column(key: str) -> list[float]:
        return [row[key] for row in rows]

    return {
        "run": rows[0]["run"],
        "coverage": mean(column("coverage")),
        "worst coverage": min(column("coverage")),
        "efficiency": mean(column("efficiency")),
        "m2_per_minute": mean(column("m2_per_minute")),
        "docked": f"{sum(column('docked'))} of {len(rows)}",
        "slowest real_time": min(column("real_time")),
        "worst tick_ms_p99": max(column("tick_ms_p99")),
        "worst peak_mb": max(column("peak_mb")),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--worlds", type=Path, nargs="+", help="map_server files, in place of the homes")
    arguments.add_argument("--runs", type=int, choices=(1, 2), default=2)
    arguments.add_argument("--imported", action="store_true", help="import each home's map first, with no dock")
    arguments.add_argument("--moved", type=int, default=0, help="pieces of furniture to move in that map")
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--realism", choices=("ideal", "typical", "harsh"), default="typical")
    arguments.add_argument("--jobs", type=int, default=2)
    args = arguments.parse_args()
    worlds = args.worlds or sorted(args.shared.glob("data/homes/*.yaml"))
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(clean_twice, worlds[::-1]))[::-1]
    print_table([row for rows in results for row in rows], args.out / f"{worlds[0].parent.name}.json")
    print_table([summary(list(rows)) for rows in zip(*results, strict=True)])
