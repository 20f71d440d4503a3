"""The on-board planner behind the interface that an endpoint has."""

import threading
from functools import lru_cache
from pathlib import Path

from robot_agent.errors import SkillError
from robot_agent.perception.models.sessions import NoModelError
from robot_agent.planner.client import CancelledError, Reply, Request, Sample, UnavailableError
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.adapter import Adapter
from robot_agent.planner.onboard.constraints import Calls
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.onboard.slots import REASONS, REMARK, Slots, TooLongError, decode, mask

MAX_GOAL_TOKENS, MAX_PROMPT_TOKENS = 80, 320
MAX_SAMPLES = 4
ENOUGH_CHANCE = 0.9
EXTRA_TOKENS = 40  # no further sample is begun after this many, which bounds the wait
TOO_LONG = (
    "That is too long for the on-board planner, which takes about 50 words, 6 rooms, 4 things "
    "and 2 taught skills. "
    "Teach it in parts with --name, and then a goal that names the parts. Or name a model with --model."
)


@lru_cache(maxsize=1)
def _load(path: Path, _changed_ns: int) -> Decoder:
    return Decoder(Adapter.load(path))


class OnboardModel:
    """The on-board planner, as a `Model`."""

    name = "the on-board planner"
    needs_examples = False

    def __init__(self, adapter: Path, cancelled: threading.Event | None = None) -> None:
        self._adapter, self._cancelled = adapter, cancelled or threading.Event()

    def complete(self, request: Request) -> Reply:
        """The messages are the goal and then the owner's remarks."""
        goal = REMARK.join(message["content"] for message in request.messages)
        try:
            if _in_another_script(slots := mask(goal, request.home, request.calls, list(request.api))):
                return _asking(REASONS["language"])
            if (
                len(base.answer_ids(slots.text)) > MAX_GOAL_TOKENS
                or len(prompt := base.prompt_ids(slots)) > MAX_PROMPT_TOKENS
            ):
                raise TooLongError
            decoder = _load(self._adapter, self._adapter.stat().st_mtime_ns)
        except TooLongError:
            return _asking(TOO_LONG)
        except NoModelError as error:
            raise UnavailableError(f"The on-board planner lacks its base model. {error}") from None
        samples, lengths = [], []
        for ids, chance in decoder.answers(prompt, Calls(request.api.values()).may_begin if request.api else None):
            if self._cancelled.is_set():
                raise CancelledError
            samples.append(Sample(_code(ids, slots), chance))
            lengths.append(len(ids))
            spent = sum(lengths[1:]) >= EXTRA_TOKENS or sum(lengths) >= request.max_tokens
            if spent or len(samples) == MAX_SAMPLES or sum(sample.chance for sample in samples) >= ENOUGH_CHANCE:
                break
        return Reply(samples[0].code, False, len(prompt), sum(lengths), tuple(samples))


def _code(ids: list[int], slots: Slots) -> str:
    """Empty if the answer is no whole program."""
    try:
        return decode(base.text_of(ids), slots) if ids[-1] == base.END else ""
    except SkillError:
        return ""


def _asking(question: str) -> Reply:
    code = f"ask({question!r})"
    return Reply(code, False, 0, 0, (Sample(code, 1.0),))


def _in_another_script(slots: Slots) -> bool:
    """The home's names may be in any."""
    text = slots.text
    for name in slots.names.values():
        text = text.replace(name.casefold(), "")
    return any(char.isalpha() and char > "\u024f" for char in text)
