"""The agent node: goals and percepts in; wishes, the map and status out."""

import threading
from contextlib import ExitStack

from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.planner.client import Endpoint
from robot_agent.planner.models import Settings
from robot_agent.ros.body import RemoteSafety, TopicBody
from robot_agent.ros.node import Node
from robot_agent.ros.outlet import Outlet
from robot_agent.rules.limits import note_real_robot
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.service import Service
from robot_agent.runtime.threads import Threads
from robot_agent.safety.filter import sensor_fault

DISCOVERY_S = 2.0  # for another stack's nodes to be found


def main(closing: threading.Event) -> None:
    node, ended, threads = Node("agent"), threading.Event(), Threads()
    body, guard = TopicBody(node, closing), RemoteSafety(node)
    threads.start("ros", lambda: node.spin_until(ended), ended.set)
    try:
        endpoint = Endpoint.named(node.option("llm_url"), node.option("model"))
        closing.wait(DISCOVERY_S)
        while reason := _not_ready(node, body, guard):
            node.get_logger().info(f"Waiting, as {reason}.", throttle_duration_sec=5)
            if closing.wait(0.1):
                return
        with Context(node.state_folder(), Settings(endpoint)) as context, ExitStack() as stack:
            database, floor = context.database, str(node.option("floor") or "")
            if not (floor in ("", "new") or floor.isdecimal()):
                raise InputError("Give floor as a stored floor's number, or new.")
            chosen = int(floor) if floor.isdecimal() else floor or None
            robot = Robot(body, database, node.keep_out(), guard=guard, own_vision=False, floor=chosen)
            if node.hardware:
                note_real_robot(database)
            service = context.served = Service(robot, context.library, context.settings, node.get_logger().info)
            if str(address := node.option("console")).lower() not in ("none", "false", ""):
                node.get_logger().info(f"The console is at {_start_console(address, node, service, stack)}")
            stack.callback(robot.close)
            outlet = Outlet(node, context, body)
            service.threads.start("ros maps", lambda: outlet.publish_maps(closing), closing.set)
            service.watchers += [outlet.publish, lambda _: service.close() if closing.is_set() else None]
            node.get_logger().info("Ready for goals on robot_agent/goal.")
            if goal := node.option("goal"):
                outlet.submit(goal)
            service.serve()
    finally:
        guard.stand_by()
        threads.close()


def _start_console(address: object, node: Node, service: Service, stack: ExitStack) -> str:
    from robot_agent.console.server import Console

    host, _, port = ("8765" if str(address).lower() == "true" else str(address)).rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise InputError("Give console as true, a port, or host:port.")
    console = Console(node.state_folder(), host or "127.0.0.1", int(port), node.option("mqtt"))
    stack.callback(console.close)
    console.start(service)
    return console.link


def _not_ready(node: Node, body: TopicBody, guard: RemoteSafety) -> str | None:
    if not guard.state:
        return "the safety node is silent"
    if node.hardware is None and body.briefing.dock is None:
        return "the simulator is silent"
    percept = body.sense()
    # Until the base has said whether it is on its dock, a new map would start without one.
    if len(percept.cliffs) != len(node.profile.cliff_bearings_rad):
        return percept.fault or "the base is silent"
    return sensor_fault(percept)
