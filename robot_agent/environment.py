"""The dependencies from PyPI, for a colcon workspace. They go into a virtual environment, and not into ROS's Python.

That Python runs this module, so it uses only the standard library.
"""

import os
import re
import site
import subprocess
import sys
import sysconfig
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from robot_agent.errors import InputError

SIMULATOR = "pybullet"
READY = "Ready. Start it with: ros2 launch robot_agent vacuum.launch.py"


def folder() -> Path:
    """One for each version of Python, since ROS's compiled modules fit only their own."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "robot_agent-ros" / f"python{sysconfig.get_python_version()}"


def find_python() -> str:
    """The Python that has the dependencies: this one, or else the one that `install` made."""
    if _has_its_own():
        return sys.executable
    if not _is_installed():
        raise InputError("The Python dependencies are missing or out of date. Install them with: robot-agent setup")
    return str(folder() / "bin/python")


def lacks_something() -> bool:
    """Whether `install` has work to do, counting the simulator."""
    return not (_has_its_own() or (_is_installed() and any(folder().glob(f"lib/*/site-packages/{SIMULATOR}*"))))


def is_running_in_it() -> bool:
    return Path(sys.prefix) == folder()


def install(simulator: bool) -> str:
    """Returns a message for the user."""
    python, stamp = folder() / "bin/python", folder() / "installed.txt"
    ros_packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": folder()}), "ros.pth")
    # With ROS's packages in sight, pip would count Ubuntu's old builds as installed, and mix them with its own.
    for file in (stamp, ros_packages):
        file.unlink(missing_ok=True)
    _run([sys.executable, "-m", "venv", folder()], "On Debian or Ubuntu, install python3-venv.")
    pip: list[str | Path] = [python, "-I", "-m", "pip", "install", "--quiet"]
    print(f"Installing into {folder()}", file=sys.stderr)
    _run([*pip, *_requirements(), *_numpy_as_in_ros()], "Check the network, and try again.")
    ros_packages.write_text(f"import site; list(map(site.addsitedir, {site.getsitepackages()!r}))\n")
    stamp.write_text("\n".join(_requirements()))
    if simulator:
        print("Installing PyBullet. Past Python 3.11, and on Arm, it compiles for 10 minutes or more.", file=sys.stderr)
        _run([*pip, SIMULATOR], "It needs g++ and python3-dev. For a real robot, `robot-agent setup --no-sim` will do.")
    print("Compiling the hot loops", file=sys.stderr)
    _run([python, "-c", "import robot_agent.operations.running"], "Source the workspace's install/setup.bash first.")
    return READY


def _has_its_own() -> bool:
    return bool(find_spec("pydantic_monty"))  # no Linux distribution ships it


def _is_installed() -> bool:
    stamp = folder() / "installed.txt"
    return stamp.exists() and stamp.read_text().splitlines() == _requirements()


def _requirements() -> list[str]:
    """Those with no marker, which leaves out the extras and the simulator."""
    return sorted(line for line in metadata.requires("robot_agent") or () if ";" not in line)


def _numpy_as_in_ros() -> list[str]:
    """ROS's messages are compiled against one major version."""
    return [re.sub(r"(\d+)\..*", r"numpy==\1.*", metadata.version("numpy"))] if find_spec("numpy") else []


def _run(command: list[str | Path], fix: str) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        raise InputError(f"The set-up failed at the step above. {fix}")
