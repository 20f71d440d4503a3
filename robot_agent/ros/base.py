"""The base node: /cmd_vel in, odometry out. The port itself is owned by a process that outlives this one."""

import threading
import time
from contextlib import closing as closed
from dataclasses import replace

from robot_agent_hardware.link import BaseLink

from robot_agent.body import Command
from robot_agent.errors import InputError
from robot_agent.parts import Parts
from robot_agent.ros.devices import BaseTopics
from robot_agent.ros.node import Node

PERIOD_S = 0.03


def main(closing: threading.Event) -> None:
    node = Node("base")
    if not node.hardware:
        raise InputError("The base node needs a robot profile. Set its `robot` parameter.")
    with closed(BaseLink(node.hardware.base)) as link, closed(Parts(node.hardware.part_settings)) as parts:
        heard_s = link.first_reading().odometry_time_s

        def drive(command: Command) -> None:
            link.send(command)
            parts.act(command, time.monotonic())

        topics = BaseTopics(node, time.monotonic, drive)

        def publish() -> None:
            nonlocal heard_s
            percept = replace(link.read(), readings=parts.sense())
            if percept.odometry_time_s > heard_s:
                heard_s = percept.odometry_time_s
                topics.publish(percept, link.turn_rad_s, node.now_s - (percept.time_s - heard_s))

        node.create_timer(PERIOD_S, publish)
        node.spin_until(closing)
