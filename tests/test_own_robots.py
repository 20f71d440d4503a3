"""Robots with their own URDF and parts, the example with an arm, and the simulator's public faces."""

import csv
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import cv2
import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import cli, write_world
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import until
from robot_agent_sim.urdf import load_robot

from robot_agent import parts
from robot_agent.body import Actuator, Command
from robot_agent.errors import InputError

ROOT = Path(__file__).parents[1]
ARM = ROOT / "examples/arm"
URDF = (ARM / "robot_agent_arm/arm.urdf").read_text()
ENVIRONMENT = "robot_agent_sim:RobotAgent/Clean-v0"


def profile(folder, text=URDF, **urdf):
    content = yaml.safe_load((ARM / "robot_agent_arm/arm.yaml").read_text())
    content["urdf"] |= urdf
    del content["parts"]
    (folder / "arm.urdf").write_text(text)
    (folder / "robot.yaml").write_text(yaml.safe_dump(content))
    return str(folder / "robot.yaml")


@pytest.mark.slow
def test_the_arm_example_installs_and_passes_its_tests(tmp_path, vision):
    source = shutil.copytree(ARM, tmp_path / "arm")
    install = ["install", "--quiet", "--no-deps", "--target", tmp_path / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}/t"], cwd=source, env=env, check=True)
    listed = cli("primitives", env=env)[1]["primitives"]
    assert [each["name"] for each in listed if each["package"] == "robot_agent_arm"] == ["pick", "place"]


def test_a_users_urdf_with_no_vacuum_maps_drives_and_docks(scene, tmp_path):
    scene.robot = profile(tmp_path)
    run = scene.run_skill("def it():\n    go((3, 2))\n    dock()")
    assert run.status == "done" and run.report["docked"] and run.distances_m((3, 2)).min() < 0.08


@pytest.mark.parametrize(
    ("old", "new", "urdf", "named"),
    [
        ("", "", {"left_wheel": "port"}, "'port'"),
        ("", "", {"lidar": "radar"}, "'radar'"),
        ("", "", {"left_wheel": "right_axle", "right_wheel": "left_axle"}, "'right_axle'"),
        ('<child link="laser"', '<child link="lazer"', {}, "'lazer'"),
        ('name="left_axle" type="continuous"', 'name="left_axle" type="fixed"', {}, "'left_axle'"),
        ("</robot>", '<link name="stray"/></robot>', {}, "'stray'"),
        ("</robot>", "", {}, "not valid XML"),
    ],
)
def test_a_broken_urdf_gets_the_name_of_the_link_or_joint(tmp_path, old, new, urdf, named):
    with pytest.raises(InputError, match=named):
        load_robot(profile(tmp_path, URDF.replace(old, new), **urdf))


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.sampled_from([None, "drop", "", "x", "0", "-1", "nan", "0 0 0", "1e99 0 0", "laser"]))
def test_any_damage_to_a_urdf_is_survived(tmp_path_factory, where, damage):
    root = ElementTree.fromstring(URDF)
    places = [(parent, child, key) for parent in root.iter() for child in parent for key in child.attrib or ["x"]]
    parent, child, key = places[where % len(places)]
    if damage == "drop":
        parent.remove(child)
    elif damage is None:
        child.attrib.pop(key, None)
    else:
        child.set(key, damage)
    with suppress(InputError):
        robot = load_robot(profile(tmp_path_factory.mktemp("urdf"), ElementTree.tostring(root, "unicode")))
        assert np.isfinite([*robot.profile.lidar_mount, robot.profile.camera.height_m]).all()


def test_a_real_actuator_rests_when_its_command_expires_though_the_agent_hangs(monkeypatch):
    told = []

    class Pump:
        actuators, sensors = (Actuator("pump"),), ()

        def __init__(self, _):
            self.act, self.close = told.append, lambda: None

    monkeypatch.setattr(parts, "plugin", lambda *_: Pump)
    pump, now_s = parts.Parts({"pump": {}}), time.monotonic()
    pump.act(Command(expires_s=now_s + 0.2, actuators={"pump": 1, "other": 1}), now_s)
    until(lambda: told == [{"pump": 1}, {}])
    pump.act(Command(expires_s=now_s, actuators={"pump": 1}), now_s + 1)
    pump.close()
    assert not any(told[1:])


@pytest.mark.parametrize("safety", [True, False])
def test_the_gymnasium_environment_conforms_and_is_seeded(safety):
    with gymnasium.make(ENVIRONMENT, safety=safety, render_mode="rgb_array") as env:
        check_env(env.unwrapped)

        def last_step(seed):
            env.reset(seed=seed)
            return [env.step(np.float32([-0.3, 0.2])) for _ in range(20)][-1]

        assert data_equivalence(last_step(1), last_step(1)) and not data_equivalence(last_step(1), last_step(2))


@pytest.mark.parametrize("safety", [True, False])
def test_only_the_filter_keeps_a_reckless_policy_off_the_stairs(tmp_path, safety):
    world = write_world(tmp_path, drops=[{"at": [2.4, 1.2], "size": [1.0, 2.2]}])
    with gymnasium.make(ENVIRONMENT, world=str(world), safety=safety) as env:
        env.reset(seed=0)
        for action in [(-0.3, 0)] * 25 + [(0, 0.5)] * 31 + [(1, 0)] * 120:
            *_, ended, _, info = env.step(np.float32(action))
            if ended:
                break
    assert info["fell"] != safety and info["swept_share"] > 0.03


def test_a_run_leaves_a_video_and_the_walkers_true_paths(tmp_path):
    world = write_world(tmp_path, walkers=[{"kind": "dog", "name": "Rex", "round": [[2.4, 0.5], [2.4, 1.9]]}])
    words = ["--world", world, "--no-camera", "--state", tmp_path, "--out", tmp_path]
    assert cli("run", "map the house", *words, "--video", tmp_path / "run.mp4")[0] == 0
    video = cv2.VideoCapture(str(tmp_path / "run.mp4"))
    frames = [video.read()[1] for _ in range(12)]
    assert frames[0].std() > 10 and np.abs(frames[0].astype(int) - frames[-1]).mean() > 1
    rows = list(csv.DictReader((tmp_path / "walkers.csv").read_text().splitlines()))
    assert {row["name"] for row in rows} == {"Rex"} and np.ptp([float(row["y"]) for row in rows]) > 0.5
    assert ".mp4" in cli("run", "dock", *words, "--video", tmp_path / "run.txt")[1]["message"]
