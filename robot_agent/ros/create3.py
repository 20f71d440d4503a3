"""The Create 3, which is the base of a TurtleBot 4: its hazards, its dock state and its own docking."""

import math
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient

from robot_agent.errors import InputError
from robot_agent.ros.node import SENSOR, Node, optional

BUMP, CLIFF, STALL, WHEEL_DROP = 1, 2, 3, 4
BUMPS_DEG = {"bump_left": 60, "bump_front_left": 30, "bump_front_right": -30, "bump_right": -60}
CLIFFS = ("cliff_side_left", "cliff_front_left", "cliff_front_right", "cliff_side_right")
HAZARDS_S = 0.3  # they come at 62 Hz
SILENT = "the base's hazard_detection is silent"


def _interfaces(kind: str) -> Any:
    if not (module := optional(f"irobot_create_msgs.{kind}")):
        raise InputError("This robot needs irobot_create_msgs. Install ros-$ROS_DISTRO-irobot-create-msgs.")
    return module


class Contacts:
    """Hands `update` the fields of a percept, once both topics have been heard."""

    def __init__(self, node: Node, update: Callable[[dict[str, Any]], None]) -> None:
        self._node, self._update, self._heard_s = node, update, -math.inf
        self._docked: bool | None = None
        kinds = _interfaces("msg")
        node.create_subscription(kinds.HazardDetectionVector, "hazard_detection", self._on_hazards, SENSOR)
        node.create_subscription(
            kinds.DockStatus, "dock_status", lambda m: setattr(self, "_docked", m.is_docked), SENSOR
        )

    @property
    def fault(self) -> str | None:
        return None if self._node.now_s < self._heard_s + HAZARDS_S else SILENT

    def _on_hazards(self, message: Any) -> None:
        self._heard_s = self._node.now_s
        if self._docked is None:
            return
        found = [(each.type, each.header.frame_id.rpartition("/")[2]) for each in message.detections]
        # A stall is taken for a bump ahead, so that the robot backs off.
        bumps_deg = [BUMPS_DEG.get(frame, 0) for kind, frame in found if kind in (BUMP, STALL)]
        over_air = {frame for kind, frame in found if kind == CLIFF}
        self._update({
            "bump_rad": math.radians(sum(bumps_deg) / len(bumps_deg)) if bumps_deg else None,
            "cliffs": tuple(frame in over_air or bool(over_air - set(CLIFFS)) for frame in CLIFFS),
            "fault": "a wheel has dropped" if any(kind == WHEEL_DROP for kind, _ in found) else None,
            "docked": self._docked,
            "charging": self._docked,
        })  # fmt: skip


class Docking:
    """The base drives itself in these actions, so the safety node starts them, and cancels them with any stop."""

    def __init__(self, node: Node) -> None:
        kinds = _interfaces("action")
        self._kinds = {"dock": kinds.Dock, "undock": kinds.Undock}
        self._clients = {name: ActionClient(node, kind, name) for name, kind in self._kinds.items()}
        self._name, self._request = "", None

    def allow(self, name: str) -> bool:
        """Runs that action and no other. With an empty name, none. Returns whether one has been started."""
        if name != self._name:
            self._cancel()
            if name and self._clients[name].server_is_ready():
                self._name, self._request = name, self._clients[name].send_goal_async(self._kinds[name].Goal())
        return bool(self._name)

    def _cancel(self) -> None:
        def cancel(answered: Any) -> None:
            if (goal := answered.result()).accepted:
                goal.cancel_goal_async()

        if request := self._request:
            cancel(request) if request.done() else request.add_done_callback(cancel)
        self._name, self._request = "", None
