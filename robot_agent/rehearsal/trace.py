"""Runs a skill on the belief's transition models: no robot, no physics and no language model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from robot_agent.belief.experience import Experience
from robot_agent.belief.forecast import Forecast
from robot_agent.belief.routes import DOCK
from robot_agent.errors import SkillError
from robot_agent.library.crashes import Replies, Returned
from robot_agent.library.interpreter import Interpreter
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.world import Doing, World, doing
from robot_agent.primitives.declaration import Primitive
from robot_agent.reports import Status
from robot_agent.situation import Situation
from robot_agent.steps import Event

MAX_STEPS = 300


@dataclass
class Trace:
    """What a rehearsal came to. Its status is done if the skill ran to its end, whatever its steps did."""

    status: Status = "done"
    message: str = ""
    error: SkillError | None = None
    events: list[Event] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)  # the API's questions that the skill put
    minutes: float = 0.0
    battery_percent: float = 0.0  # used
    dirt_removed_m2: float = 0.0
    stuck: int = 0
    objections: list[str] = field(default_factory=list)  # the house rules that a step ran into, with how to comply
    remembered: dict[str, str | None] = field(default_factory=dict)
    returned_true: bool = False
    lacking: str | None = None  # the part of a body for want of which it ended


def rehearse(
    program: Program, situation: Situation, sandbox: Sandbox, experience: Experience, returned: Sequence[Returned] = ()
) -> Trace:
    """`returned` is what the calls of a real run returned, which the same calls then return here."""
    world = PredictedWorld(Forecast(situation, experience), returned)
    run, home = Interpreter(program, sandbox, world, max_events=MAX_STEPS), world.home
    for _ in run.run():
        pass
    ending: tuple[Status, str] = ("done", "") if run.ran_to_end else (run.status or "failed", run.message)
    costs = home.minutes, home.battery.drained_percent, home.dirt_removed_m2, home.stuck
    return Trace(
        ending[0],
        ending[1],
        run.error,
        run.events,
        run.asked,
        *costs,
        run.objections,
        home.remembered,
        run.returned_true,
        run.lacking,
    )


class PredictedWorld(World):
    """Each primitive is predicted, on a forecast."""

    def __init__(self, home: Forecast, returned: Sequence[Returned] = ()) -> None:
        super().__init__(home.experience, home.bounds)
        self.home, self._replies = home, Replies(returned)

    @property
    def minutes(self) -> float:
        return self.home.minutes

    @property
    def battery_used_percent(self) -> float:
        return self.home.battery.drained_percent

    @property
    def minutes_home(self) -> float:
        return self.home.minutes_to(DOCK)

    def situation(self) -> Situation:
        return self.home.now

    def looks_up(self, thing: str) -> None:
        self.home.looks_up(thing)

    def returning(self, primitive: Primitive, arguments: dict[str, Any], value: Any) -> Any:
        return self._replies.to(primitive, arguments, value)

    def do(self, primitive: Primitive, arguments: list[Any]) -> Doing[Any]:
        assert primitive.predict
        return doing(primitive.predict(self.home, *arguments))
