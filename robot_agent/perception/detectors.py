"""Finds people, pets and everyday things: by DETR, or by the user's own YOLO-format ONNX file."""

import ast
import json
import math
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import REPOSITORIES, as_pixels, fetch, network, open_session

MAX_OVERLAP = 0.6
MIN_SIDE_PX = 512  # a smaller frame is enlarged for the detector, which else takes a distant pet for a person


class Detection(NamedTuple):
    """A labelled box in an image."""

    label: str
    score: float
    box: tuple[float, float, float, float]  # x, y, width and height in pixels


class Detector(Protocol):
    """Finds labelled boxes in an image."""

    def detect(self, image: Array, side_px: int) -> list[Detection]:
        """`side_px` is the longer side to work at, if the network can choose."""


def open_detector(file: Path | None) -> Detector:
    return Yolo(file) if file else Detr()


class Detr:
    """The default detector."""

    min_score = 0.85

    def __init__(self) -> None:
        self._session = network("detector")
        config = fetch(REPOSITORIES["detector"], "config.json")
        try:
            self._labels = json.loads(read_bytes(config))["id2label"]
        except (ValueError, KeyError):
            raise InputError(f"{config} is cut off or damaged. Delete it, and it will be fetched again.") from None

    def detect(self, image: Array, side_px: int) -> list[Detection]:
        height, width, _ = image.shape
        size = [max(round(side * side_px / max(height, width)), 32) for side in (width, height)]
        resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR)
        places = _position_codes(math.ceil(size[1] / 32), math.ceil(size[0] / 32))
        chances, boxes = self._session.run(None, {"pixels": as_pixels(resized), "places": places})
        labels = [self._labels[str(k)] for k in chances[:, :-1].argmax(axis=1)]
        return _best(labels, chances[:, :-1].max(axis=1), boxes * (width, height, width, height), image, self.min_score)


def _position_codes(rows: int, columns: int) -> Array:
    def code(count: int) -> Array:
        angles = (np.arange(1, count + 1) / count * math.tau)[:, None] / 10000 ** (np.arange(64) / 64)
        return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(count, 128)

    return np.hstack([code(rows).repeat(columns, axis=0), np.tile(code(columns), (rows, 1))]).astype(np.float32)


class Yolo:
    """Reads the outputs of YOLOv5, of v8 and v11, and of models exported with their own suppression."""

    min_score = 0.4

    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise InputError(f"The detector {file} is missing. Check the path.")
        self._file, self._session = file, open_session(file)
        [self._input, *_] = self._session.get_inputs()
        if len(self._input.shape) != 4 or self._input.shape[1] != 3:
            raise InputError(f"{file} is not a YOLO detector: its input must be 1 x 3 x height x width.")
        self._size = [side if isinstance(side, int) else 640 for side in self._input.shape[2:]]
        self._labels = self._read_labels()

    def detect(self, image: Array, side_px: int) -> list[Detection]:
        zoom = min(self._size[0] / image.shape[0], self._size[1] / image.shape[1])
        height, width = (max(round(side * zoom), 1) for side in image.shape[:2])
        top, left = (self._size[0] - height) // 2, (self._size[1] - width) // 2
        padded = np.full((*self._size, 3), 114, np.uint8)
        padded[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        pixels = (padded.transpose(2, 0, 1)[None] / 255).astype(np.float16 if "16" in self._input.type else np.float32)
        boxes, scores, classes = self._decode(np.asarray(self._session.run(None, {self._input.name: pixels})[0], float))
        labels = [self._labels.get(int(k), f"class {k:.0f}") for k in classes]
        return _best(labels, scores, (boxes - (left, top, 0, 0)) / zoom, image, self.min_score)

    def _decode(self, output: Array) -> tuple[Array, Array, Array]:
        count = len(self._labels)
        rows = np.nan_to_num(output[0]) if output.ndim == 3 else np.empty((0, 0))
        if rows.shape[1] == 6 and len(rows) <= 1000 and not (rows[:, 5] % 1).any():
            return np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]]), rows[:, 4], rows[:, 5]
        if len(rows) == 4 + count or (not count and 4 < len(rows) < rows.shape[1]):
            rows, chances = rows.T, rows.T[:, 4:]
        elif rows.shape[1] == 4 + count:
            chances = rows[:, 4:]
        elif rows.shape[1] == 5 + count or (not count and rows.shape[1] > 5):
            chances = rows[:, 4:5] * rows[:, 5:]
        else:
            raise InputError(f"{self._file} gives an output of {output.shape}, which is not YOLO's for {count} names.")
        return rows[:, :4], chances.max(axis=1), chances.argmax(axis=1)

    def _read_labels(self) -> dict[int, str]:
        if (beside := self._file.with_suffix(".txt")).is_file():
            lines = read_bytes(beside).decode("utf-8-sig", "replace").strip().splitlines()
            return dict(enumerate(line.strip() for line in lines))
        try:
            names = ast.literal_eval(self._session.get_modelmeta().custom_metadata_map.get("names", "{}")[:100_000])
            return {int(k): str(name) for k, name in (names.items() if isinstance(names, dict) else enumerate(names))}
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"Can't read the class names in {self._file}. List them in {beside}, one a line."
            ) from None


def _best(labels: list[str], scores: Array, centred: Array, image: Array, min_score: float) -> list[Detection]:
    """`centred` holds each box's centre and size."""
    low, high = ((centred[:, :2] + sign * centred[:, 2:] / 2).clip(0, image.shape[1::-1]) for sign in (-1, 1))
    boxes, kinds = np.hstack([low, high - low]).round(1).tolist(), np.unique(labels, return_inverse=True)[1]
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores.tolist(), kinds.tolist(), min_score, MAX_OVERLAP)
    return [Detection(labels[k], round(float(scores[k]), 3), tuple(boxes[k])) for k in np.ravel(kept).astype(int)]
