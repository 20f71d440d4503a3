"""A detector that the user has exported to ONNX. A layout is read by its metadata, or refused, and never guessed at."""

import ast
import re
from pathlib import Path

import cv2
import numpy as np

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array
from robot_agent.perception.detectors import Detection, best_boxes
from robot_agent.perception.models.sessions import open_session

READABLE = "Export a YOLO or RT-DETR model for detection, segmentation or pose with Ultralytics or YOLOv5."
OTHER_TASKS = {"classify": "a classifier", "obb": "a model for oriented boxes"}
LEAST_PX = 10  # if no box reaches this far, the boxes are not in pixels


class ExportedDetector:
    """YOLOv5, v8 and later, with or without their own suppression, and RT-DETR. Masks and keypoints are left out."""

    min_score = 0.4

    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise InputError(f"The detector {file} is missing. Check the path.")
        self._file, self._session = file, open_session(file)
        self._metadata = self._session.get_modelmeta().custom_metadata_map
        [self._input, *others] = self._session.get_inputs()
        if (task := self._metadata.get("task", "detect")) not in ("detect", "segment", "pose"):
            raise InputError(f"{file} is {OTHER_TASKS.get(task, f'a model for the task {task[:30]!r}')}. {READABLE}")
        if others:
            raise InputError(f"{file} needs a second input, {others[0].name}, as RT-DETR's own export does. {READABLE}")
        if len(self._input.shape) != 4 or self._input.shape[1] != 3:
            raise InputError(f"{file} is not a YOLO detector: its input must be 1 x 3 x height x width.")
        self._size = [side if isinstance(side, int) else 640 for side in self._input.shape[2:]]
        self._labels = self._read_labels()
        self._is_detr = "rtdetr" in self._metadata.get("description", "").lower().replace("-", "")

    def detect(self, image: Array, side_px: int) -> list[Detection]:
        zooms = np.divide(self._size, image.shape[:2])
        zooms = zooms if self._is_detr else np.full(2, zooms.min())  # RT-DETR is trained on stretched images
        height, width = np.maximum(np.rint(zooms * image.shape[:2]), 1).astype(int).tolist()
        top, left = (self._size[0] - height) // 2, (self._size[1] - width) // 2
        padded = np.full((*self._size, 3), 114, np.uint8)
        padded[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        pixels = (padded.transpose(2, 0, 1)[None] / 255).astype(np.float16 if "16" in self._input.type else np.float32)
        boxes, scores, classes = self._decode(self._session.run(None, {self._input.name: pixels}))
        if (scores > self.min_score).any() and (boxes.max() < LEAST_PX) != self._is_detr:
            kind = "RT-DETR, yet its boxes are" if self._is_detr else "RT-DETR or YOLOX, perhaps: its boxes are not"
            raise InputError(
                f"{self._file} is {kind} in pixels, and its metadata doesn't say how to read them. {READABLE}"
            )
        boxes = boxes * (self._size[::-1] * 2) if self._is_detr else boxes
        labels = [self._labels.get(int(k), f"class {k:.0f}") for k in classes]
        return best_boxes(labels, scores, (boxes - (left, top, 0, 0)) / np.tile(zooms[::-1], 2), image, self.min_score)

    def _decode(self, outputs: list[Array]) -> tuple[Array, Array, Array]:
        """Each box's centre and size, its score and its class."""
        shapes, count, spare = [output.shape for output in outputs], len(self._labels), self._spare(outputs)
        unknown = InputError(
            f"{self._file} gives outputs of {shapes}, which are not YOLO's for {count} names. {READABLE}"
        )
        if [len(shape) for shape in shapes if len(shape) < 4] != [3] or len(shapes[0]) != 3:
            raise unknown
        rows = np.nan_to_num(np.asarray(outputs[0][0], float))
        if rows.shape[1] == 6 + spare and len(rows) <= 1000 and not (rows[:, 5] % 1).any() and rows[:, 4].max() <= 1:
            centred = np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]])
            return rows[:, :4] if self._is_detr else centred, rows[:, 4], rows[:, 5]
        across = len(rows) == 4 + count + spare or (not count and 4 + spare < len(rows) < rows.shape[1])
        rows = rows.T if across else rows
        rows = rows[:, : rows.shape[1] - spare]
        if across or rows.shape[1] == 4 + count or (self._is_detr and not count):
            chances = rows[:, 4:]
        elif rows.shape[1] == 5 + count or (not count and rows.shape[1] > 5):
            chances = rows[:, 4:5] * rows[:, 5:]
        else:
            raise unknown
        if not chances.size or chances.min() < -0.01 or chances.max() > 1.01:
            raise unknown
        return rows[:, :4], chances.max(axis=1), chances.argmax(axis=1)

    def _spare(self, outputs: list[Array]) -> int:
        """How many numbers at the end of each row are a mask's coefficients, or keypoints."""
        if self._metadata.get("task") == "pose":
            return int(np.prod([int(n) for n in re.findall(r"\d{1,3}", self._metadata.get("kpt_shape", "17, 3"))[:2]]))
        return next((output.shape[1] for output in outputs[1:] if output.ndim == 4), 0)

    def _read_labels(self) -> dict[int, str]:
        if (beside := self._file.with_suffix(".txt")).is_file():
            lines = read_bytes(beside).decode("utf-8-sig", "replace").strip().splitlines()
            return dict(enumerate(line.strip() for line in lines))
        try:
            names = ast.literal_eval(self._metadata.get("names", "{}")[:100_000])
            return {int(k): str(name) for k, name in (names.items() if isinstance(names, dict) else enumerate(names))}
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"Can't read the class names in {self._file}. List them in {beside}, one a line."
            ) from None
