"""Self-training, after A3T (Yang et al. 2024): explore, label by rehearsal, explain, and train on the contrast."""

from collections.abc import Iterator, Sequence
from itertools import islice

from robot_agent.library.sandbox import Sandbox
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.onboard.slots import TooLongError, decode
from robot_agent.planner.training.examples import Example, example_of
from robot_agent.planner.training.lora import Pair
from robot_agent.planner.training.scoring import is_right
from robot_agent.rehearsal.preview import trace_words

SAMPLES = 3


def pair_of(example: Example) -> Pair:
    return Pair(base.prompt_ids(example.slots), base.answer_ids(example.written))


def explore(decoder: Decoder, goals: Sequence[Example], sandbox: Sandbox) -> Iterator[tuple[str, Pair]]:
    """Pairs to train on, each with its kind."""
    for example in goals:
        reference = pair_of(example)
        answers = [answer.ids for answer in islice(decoder.answers(reference.prompt), SAMPLES)]
        right = [ids for ids in answers if is_right(example, base.text_of(ids), sandbox)]
        yield ("successes", Pair(reference.prompt, right[0])) if right else ("unsolved", reference)
        for ids in (ids for ids in answers if ids not in right):
            shared = max(_shared_start(ids, good) for good in (reference.answer, *right))
            yield "failures", Pair(reference.prompt, ids[: shared + 1], wrong=True)
            if explained := explain(example, base.text_of(ids), sandbox):
                yield "explained", pair_of(explained)


def explain(example: Example, written: str, sandbox: Sandbox) -> Example | None:
    """A skill that fails its goal is right for another: the one that its own trace spells out."""
    trace = example.rehearse(written, sandbox)
    plain = trace.status == "done" and trace.events and not trace.asked and "if " not in written
    if not plain or not all(event.get("ok", True) and event["do"] != "say" for event in trace.events):
        return None
    try:
        return example_of(trace_words(trace), decode(written, example.slots), example.home)
    except TooLongError:
        return None


def _shared_start(one: list[int], other: list[int]) -> int:
    return next((k for k, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))
