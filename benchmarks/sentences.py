"""How `tell` reads each kind of sentence, and how the planner does with plug-ins that it has never seen."""

import json
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table

from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.teaching import Teacher, TeachOptions
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.operations.telling import tell
from robot_agent.planner.agreement import outcome_of
from robot_agent.planner.client import Endpoint
from robot_agent.planner.models import Settings
from robot_agent.planner.onboard import signatures

FOLDER = Path(__file__).with_name("sentences")
HOME = FOLDER / "situation.json"


def kinds(file: Path, settings: Settings, every: int = 1, home: Path = HOME) -> dict[str, Any]:
    """A sentence is right if its kind is, and each of its times, places and speeds."""
    cases, right, seconds = [json.loads(line) for line in file.read_text().splitlines()[::every]], Counter[str](), []
    with tempfile.TemporaryDirectory() as state, Context(Path(state), settings) as context:
        for case in cases:
            started = time.perf_counter()
            told: Any = tell(context, case.pop("text"), dry_run=True, situation=home)
            seconds.append(time.perf_counter() - started)
            right["kind right"] += told["kind"] == case["kind"]
            right["all right"] += all(told.get(key) == value for key, value in case.items())
            right["asked"] += told["kind"] == "unclear"
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    shares = {key: count / len(cases) for key, count in right.items()}
    return {"set": file.stem, "sentences": len(cases), **shares, "median s": np.median(seconds), "peak MB": peak_mb}


def plug_ins() -> dict[str, float]:
    """Each function is stored as a skill that says its name and arguments. The planner sees the same line."""
    signatures.MIN_SKILL_COSINE = -1.0  # as plug-ins are shown however far they are from the goal
    verdicts = Counter[str]()
    for robot in json.loads((FOLDER / "plugins.json").read_text())["robots"]:
        with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
            for source in robot["functions"]:
                stub = parse_skill(source)
                said = ", ".join([repr(stub.name), *stub.parameters])
                skill = parse_skill(f"{source}\n    say(str([{said}]).replace('.0', ''))\n    return True\n")
                context.library.put(stub.name, skill, "", "a benchmark")
            rehearsal = stored_rehearsal(context.library, HOME)
            for goal, code in robot["goals"].items():
                teacher = Teacher(TeachOptions(), context.library, context.settings, context.owner, rehearsal)
                ours, wanted = teacher.propose(lesson := teacher.lesson(goal)), teacher.examine(lesson, code)
                assert wanted.trial, code
                same = ours.trial and outcome_of(ours.trial.today) == outcome_of(wanted.trial.today)
                verdicts["missed" if ours.kind != "job" else "right" if same else "wrong"] += 1
    return {verdict: verdicts[verdict] / verdicts.total() for verdict in ("right", "wrong", "missed")}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--every", type=int, default=1, help="take every Nth sentence")
    args, named = arguments.parse_args(), Settings(Endpoint.named(None, None))
    people = args.shared / "data/people"
    print_table(
        [
            kinds(FOLDER / "kinds.jsonl", named, args.every),
            kinds(people / "control.jsonl", named, args.every, people / "vacuum/situation-1.json"),
        ]
    )
    if not named.endpoint:
        print_table([plug_ins()])
