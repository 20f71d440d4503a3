"""Builds an ONNX graph from named weights, a layer at a time."""

from collections.abc import Callable, Mapping
from typing import IO, Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from robot_agent.geometry import Array
from robot_agent.perception.models.storage import CONTRIB, in_8_bits, stored_tensor

OPSET = 17
IR_VERSION = 8
BATCH_NORM_EPSILON = 1e-5
INLINE_BYTES = 1024
END = 2**31  # of a slice that runs to the end


class Graph:
    """Tensors are passed around by name. Sequences have no batch axis: they are tokens by width."""

    def __init__(self, weights: Mapping[str, Array], file: IO[bytes] | None = None) -> None:
        """Large constants go to `file`, if there is one."""
        self.weights, self._file = weights, file
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"t{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, value: Array) -> str:
        exact = value.astype(np.float32) if value.dtype.kind == "f" else value
        name, file = f"c{len(self._constants)}", self._file if exact.nbytes > INLINE_BYTES else None
        self._constants.append(stored_tensor(exact, name, file) if file else numpy_helper.from_array(exact, name))
        return name

    def linear_8_bits(self, x: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        return self._times_8_bits(x, weight.reshape(len(weight), -1), self.weights[f"{name}.bias"])

    def _times_8_bits(self, x: str, matrix: Array, bias: Array) -> str:
        stored, attributes = in_8_bits(matrix)
        return self.op("Add", self.op("MatMulNBits", x, *stored, **attributes), bias)

    def linear(self, x: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        return self.op("Add", self.op("MatMul", x, weight.reshape(len(weight), -1).T), self.weights[f"{name}.bias"])

    def norm(self, x: str, name: str, epsilon: float = 1e-5) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, shift, epsilon=epsilon)

    def attention(self, query: str, key: str, value: str, heads: int, width: int, bias: str | None = None) -> str:
        """`bias` is added to the scores, with a row for each query."""

        def split(x: str, order: list[int]) -> str:
            return self.op("Transpose", self.op("Reshape", x, np.array([-1, heads, width // heads])), perm=order)

        scaled = self.op("Mul", query, np.array((width // heads) ** -0.5))
        scores = self.op("MatMul", split(scaled, [1, 0, 2]), split(key, [1, 2, 0]))
        scores = self.op("Softmax", self.op("Add", scores, bias) if bias else scores, axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", scores, split(value, [1, 0, 2])), perm=[1, 0, 2])
        return self.op("Reshape", mixed, np.array([-1, width]))

    def tokens(self, image: str, channels: int) -> str:
        return self.op("Transpose", self.op("Reshape", image, np.array([channels, -1])), perm=[1, 0])

    def conv(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        weight, bias = self._folded(name, norm)
        return self.op("Conv", x, weight, bias, strides=[stride] * 2, pads=[weight.shape[-1] // 2] * 4)

    def conv_8_bits(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """As a matrix product over each pixel's neighbours. The image is rows by columns by channels."""
        weight, bias = self._folded(name, norm)
        side, axes, steps = weight.shape[-1], np.array([0, 1]), np.array([stride] * 2)
        x = self.op("Pad", x, np.array([1, 1, 0] * 2) * (side // 2))
        starts = map(np.array, np.ndindex(side, side))
        shifted = (self.op("Slice", x, at, np.where(at < side - 1, at + 1 - side, END), axes, steps) for at in starts)
        matrix = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1)
        return self._times_8_bits(self.op("Concat", *shifted, axis=2), matrix, bias)

    def _folded(self, name: str, norm: str) -> tuple[Array, Array]:
        """A convolution's weight and bias, with its batch norm folded in."""
        w = self.weights
        scale = w[f"{norm}.weight"] / np.sqrt(w[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        return w[f"{name}.weight"] * scale[:, None, None, None], w[f"{norm}.bias"] - w[f"{norm}.running_mean"] * scale

    def resnet_stem(self, x: str, prefix: str) -> str:
        x = self.op("Relu", self.conv(x, f"{prefix}conv1", f"{prefix}bn1", 2))
        return self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def resnet_stage(self, x: str, prefix: str, stage: int, conv: Callable[[str, str, str, int], str]) -> str:
        block = 0
        while f"{(name := f'{prefix}layer{stage}.{block}')}.conv1.weight" in self.weights:
            stride = 2 if stage > 1 and block == 0 else 1
            y, depth = x, 3 if f"{name}.conv3.weight" in self.weights else 2
            for k in range(1, depth + 1):
                y = conv(y, f"{name}.conv{k}", f"{name}.bn{k}", stride if k == depth - 1 else 1)
                y = self.op("Relu", y) if k < depth else y
            if f"{name}.downsample.0.weight" in self.weights:
                x = conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x, block = self.op("Relu", self.op("Add", x, y)), block + 1
        return x

    def model(self, inputs: dict[str, list[int | str]], outputs: list[str]) -> onnx.ModelProto:
        ins = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in inputs.items()]
        outs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "robot_agent", ins, outs, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
