"""The networks. An image comes as `pixels`, normalised as for ImageNet unless it says otherwise."""

import cv2
import numpy as np
import onnx

from robot_agent.perception.models.graph import Graph
from robot_agent.perception.models.storage import CONTRIB

ANY_IMAGE: list[int | str] = [1, 3, "height", "width"]
DINO_PATCHES = 8  # along each side
SIGLIP_WIDTH, SIGLIP_HEADS = 768, 12


def floor(g: Graph) -> onnx.ModelProto:
    """ResNet-18's first stage, which tells textures apart, pooled to one vector for each 8 by 8 pixels."""
    first = g.resnet_stage(g.resnet_stem("pixels", ""), "", 1, g.conv)
    return g.model({"pixels": ANY_IMAGE}, [g.op("AveragePool", first, kernel_shape=[2, 2], strides=[2, 2])])


def names(g: Graph) -> onnx.ModelProto:
    """DINOv2-small on 112 by 112 pixels. Returns every token, the class token first."""
    w = g.weights
    positions = w["embeddings.position_embeddings"][0]
    square = positions[1:].reshape(37, 37, -1)
    size = (DINO_PATCHES, DINO_PATCHES)
    resized = np.stack(
        [cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC) for plane in square.transpose(2, 0, 1)], -1
    )
    projection = (w[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = g.tokens(g.op("Conv", "pixels", *projection, strides=[14, 14]), 384)
    x = g.op("Concat", w["embeddings.cls_token"][0], patches, axis=0)
    x = g.op("Add", x, np.concatenate([positions[:1], resized.reshape(-1, 384)]))
    for layer in (f"encoder.layer.{k}" for k in range(12)):
        y = g.norm(x, f"{layer}.norm1", 1e-6)
        query, key, value = (g.linear(y, f"{layer}.attention.attention.{part}") for part in ("query", "key", "value"))
        y = g.linear(g.attention(query, key, value, 6, 384), f"{layer}.attention.output.dense")
        x = g.op("Add", x, g.op("Mul", y, w[f"{layer}.layer_scale1.lambda1"]))
        y = g.linear(g.norm(x, f"{layer}.norm2", 1e-6), f"{layer}.mlp.fc1")
        gate = g.op("Add", g.op("Erf", g.op("Div", y, np.array(2**0.5))), np.array(1.0))
        y = g.linear(g.op("Mul", g.op("Mul", y, gate), np.array(0.5)), f"{layer}.mlp.fc2")
        x = g.op("Add", x, g.op("Mul", y, w[f"{layer}.layer_scale2.lambda1"]))
    return g.model({"pixels": [1, 3, 14 * DINO_PATCHES, 14 * DINO_PATCHES]}, [g.norm(x, "layernorm", 1e-6)])


def detector(g: Graph) -> onnx.ModelProto:
    """DETR-ResNet-50. `places` holds the position code of each 32 by 32 cell. Returns class chances and boxes."""

    def attend(x: str, name: str, query: str, key: str, value: str) -> str:
        q, k, v = (
            g.linear_8_bits(source, f"{name}.{part}_proj")
            for part, source in zip("qkv", (query, key, value), strict=True)
        )
        return g.norm(
            g.op("Add", x, g.linear_8_bits(g.attention(q, k, v, 8, 256), f"{name}.out_proj")), f"{name}_layer_norm"
        )

    def feed_forward(x: str, layer: str) -> str:
        y = g.linear_8_bits(g.op("Relu", g.linear_8_bits(x, f"{layer}.fc1")), f"{layer}.fc2")
        return g.norm(g.op("Add", x, y), f"{layer}.final_layer_norm")

    backbone = "model.backbone.conv_encoder.model."
    x = g.resnet_stem("pixels", backbone)
    for stage in (1, 2):
        x = g.resnet_stage(x, backbone, stage, g.conv)
    x = g.op("Transpose", g.op("Squeeze", x, np.array([0])), perm=[1, 2, 0])
    for stage in (3, 4):  # these hold nearly all of its weights
        x = g.resnet_stage(x, backbone, stage, g.conv_8_bits)
    memory = g.linear_8_bits(g.op("Reshape", x, np.array([-1, 2048])), "model.input_projection")
    for layer in (f"model.encoder.layers.{k}" for k in range(6)):
        placed = g.op("Add", memory, "places")
        memory = feed_forward(attend(memory, f"{layer}.self_attn", placed, placed, memory), layer)
    queries = g.weights["model.query_position_embeddings.weight"]
    x, placed = g.op("Identity", np.zeros_like(queries)), g.op("Add", memory, "places")
    for layer in (f"model.decoder.layers.{k}" for k in range(6)):
        asking = g.op("Add", x, queries)
        x = attend(x, f"{layer}.self_attn", asking, asking, x)
        x = feed_forward(attend(x, f"{layer}.encoder_attn", g.op("Add", x, queries), placed, memory), layer)
    box = x = g.norm(x, "model.decoder.layernorm")
    for k in range(3):
        box = g.op("Relu" if k < 2 else "Sigmoid", g.linear(box, f"bbox_predictor.layers.{k}"))
    chances = g.op("Softmax", g.linear(x, "class_labels_classifier"), axis=-1)
    return g.model({"pixels": ANY_IMAGE, "places": ["cells", 256]}, [chances, box])


def regions(g: Graph) -> onnx.ModelProto:
    """SigLIP's image side, on 224 by 224 pixels from -1 to 1. Returns a vector for each row of `regions`.

    Such a row is added to the attention with which the model pools its 14 by 14 patches.
    """
    w, head = g.weights, "vision_model.head"
    projection = (w[f"vision_model.embeddings.patch_embedding.{part}"] for part in ("weight", "bias"))
    x = g.tokens(g.op("Conv", "pixels", *projection, strides=[16, 16]), SIGLIP_WIDTH)
    x = g.norm(_siglip_layers(g, x, "vision_model"), "vision_model.post_layernorm", 1e-6)
    weights, biases = (np.split(w[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query, key, value = (
        g.op("Add", g.op("MatMul", source, weight.T), bias)
        for source, weight, bias in zip((w[f"{head}.probe"][0], x, x), weights, biases, strict=True)
    )
    x = g.linear(g.attention(query, key, value, SIGLIP_HEADS, SIGLIP_WIDTH, "regions"), f"{head}.attention.out_proj")
    return g.model({"pixels": [1, 3, 224, 224], "regions": ["count", 196]}, [_siglip_mlp(g, x, head, "layernorm")])


def words(g: Graph) -> onnx.ModelProto:
    """SigLIP's text side, on the embeddings of 64 tokens. The last row of the result stands for the text."""
    x = g.norm(_siglip_layers(g, "tokens", "text_model"), "text_model.final_layer_norm", 1e-6)
    return g.model({"tokens": [64, SIGLIP_WIDTH]}, [g.linear_8_bits(x, "text_model.head")])


def _siglip_layers(g: Graph, x: str, side: str) -> str:
    x = g.op("Add", x, g.weights[f"{side}.embeddings.position_embedding.weight"])
    for layer in (f"{side}.encoder.layers.{k}" for k in range(12)):
        y = g.norm(x, f"{layer}.layer_norm1", 1e-6)
        query, key, value = (g.linear_8_bits(y, f"{layer}.self_attn.{part}_proj") for part in "qkv")
        y = g.linear_8_bits(g.attention(query, key, value, SIGLIP_HEADS, SIGLIP_WIDTH), f"{layer}.self_attn.out_proj")
        x = _siglip_mlp(g, g.op("Add", x, y), layer, "layer_norm2")
    return x


def _siglip_mlp(g: Graph, x: str, layer: str, norm: str) -> str:
    y = g.op("FastGelu", g.linear_8_bits(g.norm(x, f"{layer}.{norm}", 1e-6), f"{layer}.mlp.fc1"), domain=CONTRIB)
    return g.op("Add", x, g.linear_8_bits(y, f"{layer}.mlp.fc2"))
