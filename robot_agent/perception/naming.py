"""Names things from a few views that the owner gave, by a linear head on DINOv2."""

from collections.abc import Mapping

import cv2
import numpy as np

from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import as_pixels, network

SIDE_PX = 112
MIN_COSINE = 0.7  # to the nearest view: a head must choose something, even for a thing that it has never seen
RIDGE = 0.1
BACKGROUND = ""


def embed(crop: Array) -> Array:
    """The class token, and the patches in the middle, where the thing is."""
    square = cv2.resize(
        crop, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA if len(crop) > SIDE_PX else cv2.INTER_LINEAR
    )
    [tokens] = network("names").run(None, {"pixels": as_pixels(square)})
    parts = tokens[0], tokens[1:].reshape(8, 8, -1)[2:6, 2:6].mean(axis=(0, 1))
    return np.concatenate([part / np.linalg.norm(part) for part in parts]) / np.float32(2**0.5)


def square_crop(image: Array, x: float, y: float, side_px: float) -> Array:
    side = max(round(side_px), 8)
    return cv2.getRectSubPix(np.ascontiguousarray(image), (side, side), (float(x), float(y)))


def views_of(photo: Array) -> tuple[list[Array], list[Array]]:
    """Embeddings of the thing in the middle of the photo, at several sizes, and of what is beside it."""
    height, width, _ = photo.shape
    side = min(height, width)
    crops = [square_crop(photo, width / 2, height / 2, side * share) for share in (1.0, 0.7, 0.45)]
    corners = [square_crop(photo, x, height - side / 8, side / 4) for x in (side / 8, width - side / 8)]
    return [embed(view) for crop in crops for view in (crop, crop[:, ::-1])], list(map(embed, corners))


class Namer:
    def __init__(self, views: Mapping[str, Array]) -> None:
        """`views` holds each name's embeddings, and the backgrounds' under BACKGROUND."""
        self._names = list(views)
        self._views = np.concatenate(list(views.values()))
        self._owner = np.repeat(np.arange(len(views)), [len(rows) for rows in views.values()])
        gram = self._views @ self._views.T + RIDGE * np.eye(len(self._views))
        self._head = self._views.T @ np.linalg.solve(gram, np.eye(len(views))[self._owner])

    def name(self, crop: Array) -> tuple[str, float] | None:
        vector = embed(crop)
        best = int((vector @ self._head).argmax())
        cosine = float((self._views[self._owner == best] @ vector).max())
        return (self._names[best], cosine) if self._names[best] != BACKGROUND and cosine >= MIN_COSINE else None
