"""Times a known goal among 1,000 skills and one rehearsal. With a model's options, also scores teaching."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from common import judge, parser, print_table

from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import advance
from robot_agent.operations.context import Context
from robot_agent.planner.drafts import draft_skills


def milliseconds(work: Callable[[], object], repeats: int) -> list[float]:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return times


if __name__ == "__main__":
    args, model_options = parser(__doc__).parse_known_args()
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        rehearsal = stored_rehearsal(context.library, args.shared / "data/goals/situation-1.json")
        home, library = Vocabulary(list(rehearsal.today.rooms)), context.library
        with library.database.writing():
            for k in range(1000):
                goal = f"clean the kitchen, then all the rest, routine {k}"
                [skill] = draft_skills("clean('kitchen')\nclean_home()", f"s{k}", goal, [f"job {k}", goal], home, bool)
                library.put(skill.name, skill, goal, "benchmark")
        goal = "clean the office, then all the rest, routine 500"
        starts = milliseconds(lambda: advance(context.library.sandbox.run(library.known_goal(goal, home)), None), 20)
        program = library.known_goal(goal, home)
        rehearsals = milliseconds(lambda: rehearsal.rehearse(program), 200)
    timed = {"goal to first step": starts, "rehearsal": rehearsals}
    print_table([{"what": what, "median_ms": median(ms), "worst_ms": max(ms)} for what, ms in timed.items()])
    if model_options:
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        print_table([judge(args.shared, "goals", args.shared / "data/goals", "--", *model_options)])
