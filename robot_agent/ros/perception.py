"""The perception node: /scan in; out come its returns in the odometry frame, straightened and less blind sectors."""

import threading

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from robot_agent import messages
from robot_agent.geometry import Array
from robot_agent.ros.node import SENSOR, Node
from robot_agent.ros.senses import Senses

FIELDS = [{"name": name, "offset": 4 * k, "datatype": PointField.FLOAT32, "count": 1} for k, name in enumerate("xyz")]


def main(closing: threading.Event) -> None:
    node = Node("perception")
    senses, publish = Senses(node), node.publisher(PointCloud2, "robot_agent/points", SENSOR)

    def placed(points: Array, time_s: float) -> None:
        xyz = np.column_stack([points, np.zeros(len(points))]).astype("<f4")
        size = {"height": 1, "width": len(xyz), "point_step": 12, "row_step": xyz.nbytes, "is_dense": True}
        header = messages.header(time_s, senses.odometry_frame)
        publish({"header": header, "fields": FIELDS, **size, "data": np.frombuffer(xyz.tobytes(), np.uint8)})

    senses.watch_scans(placed)
    node.spin_until(closing)
