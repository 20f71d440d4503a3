"""How near a rehearsal comes to the run in PyBullet, in homes that were not used to set its constants."""

import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import parser, print_table

from robot_agent.body import BodyOptions
from robot_agent.library.skill import parse_skill
from robot_agent.operations import places, skills
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal

SKILLS = ("clean({})", "edges({})", "spot({})", "go({})", "go({}); wait(10)", "slow(0.1); go({})")


def errors(world: Path) -> list[tuple[str, bool, float, float]]:
    """For each skill in the two largest rooms: whether the steps agree, and how far off time and battery are."""
    options, rows = RunOptions(body=BodyOptions(str(world), camera=False)), []
    with tempfile.TemporaryDirectory() as name:
        with Context(mapped := Path(name, "mapped")) as context:
            run_goal("map the house", options, context)
            rooms = sorted(places.list_places(context)["rooms"], key=lambda room: -room["area_m2"])[:2]
        for k, (skill, room) in enumerate((skill, room) for skill in SKILLS for room in rooms):
            with Context(shutil.copytree(mapped, Path(name, str(k)))) as context:
                context.library.put("it", parse_skill(f"def it():\n    {skill.format(repr(room['name']))}"), "", "")
                said, did = skills.rehearse(context, "it"), run_goal("it", options, context)
            # Both are rounded to a tenth, so less than half a unit is counted as that.
            minutes, percent = did["sim_seconds"] / 60, did["battery_used_percent"]
            off = (
                (said["expected_minutes"] - minutes) / max(minutes, 0.5),
                (said["expected_battery_percent"] - percent) / max(percent, 0.5),
            )
            rows.append((skill, said["events"] == did["events"], *off))
    return rows


if __name__ == "__main__":
    homes = [parser(__doc__).parse_args().shared / f"data/homes/home-{k:02}.yaml" for k in (6, 7, 8, 9)]
    with ProcessPoolExecutor(2) as pool:
        rows = [row for each in pool.map(errors, homes) for row in each]
    table = []
    for skill in SKILLS:
        same, minutes, battery = np.abs([row[1:] for row in rows if row[0] == skill]).T
        within = int((np.maximum(minutes, battery) <= 0.25).sum())
        table.append(
            {
                "skill": skill,
                "runs": len(same),
                "same steps": int(same.sum()),
                "within 25%": within,
                "median minutes off": np.median(minutes),
                "worst": minutes.max(),
            }
        )
    print_table(table)
