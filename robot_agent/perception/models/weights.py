"""A safetensors file, read a tensor at a time, so that the whole is never in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from robot_agent.errors import InputError
from robot_agent.geometry import Array


class Weights(Mapping[str, Array]):
    """By name."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as file:
            self._names = set(file.keys())

    def __getitem__(self, name: str) -> Array:
        with self._opened() as file:
            return file.get_tensor(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def rows(self, name: str, numbers: list[int]) -> Array:
        with self._opened() as file:
            return np.concatenate([file.get_slice(name)[k : k + 1] for k in numbers])

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with safe_open(self._path, "numpy") as file:
                yield file
        except (SafetensorError, OSError):
            raise InputError(f"{self._path} is cut off or damaged. Delete it, and it will be fetched again.") from None
