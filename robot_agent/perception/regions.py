"""Gives each region of an image a vector that words can be matched with.

SigLIP runs once on a tile. Its pooling is then confined to each window in turn, which costs next to nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import network

SIDE_PX, PATCHES = 224, 14
MAX_GAIN = 1.3  # so that a red rug is not made grey
Box = tuple[float, float, float, float]  # x, y, width and height in pixels
# As such boxes, in patches.
WHOLE = np.array([(0, 0, PATCHES, PATCHES)])
HALVES = np.vstack([WHOLE, [(x, y, 7, 7) for y in (0, 3, 7) for x in (0, 3, 7)]])


class Regions(NamedTuple):
    """A box and a unit vector for each."""

    boxes: Array
    vectors: Array


def balanced(image: Array) -> Array:
    """Grey-world white balance, since cheap cameras have strong casts."""
    means = np.maximum(cv2.mean(image)[:3], 1)
    return cv2.transform(image, np.diag(np.clip(means.mean() / means, 1 / MAX_GAIN, MAX_GAIN)))


def embed_regions(image: Array, tiles: Sequence[Box], windows: Array = HALVES) -> Regions:
    masks = np.full((len(windows), PATCHES, PATCHES), -1e4, np.float32)
    for mask, (x, y, width, height) in zip(masks, windows.tolist(), strict=True):
        mask[y : y + height, x : x + width] = 0
    boxes, vectors = [], []
    for x, y, width, height in np.rint(tiles).astype(int).tolist():
        tile = image[y : y + max(height, 1), x : x + max(width, 1)]
        tile = cv2.resize(tile, (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA if height > SIDE_PX else cv2.INTER_CUBIC)
        pixels = (tile.astype(np.float32) / 127.5 - 1).transpose(2, 0, 1)[None]
        vectors += network("regions").run(None, {"pixels": pixels, "regions": masks.reshape(len(masks), -1)})
        boxes.append(windows / PATCHES * (width, height, width, height) + (x, y, 0, 0))
    stacked = np.concatenate(vectors)
    return Regions(np.concatenate(boxes), (stacked / np.linalg.norm(stacked, axis=1, keepdims=True)).astype(np.float16))
