"""Plays someone else's ROS stack and its clients. The first argument names a scene, and it prints what it saw."""

import json
import math
import os
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as Plan
from rcl_interfaces.srv import DescribeParameters
from rclpy.action import ActionClient
from robot_agent_msgs.action import Tell
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

from robot_agent import messages
from robot_agent.geometry import Pose
from robot_agent.gridmap import read_map
from robot_agent.ros.node import LATCHED, fill

rclpy.init()
node, heard = rclpy.create_node("theirs", namespace=os.environ.get("SPACE", "")), defaultdict(list)


def listen(kind, topic, qos=100):
    node.create_subscription(kind, topic, heard[topic].append, qos)


def spin_until(condition, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline
        rclpy.spin_once(node, timeout_sec=0.05)


def spin_for(seconds):
    end = time.monotonic() + seconds
    spin_until(lambda: time.monotonic() > end)


def status():
    spin_until(lambda: heard["robot_agent/status"])
    return json.loads(heard["robot_agent/status"][-1].data)


def publish(kind, topic, fields):
    publisher = node.create_publisher(kind, topic, 1)
    spin_until(publisher.get_subscription_count)
    spin_for(0.3)
    publisher.publish(fill(kind(), fields))


def act(kind, name, fields, cancel_when=lambda: False):
    """The goal's final state, its result and its feedback."""
    client, feedback = ActionClient(node, kind, name), []
    spin_until(client.server_is_ready)
    spin_until((sent := client.send_goal_async(fill(kind.Goal(), fields), lambda m: feedback.append(m.feedback))).done)
    ended = sent.result().get_result_async()
    spin_until(lambda: ended.done() or cancel_when())
    if not ended.done():
        sent.result().cancel_goal_async()
    spin_until(ended.done)
    client.destroy()
    return {4: "succeeded", 5: "canceled", 6: "aborted"}[ended.result().status], ended.result().result, feedback


def stamped(pose, frame="map"):
    return {"header": messages.header(0, frame), "pose": messages.pose(pose)}


def where():
    spin_for(0.3)
    return messages.pose_of((pose := heard["robot_agent/pose"][-1].pose.pose).position, pose.orientation)


def amcl(map_file, start, goal):
    """Its map is where the robot starts at `start`. Commands come to its mux, which passes them on."""
    grid, tf = read_map(Path(map_file)), node.create_publisher(TFMessage, "/tf", 10)
    maps = node.create_publisher(OccupancyGrid, "map", LATCHED)
    maps.publish(fill(OccupancyGrid(), messages.occupancy_grid(grid, 0)))
    node.create_subscription(Twist, "mux/agent", node.create_publisher(Twist, "cmd_vel", 1).publish, 1)
    listen(Twist, "mux/agent")
    spin_until(maps.get_subscription_count)
    print("found", flush=True)
    spin_until(lambda: heard["odom"])
    correction = Pose(*json.loads(start)).then(messages.stamped_pose(heard["odom"][-1])[1].to(Pose()))
    link = {"transforms": [messages.transform(0, "map", "odom", correction)]}
    timer = node.create_timer(0.1, lambda: tf.publish(fill(TFMessage(), link)))
    status()
    state, result, feedback = act(NavigateToPose, "navigate_to_pose", {"pose": stamped(Pose(*json.loads(goal)))})
    assert state == "succeeded", result
    ended = correction.then(messages.stamped_pose(heard["odom"][-1])[1])
    spin_for(1.5)
    heard["mux/agent"].clear()
    timer.cancel()
    spin_until(lambda: status()["fault"])
    return {
        "ended": ended,
        "published": where(),
        "remaining_m": [each.distance_remaining for each in feedback],
        "plan_end": [(end := heard["plan"][-1].poses[-1].pose.position).x, end.y],
        "map_publishers": [each.node_name for each in node.get_publishers_info_by_topic("/map")],
        "corrections": len(
            {t.transform.translation.x for m in heard["/tf"] for t in m.transforms if t.child_frame_id == "odom"}
        ),
        "idle_commands": len(heard["mux/agent"]),
        "fault": status()["fault"],
    }


def clients():
    """The usual interfaces of a robot that localises itself, in a namespace and with a prefix."""
    listen(Detection3DArray, "robot_agent/detections")
    listen(String, "robot_description", LATCHED)
    status()
    done = act(Tell, "robot_agent/tell", {"text": "go to room 1"})
    publish(PoseStamped, "goal_pose", stamped(Pose(1.5, 0.7, 1.0), "r1/map"))
    spin_until(lambda: status()["job"]["number"] == 2 and status()["job"]["report"])
    reached = where()
    publish(
        PoseWithCovarianceStamped,
        "initialpose",
        stamped(Pose(9, 9), "r1/map") | {"pose": {"pose": messages.pose(Pose(9, 9))}},
    )
    spin_until(lambda: status()["refused"])
    refused = status()["refused"]
    elsewhere = act(NavigateToPose, "navigate_to_pose", {"pose": stamped(Pose(), "earth")})
    cancelled = act(
        Tell, "robot_agent/tell", {"text": "clean the house"}, lambda: reached.distance_m(status()["pose"]) > 0.1
    )
    client = node.create_client(DescribeParameters, "agent/describe_parameters")
    spin_until(client.service_is_ready)
    spin_until((described := client.call_async(DescribeParameters.Request(names=["localisation"]))).done)
    return {
        "done": [done[0], done[1].status, any(each.progress for each in done[2])],
        "reached": reached,
        "refused": refused,
        "elsewhere": [elsewhere[0], elsewhere[1].error_msg],
        "cancelled": [cancelled[0], cancelled[1].status],
        "frames": sorted({f"{t.header.frame_id}>{t.child_frame_id}" for m in heard["/tf"] for t in m.transforms}),
        "variances": [heard[topic][-1].pose.covariance[0] for topic in ("odom", "robot_agent/pose")],
        "detections": heard["robot_agent/detections"][-1].header.frame_id,
        "urdf": heard["robot_description"][-1].data,
        "described": described.result().descriptors[0].description,
        "topics": [name for name, _ in node.get_topic_names_and_types() if not name.startswith("/r1/")],
    }


def no_timeout(pid, name):
    """As a TurtleBot 3, which keeps to the last command for good. The safety node is ended while it drives."""
    listen(Twist, "cmd_vel")
    status()
    publish(String, "robot_agent/goal", {"data": "clean the house"})
    spin_until(lambda: heard["cmd_vel"] and heard["cmd_vel"][-1].linear.x > 0.1)
    os.kill(int(pid), getattr(signal, name))
    spin_for(0.5)
    spin_until(lambda: not math.hypot(heard["cmd_vel"][-1].linear.x, heard["cmd_vel"][-1].angular.z), 10)
    return {"stopped": True}


def turtlebot4():
    def verdict_after(hazard, word):
        publish(String, "test/hazard", {"data": json.dumps(hazard)})
        spin_until(lambda: word in str(json.loads(heard["robot_agent/verdict"][-1].data)["reason"]))
        return json.loads(heard["robot_agent/verdict"][-1].data)["reason"]

    listen(String, "robot_agent/verdict")
    start = Pose(*status()["pose"])
    stopped = act(Tell, "robot_agent/tell", {"text": "go to room 1"}, lambda: start.distance_m(status()["pose"]) > 0.05)
    away = act(Tell, "robot_agent/tell", {"text": "go to room 1"})
    home = act(Tell, "robot_agent/tell", {"text": "go back to the dock"})
    spin_for(0.6)
    reasons = verdict_after([[4, "wheel_drop_left"]], "wheel"), verdict_after(None, "hazard")
    return {"states": [stopped[0], away[0], home[0]], "reasons": reasons, **status()}


listen(String, "robot_agent/status", LATCHED)
listen(PoseWithCovarianceStamped, "robot_agent/pose")
listen(Odometry, "odom")
listen(TFMessage, "/tf")
listen(Plan, "plan", LATCHED)
print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
