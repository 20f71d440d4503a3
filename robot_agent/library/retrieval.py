"""Ranks skills by how near their descriptions are to a goal."""

import logging
import os
import zlib
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from robot_agent.geometry import Array
from robot_agent.names import words
from robot_agent.perception.models.sessions import fetch, open_session, open_tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 128
log = logging.getLogger(__name__)


class Embedder(Protocol):
    """Turns text into a vector."""

    name: str

    def embed(self, text: str) -> Array:
        """A unit vector."""


class SentenceModel:
    """A sentence embedding, on ONNX."""

    def __init__(self, name: str) -> None:
        self.name = name
        model, tokenizer = (_fetch(name, file) for file in FILES)
        self._session = open_session(model, cpu_only=True)
        self._tokenizer = open_tokenizer(tokenizer)

    def embed(self, text: str) -> Array:
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids[: min(int(sum(encoding.attention_mask)), MAX_TOKENS)]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, feed)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


class Spelling:
    """Counts runs of three letters. It stands in when the sentence model can't be had."""

    name = "spelling"

    def embed(self, text: str) -> Array:
        spaced = f" {' '.join(words(text))} "
        buckets = [zlib.crc32(spaced[k : k + 3].encode()) % 512 for k in range(max(len(spaced) - 2, 1))]
        vector = np.bincount(buckets, minlength=512).astype(np.float32)
        return vector / np.linalg.norm(vector)


@cache
def embedder() -> Embedder:
    name = os.environ.get("ROBOT_AGENT_EMBEDDING_MODEL", MODEL)
    try:
        return SentenceModel(name)
    except Exception as error:  # the hub, the tokenizer and onnxruntime each have their own kinds
        log.warning(
            "Can't load the embedding model %s (%s), so skills are ranked by spelling.", name, type(error).__name__
        )
        return Spelling()


def _fetch(name: str, file: str) -> Path:
    return Path(name, file) if Path(name).is_dir() else fetch(name, file)
