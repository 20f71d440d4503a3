"""The build as ROS users make it, and the two promises to users of a release."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SHARED, needs_shared

from robot_agent.library import retrieval
from robot_agent.perception.models import sessions
from robot_agent.planner.onboard import base

ROOT = Path(__file__).parents[1]
FOLDERS = [ROOT / "robot_agent", *ROOT.glob("*/robot_agent_*")]


def shipped(folders):
    files = ((folder, path) for folder in folders for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder.parent)) for folder, path in files if "__pycache__" not in path.parts}


@pytest.fixture(params=[(v, o) for v in ("59.6.0", "68.1.2") for o in ([], ["--symlink-install"])], ids=str)
def workspace(request, tmp_path):
    """Runs a shell command in a built workspace, whose Python has none of the dependencies."""
    version, options = request.param
    tools = ROOT / f".venv-colcon-{version}/bin"
    if not tools.exists():
        pytest.skip("scripts/setup-colcon has not been run")
    unbuilt = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "out")
    shutil.copytree(ROOT, tmp_path / "src/robot_agent", ignore=unbuilt)
    environment = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(tmp_path)}
    subprocess.run(["colcon", "build", *options], cwd=tmp_path, env=environment, check=True)
    return lambda line: subprocess.run(
        ["bash", "-c", f". install/setup.bash && {line}"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


def test_colcon_installs_the_whole_product_and_a_missing_set_up_is_one_message(workspace, tmp_path):
    names = [folder.name for folder in FOLDERS]
    found = workspace(f"python -c 'for name in {json.dumps(names)}: print(*__import__(name).__path__)'")
    assert shipped(map(Path, found.stdout.split())) == shipped(FOLDERS), found.stderr
    assert (tmp_path / "install/robot_agent/share/robot_agent/launch/vacuum.launch.py").exists()
    bodies = workspace("python -c 'from robot_agent.plugins import *; print(*plugin_names(\"bodies\"))'")
    assert bodies.stdout.split() == ["serial", "sim"]
    refusal = workspace("robot-agent limits")
    assert (
        refusal.returncode == 2 and refusal.stderr.endswith("robot-agent setup\n") and refusal.stderr.count("\n") == 1
    )

    # Tests reach no registry, so this Python stands in for the one that `robot-agent setup` would make.
    stand_in = f"""from robot_agent import environment as e
(e.folder() / "bin").mkdir(parents=True)
(e.folder() / "installed.txt").write_text(chr(10).join(e._requirements()))
(e.folder() / "bin/python").write_text("#!/bin/sh" + chr(10) + "exec {sys.executable} $*")
(e.folder() / "bin/python").chmod(0o755)"""
    workspace(f"python -c '{stand_in}'")
    assert json.loads(workspace("robot-agent limits --json").stdout)["speed_m_s"] == 1


@pytest.mark.parametrize(
    ("robot", "told"),
    [("sim", "agent sim"), ("turtlebot3", "agent"), ("create2-ld19", "base sensors"), ("nao", "There is no robot")],
)
def test_the_launch_file_is_told_which_nodes_to_start(robot, told):
    done = subprocess.run([sys.executable, "-m", "robot_agent.ros.preflight", robot], capture_output=True, text=True)
    assert done.stderr.startswith(told) if done.returncode else done.stdout.strip().endswith(told)


def test_usage_reports_are_off_before_onnxruntime_starts():
    unset = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    code = "import os, sys, robot_agent; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], env=unset).split() == [b"1", b"False"]


@pytest.mark.parametrize("repository", [*sessions.REPOSITORIES.values(), retrieval.MODEL, base.REPOSITORY])
def test_each_download_is_pinned(repository, monkeypatch):
    monkeypatch.delenv("ROBOT_AGENT_MODELS", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, revision: revision)
    assert len(sessions.fetch(repository, "not cached").name) == 40


@needs_shared
@pytest.mark.parametrize("release", sorted(SHARED.glob("data/released/*")), ids=lambda path: path.name)
@pytest.mark.slow
def test_nothing_that_a_release_offered_or_stored_is_lost(release, tmp_path):
    # A copy, since the shared files are read-only and the scorer copies their mode.
    copy = shutil.copytree(release, tmp_path / "release", copy_function=shutil.copyfile)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output([sys.executable, SHARED / "judge/released.py", copy], env=environment)
    assert json.loads(printed)["lost"] == []
