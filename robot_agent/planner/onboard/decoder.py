"""Runs the network. It writes its likeliest answer, then goes back to where it hesitated and writes the others."""

import heapq
import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from robot_agent.geometry import Array
from robot_agent.perception.models.sessions import cache_folder, open_session
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.adapter import Adapter

GRAPH_VERSION = 2
GRAPHS_KEPT = 3
MAX_ANSWER_TOKENS = 150
MIN_FORK_CHANCE = 0.02
CHECKED_TOKENS = 12  # the likeliest that are allowed, at each step of constrained decoding


class Answer(NamedTuple):
    """Tokens, with their chance."""

    ids: list[int]  # a whole one ends in base.END
    chance: float


class Decoder:
    """Finds the likeliest answers to a prompt."""

    def __init__(self, adapter: Adapter) -> None:
        self._weights = base.Weights()
        self._vocabulary = adapter.tensors["vocabulary"]
        folder = cache_folder() / f"planner-{GRAPH_VERSION}-{adapter.digest}"
        if not folder.exists():
            from robot_agent.planner.onboard.network import build

            older = sorted(folder.parent.glob("planner-*"), key=lambda path: path.stat().st_mtime)
            for stale in older[: 1 - GRAPHS_KEPT]:
                shutil.rmtree(stale, ignore_errors=True)
            build(adapter, self._weights, folder)
        folder.touch()
        self._session = open_session(folder / "planner.onnx", threads=2, cpu_only=True)
        self._cache_names = [each.name for each in self._session.get_inputs()[3:]]

    def answers(self, prompt: list[int], may_begin: Callable[[str], bool] | None = None) -> Iterator[Answer]:
        """`may_begin` rules out texts, and their chance goes to the tokens that remain."""
        allowed = np.union1d(self._vocabulary, base.copyable_ids(prompt))
        embeddings = self._weights.get("embed_tokens", allowed)
        empty = [np.zeros((1, base.KV_HEADS, 0, base.HEAD), np.float32)] * len(self._cache_names)
        forks: list[tuple[float, list[int], list[Array]]] = [(-1.0, [], empty)]
        while forks:
            rank, ids, cache = heapq.heappop(forks)
            chance = -rank
            while ids[-1:] != [base.END] and len(ids) < MAX_ANSWER_TOKENS:
                hidden, cache = self._step(embeddings[np.searchsorted(allowed, ids[-1:] or prompt)], cache)
                chances = np.exp((logits := embeddings @ hidden) - logits.max())
                if may_begin:
                    likeliest = (k for k in np.argsort(-chances) if may_begin(base.text_of([*ids, int(allowed[k])])))
                    if not (kept := list(islice(likeliest, CHECKED_TOKENS))):
                        break
                    chances *= np.isin(np.arange(len(chances)), kept)
                chances *= chance / chances.sum()
                best = int(chances.argmax())
                for other in np.flatnonzero(chances >= MIN_FORK_CHANCE):
                    if other != best:
                        heapq.heappush(forks, (-float(chances[other]), [*ids, int(allowed[other])], cache))
                ids, chance = [*ids, int(allowed[best])], float(chances[best])
            yield Answer(ids, chance)

    def _step(self, embeddings: Array, cache: list[Array]) -> tuple[Array, list[Array]]:
        length = cache[0].shape[2] + len(embeddings)
        feed = {
            "embeddings": embeddings[None],
            "last": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
        }
        hidden, *longer = self._session.run(None, feed | dict(zip(self._cache_names, cache, strict=True)))
        return hidden[0, -1], longer
