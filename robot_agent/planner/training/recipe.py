"""From a seed to an adapter: one pass over generated examples, then rounds of self-training."""

import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from robot_agent.library.sandbox import Sandbox
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.adapter import TRAINED_ON, Adapter, api_digest
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.training.examples import Example, exam, generate
from robot_agent.planner.training.lora import Lora, Pair
from robot_agent.planner.training.rounds import explore, pair_of
from robot_agent.planner.training.scoring import count_right

FIRST_RATE, FURTHER_RATE, ROUND_RATE = 1e-3, 4e-4, 1e-4
MANY_EXAMPLES = 10_000
OWN_REPEATS = 8
PRACTICE_SHARE, HELD_OUT_SHARE = 1 / 20, 1 / 40  # of the number of examples
HESITANT_CHANCE = 0.9
MAX_EXPLORED = 120


@dataclass(frozen=True)
class Recipe:
    """All that decides a training run."""

    seed: int
    examples: int
    rounds: int
    own: Sequence[Example] = ()  # the owner's
    start: Adapter | None = None  # to go on from, in place of the bare base model


def train(recipe: Recipe, sandbox: Sandbox, progress: Callable[[str], None]) -> Adapter:
    progress("making examples: each is rehearsed")
    stream = generate(recipe.seed, sandbox)
    pairs = [pair_of(example) for example in (*islice(stream, recipe.examples), *list(recipe.own) * OWN_REPEATS)]
    start = recipe.start.tensors if recipe.start else None
    lora = Lora(recipe.seed, sorted(_vocabulary(pairs).union(start["vocabulary"].tolist() if start else ())), start)
    rate = FURTHER_RATE if start and recipe.examples < MANY_EXAMPLES else FIRST_RATE
    lora.fit(pairs, rate, recipe.seed, _telling("training", progress))
    # The stream repeats no goal, so what comes now was not trained on.
    held_out = [pair_of(example) for example in islice(stream, round(HELD_OUT_SHARE * recipe.examples))]
    rounds = [_marks(lora, held_out, sandbox)] if recipe.rounds else []
    for number in range(1, recipe.rounds + 1):
        progress(f"self-training: round {number}")
        before, best = lora.tensors(), max(marks["exam"] + marks["held_out"] for marks in rounds)
        counts = _round(lora, list(islice(stream, round(PRACTICE_SHARE * recipe.examples))), sandbox, progress)
        marks = _marks(lora, held_out, sandbox)
        rounds.append({**marks, **counts, "kept": marks["exam"] + marks["held_out"] > best})
        if not rounds[-1]["kept"]:
            lora.restore(before)
    facts = {"seed": recipe.seed, "examples": recipe.examples, "own_skills": len(recipe.own), "rounds": rounds}
    return Adapter(lora.tensors(), {"base": base.REPOSITORY, "api": api_digest(), **facts})


def _round(lora: Lora, practice: list[Example], sandbox: Sandbox, progress: Callable[[str], None]) -> Counter[str]:
    """Sampling is slow, so only goals that the model hesitates over are explored. The rest keep it from forgetting."""
    ranked = sorted(zip(lora.chances([pair_of(e) for e in practice]), practice, strict=True), key=lambda row: row[0])
    hard = [example for chance, example in ranked[:MAX_EXPLORED] if chance < HESITANT_CHANCE]
    found = list(explore(Decoder(Adapter(lora.tensors(), {})), hard, sandbox))
    easy = [pair_of(example) for example in practice if example not in hard][: len(found)]
    lora.fit([pair for _, pair in found] + easy, ROUND_RATE, len(found), _telling("self-training", progress))
    return Counter(kind for kind, _ in found)


def _marks(lora: Lora, held_out: list[Pair], sandbox: Sandbox) -> dict[str, Any]:
    return {
        "exam": count_right(Decoder(Adapter(lora.tensors(), {})), exam(), sandbox),
        "held_out": sum(chance > 0.5 for chance in lora.chances(held_out)),
    }


def _vocabulary(pairs: Sequence[Pair]) -> set[int]:
    """The tokens that can't be copied from the goal."""
    always = [*string.digits, *(f"{space}{name}" for name in TRAINED_ON for space in ("", " "))]
    return {token for text in always for token in base.answer_ids(text)} | {
        token for pair in pairs for token in set(pair.answer) - set(pair.prompt)
    }


def _telling(activity: str, progress: Callable[[str], None]) -> Callable[[float, float], None]:
    return lambda share, loss: progress(f"{activity}: {share:.0%}, loss {loss:.2f}")
