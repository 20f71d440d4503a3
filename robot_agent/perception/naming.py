"""Names things from a few views that the owner gave, by a linear head on DINOv2 and a check of their colour."""

from collections.abc import Mapping

import cv2
import numpy as np

from robot_agent.geometry import Array
from robot_agent.perception.colours import scaled_colours
from robot_agent.perception.models.sessions import as_pixels, network

SIDE_PX = 112
FEATURES = 768
VIEW_WIDTH = FEATURES + 3  # a view is an embedding, then a colour
# A head must choose something, even for a thing that it has never seen, so the nearest view must also be near.
MIN_COSINE = 0.7
MAX_COLOUR_STEPS = 4.0
COLOUR_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # light changes the shade
ALIKE_SHARE = 0.25  # of a thing's views, since the odd photo is cropped to the floor beside it
RIDGE = 0.1
BACKGROUND = ""
WASTE_RGB = np.array([[(25, 18, 12), (50, 32, 15), (76, 48, 23), (100, 65, 30), (125, 90, 45)]], np.uint8)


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


def isolate(image: Array) -> tuple[Array, Array]:
    """A close crop of what stands out from the top and bottom of the image, nearest its middle, and its colour."""
    height, width, _ = image.shape
    colours = scaled_colours(cv2.resize(image, (48, 48), interpolation=cv2.INTER_AREA)) * COLOUR_WEIGHTS
    rim = colours[[0, 2, -3, -1]].reshape(-1, 3)
    apart = np.sort(np.linalg.norm(colours[:, :, None] - rim, axis=3), axis=2)[..., 12]
    count, parts, stats, _ = cv2.connectedComponentsWithStats((apart > max(1.5, 0.4 * apart.max())).astype(np.uint8))
    if count == 1:
        return square_crop(image, width / 2, height / 2, min(height, width)), np.median(
            colours[16:32, 16:32], axis=(0, 1)
        )
    central = np.exp(-((np.indices((48, 48)) - 23.5) ** 2).sum(axis=0) / 200)
    best = 1 + np.bincount(parts.ravel(), central.ravel())[1:].argmax()
    x, y, across, down = stats[best, :4] / 48 * (width, height, width, height)
    crop = square_crop(image, x + across / 2, y + down / 2, 1.25 * max(across, down))
    return crop, np.median(colours[parts == best], axis=0)


def views_of(photo: Array) -> tuple[Array, Array]:
    """Views of the thing in the middle of the photo, also as blurred as from afar, and of what is beside it."""
    height, width, _ = photo.shape
    crop, colour = isolate(photo)
    crops = [cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) for side in (SIDE_PX, 56, 32)]
    # From farther off, a camera near the floor also sees things flatter.
    crops.append(np.pad(cv2.resize(crop, (48, 28), interpolation=cv2.INTER_AREA), ((10, 10), (0, 0), (0, 0)), "edge"))
    side = min(height, width) / 4
    corners = [square_crop(photo, x, height - side / 2, side) for x in (side / 2, width - side / 2)]
    own = [np.append(embed(view), colour) for crop in crops for view in (crop, crop[:, ::-1])]
    return np.array(own, np.float32), np.array([np.append(embed(corner), 0 * colour) for corner in corners], np.float32)


def could_be_waste(views: Array) -> bool:
    """By shape alone, pet waste is too often taken for a stain. Only another colour tells them apart."""
    apart = views[:, None, FEATURES:] - scaled_colours(WASTE_RGB)[0] * COLOUR_WEIGHTS
    return bool(np.linalg.norm(apart, axis=2).min() < MAX_COLOUR_STEPS)


class Namer:
    """Tells which of the shown things a crop is, if any."""

    def __init__(self, views: Mapping[str, Array]) -> None:
        """`views` holds each name's views, and the backgrounds' under BACKGROUND."""
        self._names = list(views)
        self._views, self._colours = np.split(np.concatenate(list(views.values())), [FEATURES], axis=1)
        self._owner = np.repeat(np.arange(len(views)), [len(rows) for rows in views.values()])
        gram = self._views @ self._views.T + RIDGE * np.eye(len(self._views))
        self._head = self._views.T @ np.linalg.solve(gram, np.eye(len(views))[self._owner])

    @staticmethod
    def of(stored: list[tuple[str, bytes, bytes]]) -> "Namer | None":
        """From each photo's name, views and views of its background."""
        views: dict[str, bytes] = {}
        for name, own, beside in stored:
            views[name], views[BACKGROUND] = views.get(name, b"") + own, views.get(BACKGROUND, b"") + beside
        arrays = {name: np.frombuffer(data, np.float32).reshape(-1, VIEW_WIDTH) for name, data in views.items()}
        return Namer(arrays) if arrays else None

    def name(self, image: Array) -> tuple[str, float] | None:
        """Of the thing in the middle, with its cosine to the nearest view."""
        crop, colour = isolate(image)
        alike = np.linalg.norm(self._colours - colour, axis=1) < MAX_COLOUR_STEPS
        shares = np.bincount(self._owner, alike) / np.bincount(self._owner)
        options = [k for k, name in enumerate(self._names) if name == BACKGROUND or shares[k] >= ALIKE_SHARE]
        if len(options) == 1:
            return None
        vector = embed(crop)
        best = options[int((vector @ self._head)[options].argmax())]
        cosine = float((self._views[self._owner == best] @ vector).max())
        return (self._names[best], cosine) if self._names[best] != BACKGROUND and cosine >= MIN_COSINE else None
