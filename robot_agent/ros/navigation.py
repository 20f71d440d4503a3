"""What RViz and Nav2's clients expect: poses to go to, an initial pose, the plan, and the pose with its covariance."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Path

from robot_agent import messages
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose, length_m
from robot_agent.operations.context import Context
from robot_agent.operations.drawing import go_to_pose
from robot_agent.reports import RobotStatus
from robot_agent.ros.actions import JobAction
from robot_agent.ros.body import TopicBody
from robot_agent.ros.node import LATCHED, Node, optional
from robot_agent.runtime.view import View

PLAN_EVERY = 4  # points of a path
POSE_SIGMAS, LOST_SIGMAS = (0.04, 0.02), (10.0, math.pi)  # in metres and radians


class Navigation:
    """Beside a running Nav2, the names that it has too go under robot_agent/, and RViz's goals are left to it."""

    def __init__(self, node: Node, context: Context, body: TopicBody, refuse: Callable[[str], None]) -> None:
        self._node, self._context, self._service, self._senses = node, context, context.service, body.senses
        self._localiser = body.localiser
        self._refuse, self._path, self._started_s = refuse, np.empty((0, 2)), 0.0
        space = "robot_agent/" if self._nav2_runs() else ""
        self._plan = node.publisher(Path, f"{space}plan", LATCHED)
        self._pose = node.publisher(PoseWithCovarianceStamped, "robot_agent/pose")
        node.create_subscription(PoseStamped, f"{space}goal_pose", self._on_goal_pose, 1)
        node.create_subscription(PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 1)
        if nav2 := optional("nav2_msgs.action"):
            name = f"{space}navigate_to_pose"
            JobAction(node, self._service, nav2.NavigateToPose, name, lambda g, _: self._go(g.pose), self._feedback)
        self._shares_names = not space

    def publish(self, view: View) -> None:
        header, outward = messages.header(view.percept.time_s, "map"), view.to_published
        covariance = messages.covariance(*(LOST_SIGMAS if view.lost or view.provisional else POSE_SIGMAS))
        self._pose(
            {"header": header, "pose": {"pose": messages.pose(outward.then(view.pose)), "covariance": covariance}}
        )
        if view.path is not self._path:
            self._path, points = view.path, outward.outward(np.vstack([view.path[:-1:PLAN_EVERY], view.path[-1:]]))
            self._plan(
                {"header": header, "poses": [{"header": header, "pose": messages.pose(p)} for p in _poses(points)]}
            )

    def _nav2_runs(self) -> bool:
        node = self._node
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name("navigate_to_pose") + "/_action/status")
        return any(each.node_name != node.get_name() for each in publishers)

    def _on_goal_pose(self, message: Any) -> None:
        try:
            if self._shares_names and self._nav2_runs():
                raise InputError("Nav2 has started, so goal_pose is left to it.")
            self._go(message)
        except InputError as error:
            self._refuse(str(error))

    def _go(self, stamped: Any) -> int:
        x, y, yaw = self._in_our_map(stamped.header, stamped.pose)
        self._started_s = self._node.now_s
        return go_to_pose(self._context, (x, y), math.degrees(yaw), instead=True)

    def _on_initial_pose(self, message: Any) -> None:
        def place() -> None:
            try:
                self._service.place(self._in_our_map(message.header, message.pose.pose))
            except InputError as error:
                self._refuse(str(error))

        if not self._localiser.active:  # or it is meant for the other localiser
            self._service.threads.start("initial pose", place)

    def _in_our_map(self, header: Any, given: Any) -> Pose:
        view, pose = self._service.view, messages.pose_of(given.position, given.orientation)
        if self._localiser.active and not view.percept.map_pose:
            raise InputError(f"The robot has no pose yet, as {view.fault or 'the localiser has only just started'}.")
        origins = {
            self._node.frames["map"]: view.to_published.to(Pose()),
            self._senses.odometry_frame: view.pose.then(view.percept.odometry.to(Pose())),
            self._senses.base_frame: view.pose,
        }
        if (frame := header.frame_id.lstrip("/") or self._node.frames["map"]) not in origins:
            raise InputError(f"Give the pose in one of these frames: {', '.join(origins)}.")
        if not all(map(math.isfinite, pose)):
            raise InputError("The pose is not numbers.")
        return origins[frame].then(pose)

    def _feedback(self, _: RobotStatus) -> messages.Fields:
        view, now_s, left_m = self._service.view, self._node.now_s, 0.0
        with suppress(ValueError):  # there is no path yet
            left_m = length_m(view.path[np.hypot(*(view.path - view.pose.xy).T).argmin() :])
        here = messages.pose(view.to_published.then(view.pose))
        return {
            "current_pose": {
                "header": {"stamp": messages.stamp(now_s), "frame_id": self._node.frames["map"]},
                "pose": here,
            },
            "navigation_time": messages.stamp(now_s - self._started_s),
            "estimated_time_remaining": messages.stamp(left_m / view.profile.max_speed_m_s),
            "distance_remaining": left_m,
        }


def _poses(points: Array) -> list[Pose]:
    """Each faces along the path."""
    east, north = (np.gradient(points, axis=0) if len(points) > 1 else 0 * points).T
    return [Pose(*row) for row in np.column_stack([points, np.arctan2(north, east)]).tolist()]
