"""Reads the YAML, JSON and image files that users bring, within limits."""

import io
import json
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import yaml
from PIL import Image
from pydantic import BaseModel, ValidationError

from robot_agent.errors import InputError

MAX_BYTES = 256_000
MAX_DEPTH = 20
Model = TypeVar("Model", bound=BaseModel)


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', error)}. Check the path.") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 1000:,} kB for this kind of file.")
    return data


@contextmanager
def opened_image(data: bytes, path: object, max_pixels: int) -> Iterator[Image.Image]:
    """Decode it inside the block, where a damaged file gets its message too."""
    too_large = InputError(f"{path} has more than {max_pixels:,} pixels. Crop it, or lower its resolution.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data))
            if image.width * image.height > max_pixels:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged or is not an image. Save it again as PNG.") from None


def read_mapping(path: Path, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    data = read_bytes(path, max_bytes)
    kind = "JSON" if path.suffix.lower() == ".json" else "YAML"
    try:
        content = json.loads(data) if kind == "JSON" else _parse_yaml(data)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {kind}: {' '.join(str(error).split())[:300]}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold {kind} keys and values.")
    return content


def _parse_yaml(data: bytes) -> object:
    # Editors leave tabs where YAML allows only spaces.
    text = data.decode(json.detect_encoding(data), errors="replace").expandtabs(4)
    depth = 0
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests deeper than {MAX_DEPTH} levels")
    return yaml.safe_load(text)


def validate(model: type[Model], content: object, source: object) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors()[:3]]
        raise InputError(f"Correct {source}: {'; '.join(faults)}.") from None


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Can't make the folder {path}: {error.strerror}. Choose another.") from None
    return path


def writable_folder(path: Path) -> Path:
    """Made if need be, and tried, so that long work is not done in vain."""
    try:
        tempfile.TemporaryFile(dir=make_folder(path)).close()
    except OSError as error:
        raise InputError(f"Can't write in {path}: {error.strerror}. Fix that, or choose another folder.") from None
    return path
