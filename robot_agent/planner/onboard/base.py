"""The base model, SmolLM2-135M-Instruct: its sizes, weights and tokenizer."""

import json
from functools import cache
from typing import Any

import numpy as np

from robot_agent.errors import InputError
from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import fetch, open_tokenizer
from robot_agent.planner.onboard.slots import Slots

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS, WIDTH, HEADS, KV_HEADS, HEAD = 30, 576, 9, 3, 64
NORM_EPSILON, ROPE_THETA = 1e-5, 100_000
START, END = 1, 2
# Matrices that share an input are stacked, and have one adapter.
MATRICES = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


class Weights:
    """Read from disk a tensor at a time. They are bfloat16, which safetensors can't hand to NumPy."""

    def __init__(self) -> None:
        self._path = fetch(REPOSITORY, "model.safetensors")
        size = self._path.stat().st_size
        try:
            with self._path.open("rb") as file:
                length = min(int.from_bytes(file.read(8), "little"), 10**6)
                self._index, self._start = json.loads(file.read(length)), 8 + length
            whole = self._start + max(entry.get("data_offsets", [0])[-1] for entry in self._index.values()) == size
            whole &= self._index["model.norm.weight"]["dtype"] == "BF16"
        except (ValueError, KeyError, AttributeError):
            whole = False
        if not whole:
            raise InputError(f"{self._path} is cut off or damaged. Delete it, and it will be fetched again.")

    def get(self, name: str, rows: Any = slice(None)) -> Array:
        entry = self._index[f"model.{name}.weight"]
        stored = np.memmap(self._path, np.uint16, "r", self._start + entry["data_offsets"][0], tuple(entry["shape"]))
        return (np.asarray(stored[rows]).astype(np.uint32) << 16).view(np.float32)

    def matrix(self, layer: int, name: str) -> Array:
        return np.concatenate([self.get(f"layers.{layer}.{part}") for part in MATRICES[name]])


@cache
def _tokenizer() -> Any:
    return open_tokenizer(fetch(REPOSITORY, "tokenizer.json"))


def prompt_ids(slots: Slots) -> list[int]:
    return [START, *_tokenizer().encode("\n".join([*slots.api, f" {slots.text}\n"])).ids]


def copyable_ids(prompt: list[int]) -> list[int]:
    """The prompt's tokens, and those of its first words on each line as they are in an indented block."""
    lines = text_of(prompt[1:]).split("\n")
    return [*prompt, *(token for line in lines for token in answer_ids(f" {line.partition('(')[0]}"))]


def answer_ids(written: str) -> list[int]:
    return [*_tokenizer().encode(written).ids, END]


def text_of(ids: list[int]) -> str:
    return _tokenizer().decode([token for token in ids if token != END])


def rotations(count: int) -> tuple[Array, Array]:
    """The cosines and sines of the rotary position code, a row for each position."""
    angles = np.outer(np.arange(count), ROPE_THETA ** (-np.arange(0, HEAD, 2) / HEAD))
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
