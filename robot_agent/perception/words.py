"""Words as SigLIP's vectors, and how well each fits a region of an image.

A word's *share* is its part of the softmax over itself, a household vocabulary and some backgrounds. Unlike SigLIP's
own score, that means much the same for every camera.
"""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from scipy.special import logsumexp

from robot_agent.geometry import Array
from robot_agent.names import key
from robot_agent.perception.models.sessions import (
    REPOSITORIES,
    converted,
    fetch,
    open_session,
    open_tokenizer,
    weights_for,
)

VOCABULARY = Path(__file__).with_name("vocabulary.yaml")
VECTORS = VOCABULARY.with_suffix(".npy")  # one for each phrase
LOGIT_SCALE = 117.33  # SigLIP's own
TOKENS, PADDING = 64, 1
MAX_CACHED = 1000
_vectors: dict[str, Array] = {}
_encoding = threading.Lock()


class Vocabulary(NamedTuple):
    """Label k has the phrases from `starts[k]` on. The backgrounds come last."""

    labels: list[str]
    phrases: list[str]
    starts: list[int]
    rooms: dict[str, list[str]]  # the things that suggest each name


@cache
def vocabulary() -> Vocabulary:
    content, phrases, starts = yaml.safe_load(VOCABULARY.read_bytes()), list[str](), []
    for label, others in content["things"].items():
        starts.append(len(phrases))
        phrases += [_with_article(label), *(others or ())]
    return Vocabulary([*content["things"]], phrases + content["backgrounds"], [*starts, len(phrases)], content["rooms"])


def label_for(word: str) -> str:
    """The vocabulary's label for it, such as shoe for "my shoes", or else the word itself."""
    word, (labels, phrases, starts, _) = key(word), vocabulary()
    for form in (word, word.removesuffix("s"), word.removesuffix("es"), f"{word}s"):
        if form in labels:
            return form
    others = (k for k, phrase in enumerate(phrases[: starts[-1]]) if phrase == _with_article(word))
    return next((labels[int(np.searchsorted(starts, k, "right")) - 1] for k in others), word)


def encode(phrases: Sequence[str]) -> Array:
    """The text model is opened for this call alone, since it is seldom needed and takes 100 MB."""
    session, weights = open_session(converted("words"), cpu_only=True), weights_for("words")
    tokenizer, rows = open_tokenizer(fetch(REPOSITORIES["words"], "tokenizer.json")), []
    for phrase in phrases:
        numbers = [*tokenizer.encode(f"a photo of {phrase}").ids[: TOKENS - 1], *[PADDING] * TOKENS][:TOKENS]
        tokens = weights.rows("text_model.embeddings.token_embedding.weight", numbers)
        rows.append(session.run(None, {"tokens": tokens})[0][-1])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def vectors_for(words: Sequence[str]) -> Array:
    with _encoding:
        if len(_vectors) > MAX_CACHED:
            _vectors.clear()
        if new := [word for word in words if word not in _vectors]:
            _vectors.update(zip(new, encode([_with_article(word) for word in new]), strict=True))
        return np.array([_vectors[word] for word in words])


class Shares:
    """For the regions that `vectors` stand for. `known` has a column for each label, and last the backgrounds."""

    def __init__(self, vectors: Array) -> None:
        self._vectors = vectors
        logits = np.maximum.reduceat(self._logits(_phrase_vectors()), vocabulary().starts, axis=1)
        self._totals = logsumexp(logits, axis=1)
        self.known = np.exp(logits - self._totals[:, None]).astype(np.float16)

    def of(self, labels: Sequence[str]) -> Array:
        """A row for each label, as `label_for` gives them."""
        known = vocabulary().labels
        rows = {label: self.known[:, known.index(label)] for label in labels if label in known}
        if others := [label for label in labels if label not in known]:
            logits = self._logits(vectors_for(others)).T
            rows.update(zip(others, np.exp(logits - np.logaddexp(self._totals, logits)), strict=True))
        return np.array([rows[label] for label in labels], np.float32)

    def _logits(self, words: Array) -> Array:
        return LOGIT_SCALE * self._vectors.astype(np.float32) @ words.T


@cache
def _phrase_vectors() -> Array:
    return np.load(VECTORS).astype(np.float32)


def _with_article(word: str) -> str:
    return f"{'an' if word[:1] in 'aeiou' else 'a'} {word}"
