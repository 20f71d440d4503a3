"""Makes the simulator look like a Create 3. It prints a line for each action, and takes hazards from test/hazard."""

import contextlib
import json
import math

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import DockStatus, HazardDetectionVector
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import String

from robot_agent import messages
from robot_agent.geometry import wrap
from robot_agent.ros.node import SENSOR, fill

rclpy.init()
node = rclpy.create_node("create3")
wheels = node.create_publisher(Twist, "hidden/cmd_vel", 1)
hazards = node.create_publisher(HazardDetectionVector, "hazard_detection", SENSOR)
dock_status = node.create_publisher(DockStatus, "dock_status", SENSOR)
now = {"hazard": [], "waiting": []}


def report():
    now["docked"] = now["dock"].distance_m(now["pose"]) < 0.025
    dock_status.publish(DockStatus(is_docked=now["docked"]))
    if now["hazard"] is not None:
        found = [{"type": kind, "header": {"frame_id": frame}} for kind, frame in now["hazard"]]
        hazards.publish(fill(HazardDetectionVector(), {"detections": found}))


def on_odometry(message):
    now["pose"] = messages.stamped_pose(message)[1]
    now.setdefault("dock", now["pose"])
    report()
    while now["waiting"]:
        now["waiting"].pop().set_result(None)


def undocking():
    while now["dock"].to(now["pose"]).x > -0.35:
        yield -0.2, 0.0
    while abs(now["dock"].to(now["pose"]).yaw) < 2.9:
        yield 0.0, 1.5


def docking():
    while not now["docked"]:
        _, y, yaw = now["dock"].to(now["pose"])
        turn = 3 * wrap(-math.atan2(y, 0.12) - yaw)
        yield 0.1 * (abs(turn) < 1), turn


def serve(kind, name, steps):
    async def execute(goal):
        for speed, turn in steps():
            if goal.is_cancel_requested:
                goal.canceled()
                break
            wheels.publish(fill(Twist(), {"linear": {"x": float(speed)}, "angular": {"z": turn}}))
            now["waiting"].append(step := Future())
            await step
        else:
            goal.succeed()
        print(name, "cancelled" if goal.status == 5 else "done", flush=True)
        return kind.Result(is_docked=now["docked"])

    group = rclpy.callback_groups.ReentrantCallbackGroup()
    return ActionServer(
        node, kind, name, execute, callback_group=group, cancel_callback=lambda _: CancelResponse.ACCEPT
    )


servers = serve(Dock, "dock", docking), serve(Undock, "undock", undocking)
node.create_subscription(Odometry, "odom", on_odometry, 10)
node.create_subscription(TwistStamped, "cmd_vel", lambda message: wheels.publish(message.twist), 1)
node.create_subscription(String, "test/hazard", lambda message: now.update(hazard=json.loads(message.data)), 1)
with contextlib.suppress(rclpy.executors.ExternalShutdownException):
    rclpy.spin(node)
