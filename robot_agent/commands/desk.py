"""What every command that deals in skills needs: the state folder, the sandbox, a model and the owner."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_agent.belief.situation import Situation
from robot_agent.errors import InputError
from robot_agent.files import read_mapping, validate
from robot_agent.learning.models import load_ontology, recall
from robot_agent.library.library import Library
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.names import words
from robot_agent.planner.budget import Budget, OverBudgetError
from robot_agent.planner.client import CancelledError, Client, Endpoint, Model, UnavailableError
from robot_agent.planner.onboard.adapter import adapter_in_use
from robot_agent.planner.onboard.model import OnboardModel
from robot_agent.planner.recording import Recording
from robot_agent.planner.trial import Stage
from robot_agent.planner.whatifs import stand_in
from robot_agent.store.database import Database

if TYPE_CHECKING:
    from robot_agent.belief.known import Known

MAX_GOAL_CHARS = 1000
STATUSES: dict[type, str] = {
    UnavailableError: "unavailable",
    OverBudgetError: "over_budget",
    CancelledError: "cancelled",
}
Report = dict[str, Any]


@dataclass(frozen=True)
class Owner:
    """How a way in follows a command, answers it and cancels it.

    `review` is given a preview or a question. It returns yes, no, or words; None means that nobody is there.
    """

    progress: Callable[[str], None] = lambda _: None
    tell: Callable[[str], None] = lambda _: None
    review: Callable[[Report], bool | str | None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    shutting_down: threading.Event = field(default_factory=threading.Event)  # the cancel is not the owner's wish


@dataclass(frozen=True)
class Settings:
    state: Path | None = None
    endpoint: Endpoint | None = None
    record: Path | None = None
    replay: Path | None = None
    budget: Budget = field(default_factory=Budget)
    onboard_first: bool = False  # the endpoint gets only what the on-board planner is unsure of


@dataclass(frozen=True)
class Desk:
    settings: Settings
    library: Library
    sandbox: Sandbox

    def models(self, owner: Owner) -> list[Model]:
        """In the order in which they are asked."""
        settings = self.settings
        named: Model | None = Client(settings.endpoint, owner.cancelled) if settings.endpoint else None
        if settings.replay:
            named = Recording(settings.replay, None)
        elif named and settings.record:
            named = Recording(settings.record, named)
        if named and not settings.onboard_first:
            return [named]
        onboard = OnboardModel(adapter_in_use(self.library.database.path.parent), owner.cancelled)
        return [onboard, named] if named else [onboard]

    def known_goal(self, goal: str, home: Situation) -> Program | None:
        """As it was said, or else with the owner's aliases and groups spelt out."""
        names = Vocabulary(list(home.rooms), [*home.objects, *home.shown])
        return self.library.known_goal(goal, names) or self.library.known_goal(self.spelt_out(goal), names)

    def spelt_out(self, goal: str) -> str:
        return load_ontology(self.library.database).spell_out(goal)

    def map_id(self) -> int | None:
        """Of the floor that was used last."""
        return next(iter(self.library.database.map_ids()), None)

    def latest_map(self) -> "Known | None":
        if (map_id := self.map_id()) is None:
            return None
        from robot_agent.belief import saved  # loads the compiled SLAM, which a situation file doesn't need

        return saved.load(self.library.database, map_id)

    def stage(self, situation_file: Path | None = None) -> Stage:
        if situation_file:
            return Stage(
                validate(Situation, read_mapping(situation_file), situation_file),
                self.sandbox,
                recall(self.library, None),
            )
        known = self.latest_map()
        if known is None:
            return Stage(stand_in(), self.sandbox, recall(self.library, None), stand_in=True)
        shown = [name for (name,) in self.library.database.read("SELECT DISTINCT name FROM shown WHERE NOT is_dirt")]
        return self.stage_in(known, known.situation(datetime.now(), 100).model_copy(update={"shown": shown}))

    def stage_in(self, known: "Known", today: Situation) -> Stage:
        if not known.explored:
            rooms = stand_in(list(today.rooms) or [f"room {number}" for number in range(1, 5)]).rooms
            today = today.model_copy(update={"rooms": rooms})
        return Stage(today, self.sandbox, recall(self.library, known.map_id))


@contextmanager
def open_desk(settings: Settings) -> Iterator[Desk]:
    with closing(Database(settings.state)) as database, closing(Sandbox()) as sandbox:
        yield Desk(settings, Library(database), sandbox)


def check_goal(goal: str) -> str:
    if len(goal) > MAX_GOAL_CHARS or not words(goal):
        raise InputError(f'Give a goal of up to {MAX_GOAL_CHARS:,} characters, such as "clean the house".')
    return " ".join("".join(c if c.isprintable() else " " for c in goal).split())
