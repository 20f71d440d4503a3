"""The agent node: goals and percepts in; wishes, the map and status out."""

import json
import math
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CompressedImage, PointCloud2
from std_msgs.msg import Empty, String, UInt8MultiArray
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from robot_agent import messages
from robot_agent.body import TICK_S, Briefing, Command, Percept, Pose
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import caller
from robot_agent.operations.hearing import hear
from robot_agent.planner.client import Endpoint
from robot_agent.planner.models import Settings
from robot_agent.reports import Told
from robot_agent.ros.node import LATCHED, SENSOR, Node
from robot_agent.ros.senses import Senses
from robot_agent.rules.limits import note_real_robot
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.service import Service
from robot_agent.runtime.threads import Threads
from robot_agent.runtime.view import MapView, View
from robot_agent.safety.filter import sensor_fault
from robot_agent.safety.records import Snapshot, Verdict, Wish, to_json

OPERATIONS = (
    "status",
    "cancel",
    "go_on",
    "answer_question",
    "sent_photo",
)  # the safety node has the emergency stop
STATUS_EVERY_S, MAP_EVERY_S = 0.5, 3.0


class TopicBody:
    """The robot as the agent sees it. The wheels get their commands from the safety node, so `act` only waits."""

    lockstep = False

    def __init__(self, node: Node, closing: threading.Event) -> None:
        self.profile, self.briefing, self.senses = node.profile, Briefing(), Senses(node)
        self._node, self._closing, self._due_s = node, closing, 0.0
        self._sight: bytes | None = None
        node.create_subscription(
            UInt8MultiArray, "robot_agent/sight", lambda m: setattr(self, "_sight", bytes(m.data)), 1
        )
        node.create_subscription(PointCloud2, "robot_agent/points", self._on_points, SENSOR)
        node.create_subscription(String, "robot_agent/briefing", self._on_briefing, LATCHED)

    def sense(self) -> Percept:
        sight, self._sight = self._sight, None
        return replace(self.senses.percept(), sight=sight)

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
        node.create_subscription(
            String, "robot_agent/verdict", lambda m: self.state.update(json.loads(m.data)), LATCHED
        )

    @property
    def emergency_stop(self) -> bool:
        """The two nodes share one latch, unless they were given different state folders."""
        return bool(self.state.get("emergency_stop") and self.state["state"] != self._folder)

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict:
        """The verdict is the one on the wish before."""
        self._wish({"data": to_json(wish, snapshot)})
        return Verdict(Command(power=self.state.get("power", "off")), self.state.get("reason"))


