"""The safety node, and the only one that drives. It reads the raw topics, so it goes on if the agent hangs."""

import json
import math
import queue
import threading
import time
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from robot_agent import messages
from robot_agent.body import Command, Pose
from robot_agent.errors import InputError
from robot_agent.ros.commands import VelocityTopic
from robot_agent.ros.create3 import Docking
from robot_agent.ros.node import LATCHED, Node
from robot_agent.ros.senses import RELAY_S, Senses
from robot_agent.runtime.stop import StopLatch
from robot_agent.safety.filter import STALE_S, SafetyFilter, sensor_fault
from robot_agent.safety.records import Snapshot, Wish, from_json
from robot_agent.store.database import Database

PERIOD_S = 0.02
LATCH_EVERY_S = 0.1
LAST_STOPS = 10
HAND_OVER_S = 1.0  # of standing idle, after which it is silent, so that a mux lets others drive
REFRESH_S = 0.07  # an unchanged command is sent again this often


class Safety:
    """The filter between the topics, with the stop latch."""

    def __init__(self, node: Node, stop: StopLatch) -> None:
        self._stop, self._asked = stop, queue.SimpleQueue[bool]()
        self._node, self._senses = node, Senses(node)
        self._senses.watch_scans()
        self._name = f"robot_agent{node.get_namespace().rstrip('/')}: safety"
        self._folder = str(node.state_folder())
        self._filter = SafetyFilter(node.profile, node.keep_out())
        self._wish, self._snapshot = Wish(), Snapshot(-math.inf, Pose(), Pose())
        self._sent_s = self._diagnosed_s = -math.inf
        self._velocity, self._docking = VelocityTopic(node), Docking(node) if node.is_create3 else None
        self._active_s: float | None = None  # when it last had a reason to publish
        self._vacuum = node.publisher(String, "vacuum")
        self._actuators = node.publisher(String, "actuators") if node.profile.actuators else None
        self._verdict = node.publisher(String, "robot_agent/verdict", LATCHED)
        self._diagnostics = node.publisher(DiagnosticArray, "/diagnostics")
        node.create_subscription(String, "robot_agent/wish", self._on_wish, 1)
        node.create_subscription(Bool, "robot_agent/emergency_stop", lambda m: self._set_stop(m.data), 10)
        node.create_service(SetBool, "robot_agent/emergency_stop", self._on_service)
        node.create_timer(PERIOD_S, self._watch)

    def keep_latch(self, closing: threading.Event) -> None:
        """Runs in a thread, since the disk may keep it waiting. It stores a last stop before it ends."""
        while not (closing.is_set() and self._asked.empty()):
            try:
                try:
                    self._stop.set(self._asked.get(timeout=LATCH_EVERY_S))
                except queue.Empty:
                    self._stop.sync()
            except InputError as error:
                self._node.get_logger().error(str(error), throttle_duration_sec=10)

    def last_stop(self) -> None:
        """Several times, as some bases have no timeout and would drive on for good."""
        self._wish, self._active_s = Wish(), None
        for _ in range(LAST_STOPS):
            self._send(Command())
            time.sleep(PERIOD_S)

    def _on_wish(self, message: Any) -> None:
        try:
            self._wish, snapshot = from_json(message.data)
        except ValueError:
            self._wish = Wish()
        else:
            self._snapshot = replace(snapshot, time_s=min(snapshot.time_s, self._node.now_s) - RELAY_S)
        self._decide()

    def _set_stop(self, on: bool) -> None:
        if on:
            self._stop.press()
        self._asked.put(on)
        self._decide()

    def _on_service(self, request: Any, response: Any) -> Any:
        self._set_stop(request.data)
        response.success = True
        return response

    def _watch(self) -> None:
        now_s = self._node.now_s
        if not self._sent_s <= now_s < min(self._sent_s + REFRESH_S, self._stale_s):
            self._decide()

    @property
    def _stale_s(self) -> float:
        return min(self._snapshot.time_s, self._senses.scanned_s) + STALE_S

    def _decide(self) -> None:
        percept, self._filter.emergency_stop = self._senses.percept(), self._stop.on
        verdict = self._filter.check(self._wish, percept, self._snapshot)
        self._send(verdict.command, "" if verdict.reason else self._wish.manoeuvre)
        self._sent_s = percept.time_s
        state = {
            "reason": verdict.reason,
            "power": verdict.command.power,
            "emergency_stop": self._filter.emergency_stop,
            "state": self._folder,
            "driving": bool(verdict.command.speed_m_s or verdict.command.turn_rad_s or self._wish.manoeuvre),
        }
        self._verdict({"data": json.dumps(state)})
        if not self._diagnosed_s <= percept.time_s < self._diagnosed_s + 1:
            self._diagnosed_s = percept.time_s
            broken = sensor_fault(percept) or self._filter.emergency_stop
            level = (
                DiagnosticStatus.ERROR if broken else DiagnosticStatus.WARN if verdict.reason else DiagnosticStatus.OK
            )
            status = {"level": level, "name": self._name, "message": verdict.reason or "OK"}
            self._diagnostics({"header": messages.header(percept.time_s, ""), "status": [status]})

    def _send(self, command: Command, manoeuvre: str = "") -> None:
        now_s, busy = self._node.now_s, replace(command, expires_s=0) != Command()
        if self._docking and self._docking.allow(manoeuvre):  # a velocity would interrupt it
            self._active_s = now_s
            return
        if busy or self._stop.on or self._active_s is None or now_s < self._active_s:
            self._active_s = now_s
        if self._actuators:
            self._actuators({"data": json.dumps(command.actuators)})
        if now_s <= self._active_s + HAND_OVER_S:
            self._velocity.send(command)
        else:
            self._velocity.connect()
        self._vacuum({"data": command.power})


def main(closing: threading.Event) -> None:
    node = Node("safety")
    safety = Safety(node, StopLatch(Database(node.state_folder())))
    latch = threading.Thread(target=safety.keep_latch, args=(closing,))
    latch.start()
    try:
        node.spin_until(closing)
    finally:
        closing.set()
        safety.last_stop()
        latch.join()
