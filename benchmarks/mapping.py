"""Scores SLAM on the CARMEN logs beside yag-slam, and the room splitter on the floor plans."""

import time
from pathlib import Path
from statistics import mean

import numpy as np
from common import judge, parser, peer, print_table, robot_agent
from robot_agent_drivers.carmen import read_log


def yag_slam(log: Path, out: Path) -> dict[str, float]:
    """It is handed the log already parsed, and draws no map. Our time includes both."""
    recorded = read_log(log)
    scans, odometry = recorded.scans, recorded.odometry
    out.mkdir(parents=True, exist_ok=True)
    columns = {"ranges_m": [scan.ranges_m for scan in scans], "stamps": recorded.stamps_s}
    np.savez(out / "scans.npz", angles_rad=scans[0].angles_rad, odometry=odometry, **columns)
    return peer("yag", out / "scans.npz", out / "trajectory.tum")


def ours(log: Path, out: Path) -> dict[str, float]:
    report = robot_agent("map", log, "--out", out)
    assert report["status"] == "done", report
    return {key: report[key] for key in ("peak_mb", "cpu_s")}


if __name__ == "__main__":
    args = parser(__doc__).parse_args()
    robot_agent("bench", "no suite")  # compiles what a new install has not
    rows = []
    for log in sorted(args.shared.glob("data/logs/*.clf.bz2")):
        name = log.name.split(".")[0]
        for system in (ours, yag_slam):
            usage = system(log, out := args.out / f"{name}-{system.__name__}")
            score = judge(args.shared, "relations", log.with_name(f"{name}.relations"), out / "trajectory.tum")
            rows.append({"log": name, "system": system.__name__, **score, **usage})
    print_table(rows, args.out / "slam.json")

    rows = []
    for plan in sorted(args.shared.glob("data/rooms/*.yaml")):
        started = time.monotonic()
        robot_agent("rooms", "split", plan, "--out", args.out / plan.stem)
        wall_s = time.monotonic() - started
        score = judge(args.shared, "rooms", plan.with_suffix(".truth.png"), args.out / plan.stem / "rooms.png")
        rows.append({"plan": plan.stem, **score, "wall_s": wall_s})
    means = {key: mean(row[key] for row in rows) for key in list(rows[0])[1:]}
    print_table([*rows, {"plan": "mean"} | means], args.out / "rooms.json")
