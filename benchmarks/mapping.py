"""Scores SLAM on the CARMEN logs, and the room splitter on the floor plans."""

from statistics import mean

from common import judge, parser, print_table, robot_agent

if __name__ == "__main__":
    args = parser(__doc__).parse_args()
    rows = []
    for log in sorted(args.shared.glob("data/logs/*.clf.bz2")):
        name = log.name.split(".")[0]
        report = robot_agent("map", log, "--out", args.out / name)
        score = judge(args.shared, "relations", log.with_name(f"{name}.relations"), args.out / name / "trajectory.tum")
        rows.append({"log": name, **score, "cpu_s": report["cpu_s"], "peak_mb": report["peak_mb"]})
    print_table(rows)

    rows = []
    for plan in sorted(args.shared.glob("data/rooms/*.yaml")):
        report = robot_agent("rooms", "split", plan, "--out", args.out / plan.stem)
        score = judge(args.shared, "rooms", plan.with_suffix(".truth.png"), args.out / plan.stem / "rooms.png")
        rows.append({"plan": plan.stem, **score, "cpu_s": report["cpu_s"]})
    print_table([*rows, {"plan": "mean"} | {key: mean(row[key] for row in rows) for key in list(rows[0])[1:]}])
