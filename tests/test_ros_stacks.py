"""Beside other people's nodes, which real rclpy nodes play."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from rigs import ROS_PYTHON, node, ros_environment, small_room, started
from robot_agent_sim.worldfile import load_world

from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame, GridMap, write_map

pytestmark = pytest.mark.skipif(not ROS_PYTHON.exists(), reason="scripts/setup-ros has not been run")
HERE = Path(__file__).parent
FOREIGN = {"base/contacts": "hidden/contacts", "robot_agent/briefing": "hidden/briefing"}


def scene(*words, space=""):
    command = [ROS_PYTHON, HERE / "ros_stack.py", *map(str, words)]
    return json.loads(subprocess.check_output(command, env=ros_environment() | {"SPACE": space}, timeout=300))


def brain(stack, state, remaps=None, **parameters):
    nodes = ("safety", "perception", "agent")
    return {
        name: stack.enter_context(node(name, remaps, use_sim_time=True, state=state, **parameters)) for name in nodes
    }


def test_it_drives_under_their_localiser_and_mux(tmp_path):
    world, origin = load_world(str(file := small_room(tmp_path)), 0.11), Pose(4, -2, 0.7)
    floor, goal = world.floor, origin.then(Pose(1.5, 0.6, 1.5))
    theirs = GridMap(
        Frame(origin.then(floor.frame.origin), floor.frame.cell_m, floor.frame.shape), floor.free, ~floor.free
    )
    with ExitStack() as stack:
        words = ["amcl", write_map(theirs, tmp_path), list(origin.then(world.dock)), list(goal)]
        amcl = stack.enter_context(
            started(ROS_PYTHON, HERE / "ros_stack.py", *words, env=ros_environment(), stdout=subprocess.PIPE)
        )
        brain(stack, tmp_path, {"cmd_vel": "mux/agent"}, robot="turtlebot3")
        assert amcl.stdout.readline().strip() == b"found"  # before simulated time has started
        stack.enter_context(node("sim", FOREIGN, robot="turtlebot3", world=file, speed=2.0))
        seen = json.loads(amcl.stdout.readline())
    assert np.allclose(seen["ended"], goal, atol=0.12)
    assert np.allclose(seen["published"], seen["ended"], atol=0.02) and np.allclose(
        seen["plan_end"], goal.xy, atol=0.05
    )
    assert max(seen["remaining_m"]) > 0.8 and seen["remaining_m"][-1] < 0.2
    assert (seen["map_publishers"], seen["corrections"], seen["idle_commands"]) == (["theirs"], 1, 0)
    assert seen["fault"] == "no transform comes from map to odom"


@pytest.mark.slow
def test_the_usual_interfaces_in_a_namespace(tmp_path, vision):
    with ExitStack() as stack:
        space = {"__ns": "/r1"}
        stack.enter_context(node("sim", space, world=small_room(tmp_path), frame_prefix="r1/", speed=2.0))
        brain(stack, tmp_path, space, frame_prefix="r1/")
        seen = scene("clients", space="/r1")
    assert seen["done"] == ["succeeded", "done", True] and seen["cancelled"] == ["canceled", "cancelled"]
    assert np.allclose(seen["reached"], (1.5, 0.7, 1.0), atol=0.12) and "doesn't fit" in seen["refused"]
    assert seen["elsewhere"] == ["aborted", "Give the pose in one of these frames: r1/map, r1/odom, r1/base_link."]
    assert seen["frames"] == ["r1/map>r1/odom", "r1/odom>r1/base_link"] and seen["detections"] == "r1/base_link"
    assert set(seen["topics"]) <= {"/tf", "/tf_static", "/clock", "/diagnostics", "/rosout", "/parameter_events"}
    assert min(seen["variances"]) > 0 and "external" in seen["described"]
    assert len(ElementTree.fromstring(seen["urdf"]).findall("joint")) == 3


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGHUP"])
def test_a_base_with_no_timeout_is_stopped_when_the_safety_node_ends(tmp_path, ending):
    with ExitStack() as stack:
        stack.enter_context(node("sim", FOREIGN, robot="turtlebot3", world=small_room(tmp_path), speed=2.0))
        nodes = brain(stack, tmp_path, robot="turtlebot3")
        assert scene("no_timeout", nodes["safety"].pid, ending)["stopped"]


@pytest.mark.slow
def test_a_turtlebot4_docks_by_its_own_actions_and_stops_for_its_hazards(tmp_path):
    with ExitStack() as stack:
        hidden = FOREIGN | {"cmd_vel": "hidden/cmd_vel"}
        stack.enter_context(node("sim", hidden, world=small_room(tmp_path), camera=False, speed=2.0))
        output = stack.enter_context((tmp_path / "actions").open("w"))
        stack.enter_context(started(ROS_PYTHON, HERE / "ros_create3.py", env=ros_environment(), stdout=output))
        brain(stack, tmp_path, robot="turtlebot4")
        seen = scene("turtlebot4")
    assert seen["states"] == ["canceled", "succeeded", "succeeded"] and seen["docked"]
    assert (tmp_path / "actions").read_text().splitlines() == ["undock cancelled", "dock done"]
    assert seen["reasons"] == ["a wheel has dropped", "the base's hazard_detection is silent"]
    assert not {"dock", "bumper", "cliff sensors"} & {*seen["lacks"]}