class Outlet:
    """The topics by which people steer and watch the agent."""

    def __init__(self, node: Node, context: Context, body: TopicBody) -> None:
        self._node, self._service, self._body, self._call = node, context.service, body, caller(context, OPERATIONS)
        self._status = node.publisher(String, "robot_agent/status", LATCHED)
        self._tf = node.publisher(TFMessage, "/tf")
        self._map = node.publisher(OccupancyGrid, "map", LATCHED)
        self._markers = node.publisher(MarkerArray, "robot_agent/markers", LATCHED)
        self._question = node.publisher(String, "robot_agent/question", LATCHED)
        self._photo = node.publisher(CompressedImage, "robot_agent/photo/compressed", LATCHED)
        self._reply = node.publisher(String, "robot_agent/reply", LATCHED)
        self._context, self._status_s = context, -math.inf
        self._asked: object = ()
        self._photo_number = 0
        self._refused = ""
        node.create_subscription(String, "robot_agent/goal", lambda message: self.submit(message.data), 10)
        node.create_subscription(
            String, "robot_agent/answer", lambda message: self._try("answer_question", text=message.data), 10
        )
        node.create_subscription(Empty, "robot_agent/cancel", lambda _: self._call("cancel"), 10)
        node.create_service(Trigger, "robot_agent/cancel", self._on_cancel)
        node.create_service(Trigger, "robot_agent/go_on", self._on_go_on)

    def submit(self, goal: str) -> None:
        out = self._node.option("out", None)
        try:
            self._refused = ""
            hear(self._context, goal, self._send_reply, writable_folder(Path(out)) if out else None)
        except InputError as error:
            self._refuse(str(error))

    def _send_reply(self, told: Told) -> None:
        self._reply({"data": json.dumps(told)})
        if told["status"] == "error":
            self._refuse(told["message"])

    def _refuse(self, why: str) -> None:
        self._refused = why
        self._node.get_logger().warning(why)

    def _try(self, operation: str, **values: Any) -> None:
        try:
            self._call(operation, **values)
            self._refused = ""
        except InputError as error:
            self._refuse(str(error))

    def publish(self, view: View) -> None:
        now_s, correction = view.percept.time_s, view.pose.then(view.percept.odometry.to(Pose()))
        # Dated ahead, as localisers do, so that it holds until the next tick.
        self._tf(
            {
                "transforms": [
                    messages.transform(now_s + 2 * TICK_S, "map", self._body.senses.odometry_frame, correction)
                ]
            }
        )
        if abs(now_s - self._status_s) >= STATUS_EVERY_S:
            self._status_s = now_s
            self._status({"data": json.dumps((status := self._call("status")) | {"refused": self._refused})})
            if status["question"] != self._asked:
                self._asked = status["question"]
                self._question({"data": json.dumps(self._asked)})
            for photo in status["job"]["photos"] if status["job"] else ():
                if photo["number"] > self._photo_number:
                    self._photo_number = photo["number"]
                    self._service.threads.write(partial(self._send_photo, photo["number"], now_s))

    def _send_photo(self, number: int, now_s: float) -> None:
        data = np.frombuffer(self._call("sent_photo", number=number).content, np.uint8)
        self._photo({"header": messages.header(now_s, "camera_optical_frame"), "format": "jpeg", "data": data})

    def publish_maps(self, closing: threading.Event) -> None:
        """In a thread, since a large map takes a while."""
        while not closing.wait(MAP_EVERY_S):
            with suppress(InputError):
                if (now := self._service.read_map()).floor_map.graph.keyframes:
                    now_s = self._service.view.percept.time_s
                    self._map(messages.occupancy_grid(now.floor_map.occupancy.grid(), now_s))
                    self._markers({"markers": self._marks(now, now_s)})

    def _marks(self, now: MapView, now_s: float) -> list[messages.Fields]:
        floor_map, rows = now.floor_map, now.trail
        path = floor_map.graph.locate_all(rows[:: max(3, len(rows) // 1000)])[:, :2].tolist()
        labels = [
            ("dock", floor_map.dock.xy),
            *((room.name, floor_map.locate(room.anchor)) for room in floor_map.rooms.all),
        ]
        marks: list[messages.Fields] = [
            {"type": Marker.TEXT_VIEW_FACING, "text": text, "pose": messages.pose(Pose(*point)), "scale": {"z": 0.25}}
            for text, point in labels
        ]
        if len(path) > 1:
            marks.append(
                {"type": Marker.LINE_STRIP, "points": [{"x": x, "y": y} for x, y in path], "scale": {"x": 0.02}}
            )
        common = {"header": messages.header(now_s, "map"), "color": {"r": 0.1, "g": 0.3, "b": 0.8, "a": 1.0}}
        return [{"action": Marker.DELETEALL, "id": -1}, *(common | mark | {"id": k} for k, mark in enumerate(marks))]

    def _on_go_on(self, _: Any, response: Any) -> Any:
        try:
            self._call("go_on")
            response.success = True
        except InputError as error:
            response.message = str(error)
        return response

    def _on_cancel(self, _: Any, response: Any) -> Any:
        self._call("cancel")
        response.success = True
        return response


def main(closing: threading.Event) -> None:
    node, ended, threads = Node("agent"), threading.Event(), Threads()
    body, guard = TopicBody(node, closing), RemoteSafety(node)
    threads.start("ros", lambda: node.spin_until(ended), ended.set)
    try:
        endpoint = Endpoint.named(node.option("llm_url", None), node.option("model", None))
        while reason := _not_ready(node, body, guard):
            node.get_logger().info(f"Waiting, as {reason}.", throttle_duration_sec=5)
            if closing.wait(0.1):
                return
        with Context(node.state_folder(), Settings(endpoint)) as context, ExitStack() as stack:
            database, floor = context.database, str(node.option("floor", ""))
            if not (floor in ("", "new") or floor.isdecimal()):
                raise InputError("Give floor as a stored floor's number, or new.")
            chosen = int(floor) if floor.isdecimal() else floor or None
            robot = Robot(body, database, node.keep_out(), guard=guard, own_vision=False, floor=chosen)
            if node.hardware:
                note_real_robot(database)
            service = context.served = Service(robot, context.library, context.settings, node.get_logger().info)
            if str(address := node.option("console", None)).lower() not in ("none", "false", ""):
                node.get_logger().info(f"The console is at {_start_console(address, node, service, stack)}")
            stack.callback(robot.close)
            outlet = Outlet(node, context, body)
            service.threads.start("ros maps", lambda: outlet.publish_maps(closing), closing.set)
            service.watchers += [outlet.publish, lambda _: service.close() if closing.is_set() else None]
            node.get_logger().info("Ready for goals on robot_agent/goal.")
            if goal := node.option("goal", None):
                outlet.submit(goal)
            service.serve()
    finally:
        threads.close()


def _start_console(address: object, node: Node, service: Service, stack: ExitStack) -> str:
    from robot_agent.console.server import Console

    host, _, port = ("8765" if str(address).lower() == "true" else str(address)).rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise InputError("Give console as true, a port, or host:port.")
    console = Console(node.state_folder(), host or "127.0.0.1", int(port), node.option("mqtt", None))
    stack.callback(console.close)
    console.start(service)
    return console.link


def _not_ready(node: Node, body: TopicBody, guard: RemoteSafety) -> str | None:
    if not guard.state:
        return "the safety node is silent"
    if node.hardware is None and body.briefing.dock is None:
        return "the simulator is silent"
    percept = body.sense()
    # Until the base has said whether it is on its dock, a new map would start without one.
    if len(percept.cliffs) != len(node.profile.cliff_bearings_rad):
        return "the base is silent"
    return sensor_fault(percept)
