"""Writes an ONNX model's weights to disk as they are made, so that converting needs little memory."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from onnx import TensorProto, helper

from robot_agent.geometry import Array

BLOCK = 32  # weights that share a scale. Activations are quantised by these blocks too, which contains their outliers
CONTRIB = "com.microsoft"
WEIGHTS = "weights"


def write_model(path: Path, build: Callable[[IO[bytes]], Any]) -> None:
    """Makes the folder of `path`, whole or not at all. `build` is given the file for the weights."""
    partial = path.parent.with_suffix(f".{os.getpid()}")
    partial.mkdir(exist_ok=True)
    try:
        with (partial / WEIGHTS).open("wb") as file:
            (partial / path.name).write_bytes(build(file).SerializeToString())
        if not path.parent.exists():  # another process may have been quicker
            partial.rename(path.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def stored_tensor(array: Array, name: str, file: IO[bytes]) -> Any:
    tensor = TensorProto(name=name, data_type=helper.np_dtype_to_tensor_dtype(array.dtype), dims=array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    file.write(bytes(-file.tell() % 4096))
    for key, value in (("location", WEIGHTS), ("offset", file.tell()), ("length", array.nbytes)):
        tensor.external_data.add(key=key, value=str(value))
    file.write(array.tobytes())
    return tensor


def in_8_bits(matrix: Array) -> tuple[tuple[Array, Array], dict[str, Any]]:
    """The inputs and attributes of a MatMulNBits that multiplies by the matrix's transpose."""
    blocks = matrix.reshape(len(matrix), -1, BLOCK)
    scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
    sizes = {"N": matrix.shape[0], "K": matrix.shape[1], "bits": 8, "block_size": BLOCK}
    stored = (np.rint(blocks / scales) + 128).astype(np.uint8), scales.ravel()
    return stored, {"domain": CONTRIB, "accuracy_level": 4, **sizes}
