"""Real rclpy, with each node in a process of its own."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import cli, coverage, truth
from rigs import ASKING, ROS_PYTHON, add_skills, emulated, node, ros_environment, small_room, started, until
from robot_agent_sim.emulators import roomba

from robot_agent.client import Client

needs_rclpy = pytest.mark.skipif(not ROS_PYTHON.exists(), reason="scripts/setup-ros has not been run")


def ask(*words):
    command = [ROS_PYTHON, Path(__file__).with_name("ros_owner.py"), *words]
    return json.loads(subprocess.check_output(command, env=ros_environment(), timeout=200))


def brain(stack, **parameters):
    return {name: stack.enter_context(node(name, **parameters)) for name in ("safety", "perception", "agent")}


@needs_rclpy
@pytest.mark.slow
def test_a_room_is_cleaned_from_a_goal_sent_over_a_topic(tmp_path, vision):
    world = small_room(tmp_path)
    with ExitStack() as stack:
        stack.enter_context(node("sim", world=world, out=tmp_path, speed=2.0))
        brain(stack, use_sim_time=True, state=tmp_path)
        status = ask("clean the house")
        add_skills(tmp_path, ASKING)
        asked = ask("snap")
        stopped = ask("clean the house", "emergency_stop")
    seen = status["seen"]
    assert (status["job"]["report"]["status"], status["docked"]) == ("done", True) and coverage(world, tmp_path) > 0.9
    assert status["cmd_vel"] == [["safety", "geometry_msgs/msg/Twist"]]
    assert (seen["scan"], seen["tf"], seen["map"]) == ([360], ["map>odom", "odom>base_link"], [-1, 0, 100])
    assert seen["battery_state"] == seen["camera/image_raw"] == [True] and "room 1" in seen["robot_agent/markers"]
    assert not status["job"]["report"]["notices"], "the camera's sights must reach the agent"
    assert seen["diagnostics"] and seen["camera/camera_info"]
    assert asked["job"]["said"] == ["You chose coffee"] and asked["seen"]["robot_agent/photo/compressed"] == ["jpeg"]
    assert (stopped["state"], stopped["job"]["report"]["status"]) == ("stopped", "cancelled")


@needs_rclpy
@pytest.mark.slow
def test_it_drives_someone_elses_base_by_stamped_twists(tmp_path):
    with ExitStack() as stack:
        # The simulator stands in for a TurtleBot, with all but the standard topics moved out of the way.
        hidden = {"base/contacts": "hidden/a", "robot_agent/briefing": "hidden/b"}
        stack.enter_context(
            node("sim", hidden, robot="turtlebot3", world=small_room(tmp_path), out=tmp_path, stamped=True, speed=2.0)
        )
        brain(stack, robot="turtlebot3", use_sim_time=True, state=tmp_path, console=0)
        status = ask("go to room 1")
        assert Client.find(tmp_path).home()["rooms"][0]["name"] == "room 1"
    assert status["job"]["report"]["status"] == "done" and truth(tmp_path)[-1, 1] > 0.7
    assert status["cmd_vel"] == [["safety", "geometry_msgs/msg/TwistStamped"]] and "dock" in status["lacks"]


@needs_rclpy
@pytest.mark.slow
def test_ros_and_the_command_line_share_one_stop_that_outlasts_a_restart(tmp_path):
    def stored():
        return cli("limits", "--state", tmp_path)[1]["emergency_stop"]

    with node("sim", world=small_room(tmp_path), camera=False):
        with ExitStack() as stack:
            brain(stack, use_sim_time=True, state=tmp_path, camera=False)
            cli("stop", "--state", tmp_path)
            assert ask("--stopped") and stored()
            assert ask("--clear") and not stored()
            assert ask("--stop") and stored()
        with ExitStack() as stack:
            brain(stack, use_sim_time=True, state=tmp_path, camera=False)
            assert ask("--stopped")["docked"]
            cli("resume", "--state", tmp_path)
            assert ask("--idle") and ask("go to room 1")["job"]["report"]["status"] == "done"


@needs_rclpy
def test_a_serial_roomba_stops_when_nodes_die(tmp_path):
    with emulated("create2-ld19", small_room(tmp_path), tmp_path) as rig, ExitStack() as stack:
        nodes = {name: stack.enter_context(node(name, robot=rig.profile_file)) for name in ("base", "sensors")}
        nodes |= brain(stack, robot=rig.profile_file, state=tmp_path, goal="clean")
        until(lambda: rig.cruising() and rig.wheels.power != "off")
        nodes["agent"].kill()
        until(lambda: not rig.moving() and rig.wheels.power == "off")
        nodes["base"].kill()
        until(lambda: rig.base.device.mode == roomba.PASSIVE and not rig.base.device._streaming)


@pytest.mark.skipif(not shutil.which("ros2"), reason="ROS 2 is not installed")
def test_the_launch_file(tmp_path):
    file = Path(__file__).parents[1] / "launch/vacuum.launch.py"
    arguments = [f"world:={small_room(tmp_path)}", "goal:=go to room 1", f"state:={tmp_path}", f"out:={tmp_path}"]
    environment = os.environ | {"ROS_DOMAIN_ID": ros_environment()["ROS_DOMAIN_ID"]}
    with started("ros2", "launch", file, *arguments, env=environment) as process:
        until(lambda: (tmp_path / "report.json").exists() or process.poll() is not None, 240)
        process.send_signal(signal.SIGINT)
        process.wait(30)
    assert json.loads((tmp_path / "report.json").read_text())["status"] == "done"
