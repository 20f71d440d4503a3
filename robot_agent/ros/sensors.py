"""The sensors node: the LiDAR and the camera."""

import math
import threading
import time
from contextlib import ExitStack
from contextlib import closing as closed

import numpy as np
from nav_msgs.msg import Odometry
from robot_agent_drivers.lidar import Lidar
from robot_agent_hardware.body import open_camera

from robot_agent import messages
from robot_agent.errors import InputError
from robot_agent.perception.sync import Beams, OdometryLog
from robot_agent.ros.devices import SensorTopics
from robot_agent.ros.node import SENSOR, Node

PERIOD_S = 0.1


def main(closing: threading.Event) -> None:
    node, odometry = Node("sensors"), OdometryLog()
    if not (robot := node.hardware):
        raise InputError("The sensors node needs a robot profile. Set its `robot` parameter.")
    mount, scanned_s = robot.mount(), 0.0
    node.create_subscription(Odometry, "odom", lambda m: odometry.add(*messages.stamped_pose(m)), SENSOR)
    with ExitStack() as stack:
        lidar = stack.enter_context(closed(Lidar(robot.lidar.driver, robot.lidar.port, robot.lidar.baud)))
        camera = (
            stack.enter_context(closed(open_camera(robot.camera))) if robot.camera and node.profile.camera else None
        )
        lidar.first_beams()
        topics = SensorTopics(node, mount)

        def publish() -> None:
            nonlocal scanned_s
            if (beams := lidar.beams()) and beams.times_s[-1] > scanned_s:
                scanned_s = beams.times_s[-1]
                beams = beams._replace(times_s=beams.times_s + node.now_s - time.monotonic())
                if len(odometry):
                    # Fixed bins can't carry each beam's time, so the scan is straightened here.
                    time_s = float(beams.times_s[-1])
                    scan = mount.scan(odometry.place(beams, mount), odometry.at(time_s), time_s)
                    angles = (scan.angles_rad - mount.pose.yaw) * (-1 if mount.upside_down else 1) % math.tau
                    beams = Beams(angles, scan.ranges_m, np.array([time_s]))
                topics.publish_scan(beams)
            if camera and (frame := camera.take()) is not None:
                topics.publish_frame(frame, node.now_s)

        node.create_timer(PERIOD_S, publish)
        node.spin_until(closing)
