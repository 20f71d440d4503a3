"""Finds people, pets and everyday things, with DETR."""

import json
import math
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import REPOSITORIES, as_pixels, fetch, network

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
        return best_boxes(
            labels, chances[:, :-1].max(axis=1), boxes * (width, height, width, height), image, self.min_score
        )


def _position_codes(rows: int, columns: int) -> Array:
    def code(count: int) -> Array:
        angles = (np.arange(1, count + 1) / count * math.tau)[:, None] / 10000 ** (np.arange(64) / 64)
        return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(count, 128)

    return np.hstack([code(rows).repeat(columns, axis=0), np.tile(code(columns), (rows, 1))]).astype(np.float32)


def best_boxes(labels: list[str], scores: Array, centred: Array, image: Array, min_score: float) -> list[Detection]:
    """`centred` holds each box's centre and size."""
    low, high = ((centred[:, :2] + sign * centred[:, 2:] / 2).clip(0, image.shape[1::-1]) for sign in (-1, 1))
    boxes, kinds = np.hstack([low, high - low]).round(1).tolist(), np.unique(labels, return_inverse=True)[1]
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores.tolist(), kinds.tolist(), min_score, MAX_OVERLAP)
    return [Detection(labels[k], round(float(scores[k]), 3), tuple(boxes[k])) for k in np.ravel(kept).astype(int)]
