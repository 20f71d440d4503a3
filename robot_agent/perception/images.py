"""Photos in and out. Arrays are RGB."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000


def read_photo(path: Path) -> Array:
    return open_photo(read_bytes(path, MAX_BYTES), path)


def open_photo(data: bytes, path: object) -> Array:
    """The right way up, as a viewer shows it. `path` is for messages."""
    too_large = InputError(f"{path} has more than {MAX_PIXELS:,} pixels. Save it smaller.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data))
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            upright = ImageOps.exif_transpose(image) or image
        if upright.mode.startswith("I"):
            upright = Image.fromarray((np.asarray(upright) // 257).astype(np.uint8))
        return np.asarray(upright.convert("RGB"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged or is not an image. Save it again as JPEG or PNG.") from None


def encode(image: Array, kind: str = "JPEG") -> bytes:
    data = io.BytesIO()
    Image.fromarray(image).save(data, kind, quality=90, compress_level=1)
    return data.getvalue()


def decode(data: bytes) -> Array:
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
