"""The perception node. Scans become points in the odometry frame, and camera frames become sights, by ONNX."""

import math
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import UInt8MultiArray

from robot_agent import messages
from robot_agent.geometry import Array, Pose
from robot_agent.perception.models.sessions import NoModelError
from robot_agent.perception.vision import NO_MODELS, Found, Sight, Vision
from robot_agent.ros.node import SENSOR, Node, optional
from robot_agent.ros.senses import Senses

DETECT_EVERY_S = 1.0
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
    if node.profile.camera:
        detector = node.option("detector")
        try:
            vision = Vision(node.profile.camera, detector and Path(detector))
        except NoModelError as error:
            vision = None
            node.get_logger().error(f"{error} The robot will drive slowly; camera:=false runs it without.")
        _Camera(node, senses, vision)
    node.spin_until(closing)


class _Camera:
    """Each network has a thread, so that neither delays a scan. Frames that find one busy are dropped."""

    def __init__(self, node: Node, senses: Senses, vision: Vision | None) -> None:
        self._senses, self._vision, self._log = senses, vision, node.get_logger()
        self._detector_fault = ""
        self._publish = node.publisher(UInt8MultiArray, "robot_agent/sight")
        kinds = optional("vision_msgs.msg")
        self._publish_found = kinds and node.publisher(kinds.Detection3DArray, "robot_agent/detections")
        self._threads = ThreadPoolExecutor(2)
        self._looking: Future[None] | None = None
        self._detecting: Future[tuple[Pose, tuple[Found, ...]]] | None = None
        self._detected_s = -math.inf
        node.create_subscription(Image, "camera/image_raw", self._on_image, SENSOR)

    def _on_image(self, image: Any) -> None:
        time_s = messages.seconds(image.header.stamp)
        odometry = self._senses.odometry_at(time_s)
        if odometry is None or image.encoding not in ("rgb8", "bgr8") or (self._looking and not self._looking.done()):
            return
        self._looking = self._threads.submit(self._look, image, time_s, odometry, self._senses.points_from(odometry))

    def _look(self, image: Any, time_s: float, odometry: Pose, near: Array) -> None:
        """A failure goes to the agent as a sight with a fault, which slows the robot."""
        try:
            sight = self._see(image, time_s, odometry, near)
        except Exception as error:  # whatever it is, the scans must go on
            self._log.error(f"Watching the floor failed: {error!r}", throttle_duration_sec=30)
            sight = Sight.failed(odometry, "watching the floor has failed")
        self._publish({"data": np.frombuffer(sight.to_bytes(), np.uint8)})

    def _see(self, image: Any, time_s: float, odometry: Pose, near: Array) -> Sight:
        if not (vision := self._vision):
            return Sight.failed(odometry, NO_MODELS)
        rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)[:, : 3 * image.width]
        frame = rows.reshape(image.height, image.width, 3)[..., :: 1 if image.encoding == "rgb8" else -1].copy()
        found = self._detected(odometry)
        if not self._detecting and abs(time_s - self._detected_s) >= DETECT_EVERY_S:
            self._detected_s = time_s
            self._detecting = self._threads.submit(lambda: (odometry, vision.detect(frame, near)))
        sight = vision.look(frame, near, odometry)
        return sight._replace(found=found, fault=sight.fault or self._detector_fault)

    def _detected(self, odometry: Pose) -> tuple[Found, ...]:
        if not (self._detecting and self._detecting.done()):
            return ()
        done, self._detecting = self._detecting, None
        if error := done.exception():
            self._log.error(f"Looking for people and pets failed: {error!r}", throttle_duration_sec=30)
            self._detector_fault = "looking for people and pets has failed"
            return ()
        (then, earlier), self._detector_fault = done.result(), ""
        if self._publish_found:
            self._publish_found(_detections(earlier, messages.header(self._detected_s, self._senses.base_frame)))
        return tuple(
            Found(each.label, *odometry.to(then.then(Pose(each.x_m, each.y_m))).xy, *each[3:]) for each in earlier
        )


def _detections(found: tuple[Found, ...], header: messages.Fields) -> messages.Fields:
    """Each is a place on the floor, with no size."""
    detections = []
    for each in found:
        place = messages.pose(Pose(each.x_m, each.y_m))
        result = {"hypothesis": {"class_id": each.label, "score": float(each.score)}, "pose": {"pose": place}}
        detections.append({"header": header, "results": [result], "bbox": {"center": place}})
    return {"header": header, "detections": detections}
