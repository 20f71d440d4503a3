"""Someone else's localiser, such as slam_toolbox or AMCL: its map, and its transform from map to odom."""

import math
from typing import Any

import cv2
import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from tf2_msgs.msg import TFMessage

from robot_agent import messages
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent.gridmap import GridMap
from robot_agent.ros.node import LATCHED, STATIC, Node
from robot_agent.ros.senses import Senses

SILENT_S = 3.0
NEAR_WALL_M = 0.2
MAX_MISFIT_SHARE = 0.5  # of the returns that fall on mapped cells


class Localiser:
    """`active` turns true when one is found, and stays so."""

    def __init__(self, node: Node, senses: Senses) -> None:
        self._node, self._senses, self._mode = node, senses, node.option("localisation")
        if self._mode not in ("auto", "own", "external"):
            raise InputError("Give localisation as auto, own or external.")
        self.active = False
        self.grid: GridMap | None = None
        self._open: Array = np.zeros((1, 1), bool)  # free cells that are far from any wall
        self._correction, self._until_s = Pose(), -math.inf
        self._look_for_one()
        # Simulated time may start late, and the localiser must be known before the first percept.
        node.create_timer(0.5, self._look_for_one, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _look_for_one(self) -> None:
        node, ours = self._node, (self._node.get_name(), self._node.get_namespace())
        if self.active or self._mode == "own":
            return
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name("map"))
        if self._mode == "external" or any((each.node_name, each.node_namespace) != ours for each in publishers):
            self.active = True
            node.withdraw("map")
            node.create_subscription(OccupancyGrid, "map", self._on_map, LATCHED)
            node.create_subscription(TFMessage, "/tf", lambda message: self._on_tf(message, SILENT_S), 100)
            node.create_subscription(TFMessage, "/tf_static", lambda message: self._on_tf(message, math.inf), STATIC)
            node.get_logger().info("Taking the map and the pose from another localiser.")

    def locate(self, odometry: Pose) -> Pose | str:
        """The robot's pose in the map, or why there is none to trust."""
        if not (grid := self.grid):
            return "the localiser has sent no map"
        if self._node.now_s > self._until_s:
            return f"no transform comes from {self._node.frames['map']} to {self._senses.odometry_frame}"
        pose, open_floor = self._correction.then(odometry), self._open
        if open_floor.shape == grid.frame.shape:  # or a new map is just arriving
            cells = grid.frame.index(pose.outward(self._senses.points_from(odometry)))
            if open_floor[cells].sum() > MAX_MISFIT_SHARE * (grid.free[cells] | grid.occupied[cells]).sum():
                return "the scan doesn't fit the localiser's map (give it an initial pose)"
        return pose

    def _on_map(self, message: Any) -> None:
        try:
            grid = messages.grid_of(message)
        except InputError as error:
            return self._node.get_logger().error(str(error))
        clear_m = cv2.distanceTransform((~grid.occupied).astype(np.uint8), cv2.DIST_L2, 3) * grid.frame.cell_m
        self._node.frames["map"] = message.header.frame_id.lstrip("/") or self._node.frames["map"]
        self._open, self.grid = grid.free & (clear_m > NEAR_WALL_M), grid

    def _on_tf(self, message: Any, life_s: float) -> None:
        for link in message.transforms:
            pose = messages.pose_of(link.transform.translation, link.transform.rotation)
            if link.child_frame_id.lstrip("/") == self._senses.odometry_frame and all(map(math.isfinite, pose)):
                self._correction, self._until_s = pose, self._node.now_s + life_s
