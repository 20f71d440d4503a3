"""For the launch file, whose Python can't read a profile: checks the robot, and prints the nodes that it needs."""

import sys
from importlib.util import find_spec

from robot_agent_hardware.profile import ROS, load_profile

from robot_agent.environment import SIMULATOR
from robot_agent.errors import InputError


def nodes_for(robot: str) -> list[str]:
    if robot == "sim":
        if not find_spec(SIMULATOR):
            raise InputError("The simulator is not installed. Install it with: robot-agent setup")
        devices = ["sim"]
    else:
        profile = load_profile(robot)
        devices = [name for name, part in (("base", profile.base), ("sensors", profile.lidar)) if part.driver != ROS]
    return ["safety", "perception", "agent", *devices]


if __name__ == "__main__":
    try:
        print(*nodes_for(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
