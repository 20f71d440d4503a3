"""The real runs in which a skill raised an error. Each is a what-if for good, and holds back the code that crashed."""

from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from robot_agent.names import renamed
from robot_agent.primitives.declaration import Primitive
from robot_agent.situation import Situation
from robot_agent.store import skills as stored
from robot_agent.store.database import Database

MAX_CALLS_KEPT = 2000
MAX_PER_SKILL = 20
Returned = tuple[str, str, Any]  # a primitive's name, its arguments as text, and what it returned as JSON


class Crash(BaseModel):
    """All that is needed to rehearse the run again."""

    format: Literal[1] = 1
    number: int = 0
    map_id: int | None
    goal: str
    skill: str  # that was started
    arguments: dict[str, Any]
    hash: str
    culprit: str  # the skill to mend
    error: str
    traceback: str = ""
    missing_room: str | None = None
    situation: Situation  # at the start, with each door as it was found
    returned: list[Returned]
    released: bool = False  # the owner lets the same code run again

    @property
    def words(self) -> str:
        return f"As in crash {self.number}, on {self.situation.clock:%d %B at %H:%M}"


def call_text(arguments: dict[str, Any]) -> str:
    return ", ".join(map(repr, arguments.values()))[:300]


class Replies:
    """What a run's calls returned, for the same calls in turn. Any other call is left to the prediction."""

    def __init__(self, returned: Sequence[Returned]) -> None:
        self._queues: defaultdict[tuple[str, str], deque[Any]] = defaultdict(deque)
        for name, arguments, value in returned:
            self._queues[name, arguments].append(value)

    def to(self, primitive: Primitive, arguments: dict[str, Any], predicted: Any) -> Any:
        queue = self._queues and self._queues.get((primitive.name, call_text(arguments)))
        with suppress(ValueError):  # the primitive has changed since
            return primitive.returned.validate_python(queue.popleft()) if queue else predicted
        return predicted


def load(database: Database) -> list[Crash]:
    """Oldest first."""
    rows = stored.crashes(database)
    return [Crash.model_validate_json(content).model_copy(update={"number": number}) for number, content in rows]


def save(database: Database, crash: Crash) -> Crash:
    """It takes the place of an earlier one with the same code and the same error."""

    def kind(each: Crash) -> object:
        return each.hash, each.arguments, each.map_id, each.error, each.traceback

    with database.writing():
        earlier = [old for old in load(database) if old.skill == crash.skill and old.number != crash.number]
        others = [old for old in earlier if kind(old) != kind(crash)][1 - MAX_PER_SKILL :]
        for old in earlier:
            if old not in others:
                stored.remove_crash(database, old.number)
        crash.number = stored.put_crash(database, crash.number, crash.model_dump_json())
    return crash


def rename_room(database: Database, map_id: int, old: str, new: str) -> None:
    for crash in (crash for crash in load(database) if crash.map_id == map_id):
        crash.situation.rename_room(old, new)
        crash.arguments = {name: renamed(value, old, new) for name, value in crash.arguments.items()}
        crash.returned = [
            (do, text.replace(repr(old), repr(new)), renamed(v, old, new)) for do, text, v in crash.returned
        ]
        stored.put_crash(database, crash.number, crash.model_dump_json())
