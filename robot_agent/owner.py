"""The person who gave the goal, as the layers below a way in see them."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field, replace

from robot_agent.errors import InputError
from robot_agent.names import resolve, words
from robot_agent.reports import Photo, SkillReport

MAX_GOAL_CHARS = 1000
_REPLIES = dict.fromkeys(("y", "yes", "yeah", "yep", "ok", "okay", "sure", "confirm", "go ahead", "do it"), True)
_REPLIES |= dict.fromkeys(("n", "no", "nope", "don't", "never mind"), False)


@dataclass(frozen=True)
class Question:
    """From a running skill. `reply` is cancelled when the skill stops waiting."""

    text: str
    options: tuple[str, ...] = ()
    reply: Future[str] = field(default_factory=Future)

    def __str__(self) -> str:
        return f"{self.text} ({' / '.join(self.options)})" if self.options else self.text

    def meant_by(self, said: str) -> str | None:
        """The option, spelt as the skill spelt it. With no options, any words will do."""
        said = " ".join("".join(c if c.isprintable() else " " for c in said[:MAX_GOAL_CHARS]).split())
        if not self.options or said in self.options:
            return said or None
        return resolve(said, self.options) if words(said) else None

    def answer(self, said: str) -> None:
        if (meant := self.meant_by(said)) is None:
            raise InputError(f"Answer with one of: {', '.join(self.options)}." if self.options else "Say something.")
        with suppress(InvalidStateError):
            return self.reply.set_result(meant)
        raise InputError("That question is no longer open.")


@dataclass(frozen=True)
class Owner:
    """How a way in follows an operation, answers it and cancels it.

    `review` is given a preview or a question. It returns yes, no, or words; None means that nobody is there.
    """

    progress: Callable[[str], None] = lambda _: None
    tell: Callable[[str], None] = lambda _: None
    review: Callable[[SkillReport], bool | str | None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    shutting_down: threading.Event = field(default_factory=threading.Event)  # the cancel is not the owner's wish
    present: bool = False  # at a terminal, so a preview can be put to them
    ask: Callable[[Question], None] = lambda _: None  # it and `show` are called on the tick, so they must be quick
    show: Callable[[Photo], None] = lambda photo: None

    def confirm(self, words: str) -> bool:
        return self.review({"status": "waiting", "message": words}) is True


def yes_or_no(text: str) -> bool | None:
    return _REPLIES.get(" ".join(word for word in words(text) if word not in ("please", "thanks")))


def check_goal(goal: str) -> str:
    if len(goal) > MAX_GOAL_CHARS or not words(goal):
        raise InputError(f'Give a goal of up to {MAX_GOAL_CHARS:,} characters, such as "clean the house".')
    return " ".join("".join(c if c.isprintable() else " " for c in goal).split())


def answering(owner: Owner, answers: Sequence[str]) -> Owner:
    """With answers given ahead, one for each question in turn. One that fits no option leaves its question open."""
    left = list(answers)

    def ask(question: Question) -> None:
        if left:
            try:
                question.answer(said := left.pop(0))
                return owner.tell(f"{question} {said}")
            except InputError as error:
                owner.tell(f'"{said[:80]}" doesn\'t answer "{question.text}". {error}')
        owner.ask(question)

    return replace(owner, ask=ask) if answers else owner
