"""The simulator as a node, in place of the base and the sensors. It publishes /clock."""

import json
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np
from robot_agent_sim.body import SimBody
from robot_agent_sim.worldfile import load_world
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from robot_agent import messages
from robot_agent.body import BodyOptions
from robot_agent.files import writable_folder
from robot_agent.perception.sync import Beams, Mount
from robot_agent.ros.devices import BaseTopics, SensorTopics
from robot_agent.ros.node import LATCHED, Node

STEP_S = 0.05
START_S = 1.0  # a time of zero means "no time yet" to ROS


def main(closing: threading.Event) -> None:
    node = Node("sim")
    out = node.option("out") and writable_folder(Path(node.option("out")))
    world, seed, camera = node.option("world"), node.option("seed"), node.option("camera")
    options = BodyOptions(world, seed, camera, keep_truth=bool(out), realism=node.option("realism"))
    body = SimBody(load_world(options.world, node.profile.radius_m), options, node.profile, STEP_S)
    percept = body.sense()
    base, sensors = BaseTopics(node, lambda: percept.time_s), SensorTopics(node, Mount())
    clock = node.publisher(Clock, "/clock")
    node.publisher(String, "robot_agent/briefing", LATCHED)({"data": json.dumps(asdict(body.briefing))})

    def step() -> None:
        nonlocal percept
        body.act(base.command)
        percept = body.sense()
        time_s = START_S + percept.time_s
        clock({"clock": messages.stamp(time_s)})
        base.publish(percept, base.command.turn_rad_s, time_s)
        if percept.scan and round(time_s / STEP_S) % 2:
            sensors.publish_scan(Beams(percept.scan.angles_rad, percept.scan.ranges_m, np.array([time_s])))
        if percept.frame is not None:
            sensors.publish_frame(percept.frame, time_s)

    node.create_timer(STEP_S / node.option("speed"), step)
    try:
        node.spin_until(closing)
    finally:
        body.close(out)
