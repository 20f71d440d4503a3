"""Photos in and out. Arrays are RGB."""

import io
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageOps

from robot_agent.files import opened_image, read_bytes
from robot_agent.geometry import Array

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
pi_heif.register_heif_opener()


def read_photo(path: Path) -> Array:
    return open_photo(read_bytes(path, MAX_BYTES), path)


def open_photo(data: bytes, path: object) -> Array:
    """The right way up, as a viewer shows it. `path` is for messages."""
    with opened_image(data, path, MAX_PIXELS) as image:
        upright = ImageOps.exif_transpose(image) or image
        if upright.mode.startswith("I"):
            upright = Image.fromarray((np.asarray(upright) // 257).astype(np.uint8))
        return np.asarray(upright.convert("RGB"))


def encode(image: Array, kind: str = "JPEG") -> bytes:
    data = io.BytesIO()
    Image.fromarray(image).save(data, kind, quality=90, compress_level=1)
    return data.getvalue()


def decode(data: bytes) -> Array:
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
