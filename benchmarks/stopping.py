"""Times how soon an emulated Roomba's wheels get a stop, after each kind of fault, with and without ROS."""

import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from common import print_table
from helpers import write_world
from rigs import ROS_PYTHON, emulated, node, running, until

REPEATS = 2


def stop_ms(fault: str, ros: bool) -> float:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        rig = stack.enter_context(emulated("create2-ld19", write_world(folder, 5, 4), folder))
        if ros:
            for each in ("base", "sensors", "perception", "safety", "agent"):
                agent = stack.enter_context(node(each, robot=rig.profile_file, state=folder, goal="clean"))
        else:
            agent = stack.enter_context(running("clean the house", rig, folder))
        until(lambda: rig.cruising() and rig.wheels.power != "off")
        time.sleep(0.5 + os.urandom(1)[0] / 2560)  # at any moment of a tick
        until(rig.cruising)
        started = time.monotonic()
        if fault == "LiDAR silent":
            rig.lidar.muted = True
        else:
            agent.send_signal(getattr(signal, fault))
        until(lambda: not rig.moving())
        elapsed_ms = 1000 * (time.monotonic() - started)
        agent.kill()
    return elapsed_ms


if __name__ == "__main__":
    ways = {"serial": False} | ({"ROS": True} if ROS_PYTHON.exists() else {})
    rows = [
        {"fault": fault}
        | {f"{way}, worst ms": round(max(stop_ms(fault, ros) for _ in range(REPEATS))) for way, ros in ways.items()}
        for fault in ("LiDAR silent", "SIGSTOP", "SIGKILL", "SIGINT", "SIGTERM")
    ]
    print_table(rows)
