"""The base model with a LoRA adapter, in torch, and the steps that train it."""

import math
import random
import timeit
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from robot_agent.geometry import Array
from robot_agent.planner.onboard import base

RANK = 16
ROW_TOKENS = 160  # examples are packed into rows, and can't see each other
ROWS = 4
SCALE = 2.0
WARM_UP_SHARE = 0.02


class Pair(NamedTuple):
    """A prompt and its answer, as tokens."""

    prompt: list[int]
    answer: list[int]
    wrong: bool = False  # then the answer's last token is where it went wrong, and only that is trained against


class Lora:
    """The base model in torch, with an adapter that can be trained."""

    def __init__(self, seed: int, vocabulary: Sequence[int], start: dict[str, Array] | None = None) -> None:
        weights, generator = base.Weights(), torch.Generator().manual_seed(seed)
        self.vocabulary, self._type = sorted(vocabulary), _quicker_type()
        self._embedding = torch.from_numpy(weights.get("embed_tokens"))
        self._last_norm = torch.from_numpy(weights.get("norm"))
        self._frozen: dict[str, Any] = {}
        self._learnt: dict[str, Any] = {}
        for layer in range(base.LAYERS):
            for norm in ("input_layernorm", "post_attention_layernorm"):
                self._frozen[f"{layer}.{norm}"] = torch.from_numpy(weights.get(f"layers.{layer}.{norm}"))
            for name in base.MATRICES:
                self._frozen[f"{layer}.{name}"] = matrix = torch.from_numpy(weights.matrix(layer, name)).to(self._type)
                outputs, inputs = matrix.shape
                self._learnt[f"{layer}.{name}.a"] = torch.randn(RANK, inputs, generator=generator) / (3 * inputs) ** 0.5
                self._learnt[f"{layer}.{name}.b"] = torch.zeros(outputs, RANK)
        if start:
            self.restore(start)
        for tensor in self._learnt.values():
            tensor.requires_grad_()
        self._cos, self._sin = (torch.from_numpy(table) for table in base.rotations(ROW_TOKENS))

    def tensors(self) -> dict[str, Array]:
        learnt = {key: t.detach().numpy() * (SCALE if key.endswith("b") else 1) for key, t in self._learnt.items()}
        return {key: t.astype(np.float16) for key, t in learnt.items()} | {"vocabulary": np.array(self.vocabulary)}

    def restore(self, tensors: dict[str, Array]) -> None:
        for key, tensor in self._learnt.items():
            tensor.data = torch.from_numpy(tensors[key].astype(np.float32)) / (SCALE if key.endswith("b") else 1)

    def fit(self, pairs: Sequence[Pair], rate: float, seed: int, progress: Callable[[float, float], None]) -> None:
        """One pass. `progress` is told the share that is done, and the loss."""
        batches = list(_batches(random.Random(seed).sample(list(pairs), len(pairs))))
        optimiser = torch.optim.AdamW(self._learnt.values(), rate, (0.9, 0.99), weight_decay=0.0, fused=True)
        for step, rows in enumerate(batches):
            share = (step + 0.5) / len(batches)
            optimiser.param_groups[0]["lr"] = rate * min(share / WARM_UP_SHARE, 1, (1 - share) / 0.7)
            losses = [
                -torch.log1p(-chances[-1].exp().clamp(max=0.99)) if pair.wrong else -chances.sum()
                for pair, chances in self._log_chances(rows)
            ]
            loss = torch.stack(losses).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._learnt.values(), 1.0, foreach=True)
            optimiser.step()
            progress(share, loss.item())

    def chances(self, pairs: Sequence[Pair]) -> list[float]:
        """How likely the model is to write each answer."""
        with torch.no_grad():
            found = {id(p): math.exp(log.sum()) for rows in _batches(pairs) for p, log in self._log_chances(rows)}
        return [found.get(id(pair), 0.0) for pair in pairs]

    def _log_chances(self, rows: list[list[Pair]]) -> list[tuple[Pair, Any]]:
        """For each token of each answer."""
        ids, positions, owners = (torch.zeros(len(rows), ROW_TOKENS, dtype=torch.long) for _ in range(3))
        places: list[int] = []
        for r, row in enumerate(rows):
            at = 0
            for number, pair in enumerate(row, 1):
                end = at + _length(pair)
                ids[r, at:end] = torch.tensor([*pair.prompt, *pair.answer[:-1]])
                positions[r, at:end], owners[r, at:end] = torch.arange(end - at), number
                places += range(r * ROW_TOKENS + end - len(pair.answer), r * ROW_TOKENS + end)
                at = end
        visible = (owners[:, :, None] == owners[:, None]).tril()[:, None]
        hidden = self._forward(ids, positions, visible)[places]
        pairs = [pair for row in rows for pair in row]
        wanted = torch.tensor([token for pair in pairs for token in pair.answer])
        allowed = torch.cat([torch.tensor(self.vocabulary), ids.flatten(), wanted]).unique()
        logs = -F.cross_entropy(
            hidden @ self._embedding[allowed].T, torch.searchsorted(allowed, wanted), reduction="none"
        )
        return list(zip(pairs, logs.split([len(pair.answer) for pair in pairs]), strict=True))

    def _forward(self, ids: Any, positions: Any, visible: Any) -> Any:
        cos, sin = (table[positions][:, None].to(self._type) for table in (self._cos, self._sin))
        # The queries that share a key head are stacked. torch's own attention is slow in bfloat16 on a CPU.
        hidden = torch.where(visible, 0, -math.inf).to(self._type).repeat(1, 1, base.HEADS // base.KV_HEADS, 1)

        def rotated(heads: Any) -> Any:
            first, second = heads.chunk(2, -1)
            return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)

        def normed(x: Any, scale: Any) -> Any:
            return F.rms_norm(x, (base.WIDTH,), scale, base.NORM_EPSILON)

        x = self._embedding[ids.flatten()]
        for layer in range(base.LAYERS):
            y = self._linear(normed(x, self._frozen[f"{layer}.input_layernorm"]), f"{layer}.qkv")
            heads = y.view(*ids.shape, -1, base.HEAD).transpose(1, 2)
            placed, value = heads.split([base.HEADS + base.KV_HEADS, base.KV_HEADS], 1)
            query, key = rotated(placed).split([base.HEADS, base.KV_HEADS], 1)
            scores = query.reshape(len(ids), base.KV_HEADS, -1, base.HEAD) @ (key * base.HEAD**-0.5).mT
            y = ((scores + hidden).softmax(-1) @ value).view(query.shape)
            x = x + self._linear(y.transpose(1, 2).reshape(-1, base.WIDTH), f"{layer}.out")
            y = self._linear(normed(x, self._frozen[f"{layer}.post_attention_layernorm"]), f"{layer}.up")
            gate, up = y.chunk(2, -1)
            x = x + self._linear(F.silu(gate) * up, f"{layer}.down")
        return normed(x, self._last_norm)

    def _linear(self, x: Any, name: str) -> Any:
        x, a, b = (each.to(self._type) for each in (x, self._learnt[f"{name}.a"], self._learnt[f"{name}.b"]))
        return F.linear(x, self._frozen[name]).addmm_(F.linear(x, a), b.T, alpha=SCALE)


def _quicker_type() -> Any:
    """The weights are bfloat16, which is three times as quick where the processor has it, and very slow elsewhere."""

    def seconds(kind: Any) -> float:
        square = torch.ones(384, 384, dtype=kind)
        return min(timeit.repeat(lambda: square @ square, number=1, repeat=4))

    return min((torch.float32, torch.bfloat16), key=seconds)


def _length(pair: Pair) -> int:
    return len(pair.prompt) + len(pair.answer) - 1


def _batches(pairs: Sequence[Pair]) -> Iterator[list[list[Pair]]]:
    """Each row takes the first of the next few pairs that still fit."""
    waiting, rows = [pair for pair in pairs if _length(pair) <= ROW_TOKENS][::-1], []
    while waiting:
        row, room = [], ROW_TOKENS
        for k in range(len(waiting) - 1, max(len(waiting) - 60, -1), -1):
            if _length(waiting[k]) <= room:
                row.append(waiting.pop(k))
                room -= _length(row[-1])
        rows.append(row)
        if len(rows) == ROWS or not waiting:
            yield rows
            rows = []
