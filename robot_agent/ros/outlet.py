"""The topics, services and actions by which people steer and watch the agent."""

import json
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from robot_agent import messages
from robot_agent.body import TICK_S, Pose
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import caller
from robot_agent.operations.hearing import hear
from robot_agent.reports import RobotStatus, Told
from robot_agent.ros.actions import JobAction
from robot_agent.ros.body import TopicBody
from robot_agent.ros.navigation import Navigation
from robot_agent.ros.node import LATCHED, Node, optional
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.view import MapView, View

OPERATIONS = (
    "status",
    "cancel",
    "go_on",
    "answer_question",
    "sent_photo",
)  # the safety node has the emergency stop
STATUS_EVERY_S, MAP_EVERY_S = 0.5, 3.0


class Outlet:
    """Beside another localiser, it publishes neither the map nor map to odom."""

    def __init__(self, node: Node, context: Context, body: TopicBody) -> None:
        self._node, self._service, self._body, self._call = node, context.service, body, caller(context, OPERATIONS)
        self._status = node.publisher(String, "robot_agent/status", LATCHED)
        self._tf = node.publisher(TFMessage, "/tf")
        self._map = None if body.localiser.active else node.publisher(OccupancyGrid, "map", LATCHED)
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
        self._navigation = Navigation(node, context, body, self._refuse)
        if own := optional("robot_agent_msgs.action"):
            JobAction(
                node, self._service, own.Tell, "robot_agent/tell", lambda g, reply: self._hear(g.text, reply), _progress
            )

    def submit(self, goal: str) -> None:
        try:
            self._hear(goal, self._send_reply)
        except InputError as error:
            self._refuse(str(error))

    def _hear(self, text: str, reply: Callable[[Told], None]) -> int | None:
        self._refused, out = "", self._node.option("out")
        return hear(self._context, text, reply, writable_folder(Path(out)) if out else None)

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
        if not self._body.localiser.active:
            # Dated ahead, as localisers do, so that it holds until the next tick.
            link = messages.transform(now_s + 2 * TICK_S, "map", self._body.senses.odometry_frame, correction)
            self._tf({"transforms": [link]})
        self._navigation.publish(view)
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
        taken = None
        while not closing.wait(MAP_EVERY_S):
            with suppress(InputError):
                if (grid := self._body.given_map) and grid is not taken:
                    taken = grid
                    self._service.request(partial(Robot.take_given_map, grid=grid))
                if (now := self._service.read_map()).floor_map.graph.keyframes:
                    now_s = self._service.view.percept.time_s
                    if self._map and not self._body.localiser.active:
                        self._map(messages.occupancy_grid(now.floor_map.occupancy.grid(), now_s))
                    self._markers({"markers": self._marks(now, now_s)})

    def _marks(self, now: MapView, now_s: float) -> list[messages.Fields]:
        floor_map, rows, outward = now.floor_map, now.trail, self._service.view.to_published
        path = outward.outward(floor_map.graph.locate_all(rows[:: max(3, len(rows) // 1000)])[:, :2]).tolist()
        labels = [
            ("dock", floor_map.dock.xy),
            *((room.name, floor_map.locate(room.anchor)) for room in floor_map.rooms.all),
        ]
        marks: list[messages.Fields] = [
            {
                "type": Marker.TEXT_VIEW_FACING,
                "text": text,
                "pose": messages.pose(outward.then(Pose(*point))),
                "scale": {"z": 0.25},
            }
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


def _progress(status: RobotStatus) -> messages.Fields:
    return {
        "progress": status["job"]["progress"] if status["job"] else "",
        "battery_percent": float(status["battery_percent"]),
    }
