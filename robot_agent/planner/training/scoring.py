"""Labels a model's answers by rehearsal: right is what does the same as the reference in every what-if."""

from collections.abc import Sequence

from robot_agent.library.sandbox import Sandbox
from robot_agent.planner.agreement import outcome_of
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.training.examples import Example
from robot_agent.rehearsal.whatifs import what_ifs
from robot_agent.situation import MOVING


def is_right(example: Example, written: str, sandbox: Sandbox) -> bool:
    if written == example.written:
        return True
    if example.intents(written) != example.intents(example.written):
        return False
    home, named = example.home, example.slots.names.values()
    things = [name for name in named if name in (*home.objects, *MOVING)]
    for _, situation in what_ifs(home, [name for name in named if name in home.rooms], things):
        ours, wanted = (example.rehearse(code, sandbox, situation) for code in (written, example.written))
        same = outcome_of(ours) == outcome_of(wanted) and type(ours.error) is type(wanted.error)
        if not same and not {ours.status, wanted.status} <= {"refused", "unclear"}:
            return False
    return True


def count_right(decoder: Decoder, examples: Sequence[Example], sandbox: Sandbox) -> int:
    """Of the likeliest answers."""
    answers = (next(decoder.answers(base.prompt_ids(example.slots))) for example in examples)
    return sum(is_right(e, base.text_of(answer.ids), sandbox) for e, answer in zip(examples, answers, strict=True))
