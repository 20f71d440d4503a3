"""The robot and the safety node, as the agent node sees them."""

import json
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String, UInt8MultiArray

from robot_agent import messages
from robot_agent.body import TICK_S, Briefing, Command, Percept, Pose
from robot_agent.gridmap import GridMap
from robot_agent.ros.commands import VelocityTopic
from robot_agent.ros.localiser import Localiser
from robot_agent.ros.node import LATCHED, SENSOR, Node
from robot_agent.ros.senses import Senses
from robot_agent.safety.records import Snapshot, Verdict, Wish, to_json

SAFETY_SILENT_S, STAND_IN_EVERY_S, STAND_IN_S = 0.4, 0.05, 1.0


class TopicBody:
    """The robot as the agent sees it. The wheels get their commands from the safety node, so `act` only waits."""

    lockstep = False

    def __init__(self, node: Node, closing: threading.Event) -> None:
        self.profile, self.briefing, self.senses = node.profile, Briefing(), Senses(node)
        self.localiser = Localiser(node, self.senses)
        self._node, self._closing, self._due_s = node, closing, 0.0
        self._sight: bytes | None = None
        node.create_subscription(
            UInt8MultiArray, "robot_agent/sight", lambda m: setattr(self, "_sight", bytes(m.data)), 1
        )
        node.create_subscription(PointCloud2, "robot_agent/points", self._on_points, SENSOR)
        node.create_subscription(String, "robot_agent/briefing", self._on_briefing, LATCHED)

    def sense(self) -> Percept:
        sight, self._sight = self._sight, None
        percept = replace(self.senses.percept(), sight=sight)
        if not self.localiser.active:
            return percept
        if isinstance(pose := self.localiser.locate(percept.odometry), str):
            return replace(percept, fault=percept.fault or pose)
        return replace(percept, map_pose=pose)

    @property
    def given_map(self) -> GridMap | None:
        return self.localiser.grid

    def act(self, command: Command) -> None:
        self._due_s = min(max(self._due_s + TICK_S, self._node.now_s + TICK_S / 4), self._node.now_s + TICK_S)
        while 0 < self._due_s - self._node.now_s <= TICK_S + 1e-6 and not self._closing.is_set():
            time.sleep(0.004)

    def close(self, out: Path | None) -> dict[str, Any]:
        return {}

    def _on_points(self, cloud: Any) -> None:
        points = np.frombuffer(cloud.data, "<f4").reshape(-1, 3)[:, :2].astype(float)
        self.senses.take_points(points, messages.seconds(cloud.header.stamp))

    def _on_briefing(self, message: Any) -> None:
        briefing = Briefing(**json.loads(message.data))
        self.briefing = replace(briefing, dock=briefing.dock and Pose(*briefing.dock))


class RemoteSafety:
    """The safety node, as the agent sees it."""

    def __init__(self, node: Node) -> None:
        self.state: dict[str, Any] = {}
        self._wish = node.publisher(String, "robot_agent/wish")
        self._folder = str(node.state_folder())
        self._node, self._velocity = node, VelocityTopic(node)
        self._heard_s, self._driving = 0.0, False
        node.create_subscription(String, "robot_agent/verdict", self._on_verdict, LATCHED)
        node.create_timer(STAND_IN_EVERY_S, self._stand_in)

    def stand_by(self) -> None:
        """Before this node ends, as it does soon after the safety node is killed."""
        for _ in range(round(STAND_IN_S / STAND_IN_EVERY_S)):
            if self._driving:
                self._velocity.send(Command())
                time.sleep(STAND_IN_EVERY_S)

    def _on_verdict(self, message: Any) -> None:
        self.state.update(json.loads(message.data))
        self._heard_s, self._driving = self._node.now_s, self.state["driving"]

    def _stand_in(self) -> None:
        """A base with no timeout would drive on after the safety node's last command, so this node stops it."""
        if self._driving and self._node.now_s > self._heard_s + SAFETY_SILENT_S:
            self._velocity.send(Command())

    @property
    def emergency_stop(self) -> bool:
        """The two nodes share one latch, unless they were given different state folders."""
        return bool(self.state.get("emergency_stop") and self.state["state"] != self._folder)

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict:
        """The verdict is the one on the wish before."""
        self._wish({"data": to_json(wish, snapshot)})
        return Verdict(Command(power=self.state.get("power", "off")), self.state.get("reason"))
