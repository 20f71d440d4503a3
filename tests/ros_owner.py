"""A ROS client for the tests: sends a goal over the topic, and prints what it saw once the job has ended.

--stop and --clear work the emergency stop. --stopped and --idle only wait for that state.
"""

import json
import sys
from collections import defaultdict

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

rclpy.init()
node, seen, status = rclpy.create_node("owner"), defaultdict(set), {}
WATCHED = {
    "scan": (LaserScan, lambda m: [len(m.ranges)]),
    "tf": (TFMessage, lambda m: [f"{t.header.frame_id}>{t.child_frame_id}" for t in m.transforms]),
    "map": (OccupancyGrid, lambda m: set(m.data)),
    "battery_state": (BatteryState, lambda m: [0 <= m.percentage <= 1]),
    "diagnostics": (DiagnosticArray, lambda m: [m.status[0].name]),
    "camera/image_raw": (Image, lambda m: [len(m.data) == m.height * m.step]),
    "camera/camera_info": (CameraInfo, lambda m: [m.header.frame_id]),
    "robot_agent/photo/compressed": (CompressedImage, lambda m: [m.format]),
    "robot_agent/markers": (MarkerArray, lambda m: [marker.text for marker in m.markers]),
}
for topic, (kind, read) in WATCHED.items():
    node.create_subscription(kind, topic, lambda m, t=topic, r=read: seen[t].update(r(m)), qos_profile_sensor_data)
node.create_subscription(String, "robot_agent/status", lambda m: status.update(json.loads(m.data)), 1)
answer = node.create_publisher(String, "robot_agent/answer", 1)


def take_the_last_option(message):
    if question := json.loads(message.data):
        answer.publish(String(data=question["options"][-1]))


node.create_subscription(String, "robot_agent/question", take_the_last_option, 1)


def spin_until(condition):
    while not condition():
        rclpy.spin_once(node, timeout_sec=0.1)


if sys.argv[1] in ("--stop", "--clear", "--stopped", "--idle"):
    spin_until(lambda: status)
    if sys.argv[1] in ("--stop", "--clear"):
        client = node.create_client(SetBool, "robot_agent/emergency_stop")
        client.wait_for_service()
        client.call_async(SetBool.Request(data=sys.argv[1] == "--stop"))
    spin_until(lambda: (status["state"] == "stopped") == sys.argv[1].startswith("--stop"))
    print(json.dumps(status))
    sys.exit()

goal = node.create_publisher(String, "robot_agent/goal", 1)
spin_until(lambda: status and goal.get_subscription_count())
before = status["job"] and status["job"]["number"]
goal.publish(String(data=sys.argv[1]))
spin_until(lambda: status["job"] and status["job"]["number"] != before)
if len(sys.argv) > 2:
    spin_until(lambda: not status["docked"])
    stopping = sys.argv[2] == "emergency_stop"
    client = node.create_client(SetBool if stopping else Trigger, f"robot_agent/{sys.argv[2]}")
    client.wait_for_service()
    client.call_async(SetBool.Request(data=True) if stopping else Trigger.Request())
spin_until(lambda: status["job"] and status["job"]["report"])
drivers = [[info.node_name, info.topic_type] for info in node.get_publishers_info_by_topic("/cmd_vel")]
print(json.dumps({**status, "cmd_vel": drivers, "seen": {topic: sorted(values) for topic, values in seen.items()}}))
