"""The agent's share of a core in real time, its memory, and how soon it starts. Run it on an idle Linux machine."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from robot_agent.operations.context import Context

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from common import parser, print_table, robot_agent
from helpers import COMMAND
from rigs import emulated, report_of, running, until

from robot_agent.body import TICK_S, BodyOptions
from robot_agent.operations.running import RunOptions, open_robot
from robot_agent.owner import Owner
from robot_agent.runtime.goal import Order, carry_out

STARTS = 5
GOAL = "clean the house"
UNTIL_IT_MOVES = """
import os
from robot_agent.cli.main import main
from robot_agent_sim.physics import Physics
Physics.step = lambda _, left, right, step=Physics.step: os._exit(0) if left or right else step(_, left, right)
raise SystemExit(main() or 1)
"""


def paced(world: Path, seconds: float) -> dict[str, object]:
    """The simulator held to real time, with its own CPU time left out."""
    with tempfile.TemporaryDirectory() as state, Context(Path(state)) as context:
        options, owner, body_s = RunOptions(body=BodyOptions(str(world), camera=False)), Owner(), [0.0]

        def apart(method):
            def timed(*arguments):
                before_s = time.thread_time()
                result = method(*arguments)
                body_s[0] += time.thread_time() - before_s
                return result

            return timed

        def pace(tick):
            time.sleep(max(started + tick.percept.time_s + TICK_S - time.monotonic(), 0))
            if tick.percept.time_s > seconds:
                owner.cancelled.set()

        with open_robot(options, context, {}) as robot:
            robot.body.act, robot.body.sense = apart(robot.body.act), apart(robot.body.sense)
            robot.listeners.append(pace)
            started, cpu_s = time.monotonic(), time.process_time()
            report = carry_out(Order(GOAL, owner), robot, context.library)
            share = (time.process_time() - cpu_s - body_s[0]) / (time.monotonic() - started)
    return {"what": "agent and safety", "core_percent": 100 * share, "tick_ms_p99": report["tick_ms_p99"], "mb": "-"}


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes, of a process and its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak_kb = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    totals = [((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(peak_kb) / 1024)]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            totals += [usage(int(child)) for child in children.read_text().split()]
    return sum(cpu_s for cpu_s, _ in totals), sum(mb for _, mb in totals)


def serial(world: Path, seconds: float) -> dict[str, object]:
    """Every process on the robot: the drivers and the sandbox too."""
    with tempfile.TemporaryDirectory() as name, emulated("create2-ld19", world, Path(name)) as rig:
        with running(GOAL, rig, name) as agent:
            until(rig.moving)
            before_s, _ = usage(agent.pid)
            time.sleep(seconds)
            after_s, mb = usage(agent.pid)
            agent.terminate()
            p99 = report_of(agent)["tick_ms_p99"]
    share = (after_s - before_s) / seconds
    return {"what": "with Create 2 and LD19 drivers", "core_percent": 100 * share, "tick_ms_p99": p99, "mb": round(mb)}


def seconds_of(*command: object) -> float:
    started = time.monotonic()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return time.monotonic() - started


def to_move_in_simulation(world: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as state:
        return seconds_of(
            sys.executable, "-c", UNTIL_IT_MOVES, "run", GOAL, "--world", world, "--state", state, *options
        )


def to_move_over_serial(world: Path) -> float:
    with tempfile.TemporaryDirectory() as name, emulated("create2-ld19", world, Path(name)) as rig:
        started = time.monotonic()
        with running(GOAL, rig, name):
            until(rig.moving)
            return time.monotonic() - started


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=300)
    args = arguments.parse_args()
    home = args.shared / "data/homes/home-06.yaml"
    robot_agent("bench", "no suite")  # compiles what a new install has not
    ways = {
        "--help": lambda: seconds_of(*COMMAND, "--help"),
        "wheels, simulated": lambda: to_move_in_simulation(home, "--no-camera"),
        "wheels, simulated with the camera": lambda: to_move_in_simulation(home),
        "wheels, emulated Roomba": lambda: to_move_over_serial(home),
    }
    print_table([{"start": name, "median_s": median(way() for _ in range(STARTS))} for name, way in ways.items()])
    print_table([paced(home, args.seconds), serial(home, args.seconds)])
