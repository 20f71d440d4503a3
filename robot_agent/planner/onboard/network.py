"""Makes the base model, with an adapter merged in, into an 8-bit ONNX graph with a KV cache."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from onnx import TensorProto, helper

from robot_agent.geometry import Array
from robot_agent.perception.models.storage import CONTRIB, in_8_bits, stored_tensor, write_model
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.adapter import Adapter

MAX_TOKENS = 512


def build(adapter: Adapter, weights: base.Weights, folder: Path) -> None:
    write_model(folder / "planner.onnx", lambda file: _Builder(adapter, weights, file).model())


class _Builder:
    def __init__(self, adapter: Adapter, weights: base.Weights, file: IO[bytes]) -> None:
        self._adapter, self._weights, self._file = adapter, weights, file
        self._nodes: list[Any] = []
        self._tensors: list[Any] = []

    def model(self) -> Any:
        """Takes embeddings and the cache. Returns the hidden states and the longer cache."""
        cos, sin = map(self._constant, base.rotations(MAX_TOKENS))
        heads = {"num_heads": base.HEADS, "kv_num_heads": base.KV_HEADS, "do_rotary": 1, "domain": CONTRIB}
        x, pasts, presents = "embeddings", list[str](), list[str]()
        for layer in range(base.LAYERS):
            past, present = ([f"{when}.{layer}.{part}" for part in "kv"] for when in ("past", "present"))
            pasts, presents = pasts + past, presents + present
            y = self._linear(self._norm(x, f"layers.{layer}.input_layernorm"), layer, "qkv")
            inputs = [y, "", "", *past, "last", "length", cos, sin]
            y = self._op("GroupQueryAttention", inputs, present, **heads)
            x = self._op("Add", [x, self._linear(y, layer, "out")])
            y = self._linear(self._norm(x, f"layers.{layer}.post_attention_layernorm"), layer, "up")
            gate = self._op("Split", [y], [f"up.{layer}"], axis=-1)
            y = self._op("Mul", [self._op("Mul", [gate, self._op("Sigmoid", [gate])]), f"up.{layer}"])
            x = self._op("Add", [x, self._linear(y, layer, "down")])
        describe, floats = helper.make_tensor_value_info, TensorProto.FLOAT
        ins = [
            describe("embeddings", floats, [1, "new", base.WIDTH]),
            describe("last", TensorProto.INT32, [1]),
            describe("length", TensorProto.INT32, []),
            *(describe(name, floats, [1, base.KV_HEADS, "old", base.HEAD]) for name in pasts),
        ]
        outs = [describe(name, floats, None) for name in (self._norm(x, "norm"), *presents)]
        graph = helper.make_graph(self._nodes, "planner", ins, outs, self._tensors)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _op(self, kind: str, inputs: list[str], more_outputs: list[str] | None = None, **attributes: Any) -> str:
        name = f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name, *(more_outputs or ())], **attributes))
        return name

    def _constant(self, array: Array) -> str:
        self._tensors.append(stored_tensor(array, f"c{len(self._tensors)}", self._file))
        return self._tensors[-1].name

    def _norm(self, x: str, name: str) -> str:
        scale = self._constant(self._weights.get(name))
        return self._op("SimplifiedLayerNormalization", [x, scale], axis=-1, epsilon=base.NORM_EPSILON)

    def _linear(self, x: str, layer: int, name: str) -> str:
        a, b = (self._adapter.tensors[f"{layer}.{name}.{part}"].astype(np.float32) for part in "ab")
        stored, attributes = in_8_bits(self._weights.matrix(layer, name) + b @ a)
        return self._op("MatMulNBits", [x, *map(self._constant, stored)], **attributes)
