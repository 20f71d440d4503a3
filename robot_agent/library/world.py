"""What the interpreter needs of the place where a skill runs: the robot, the predicted home or a benchmark's."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from robot_agent.belief.experience import Experience
from robot_agent.library.sandbox import Program
from robot_agent.primitives.declaration import Primitive
from robot_agent.situation import Situation
from robot_agent.steps import Bounds, Event

Value = TypeVar("Value")
Doing = Generator[Any, None, Value]  # yields as time passes. On the robot, that is one wish a tick


def doing(outcome: Any) -> Doing[Any]:
    """For a function that may be a generator, or may return at once."""
    return (yield from outcome) if inspect.isgenerator(outcome) else outcome


class World(ABC):
    """A clock, a situation, and a way to do a primitive."""

    def __init__(self, experience: Experience, bounds: Bounds) -> None:
        self._experience, self.bounds = experience, bounds

    @property
    def experience(self) -> Experience:
        return self._experience

    @property
    @abstractmethod
    def minutes(self) -> float:
        """Its clock."""

    @property
    @abstractmethod
    def battery_used_percent(self) -> float:
        """In all, whatever has been charged since."""

    @property
    @abstractmethod
    def minutes_home(self) -> float: ...

    @property
    def interruptions(self) -> object:
        """Changes with each recharge or pause, after which a step's time says nothing of the step."""
        return None

    @abstractmethod
    def situation(self) -> Situation: ...

    @abstractmethod
    def do(self, primitive: Primitive, arguments: list[Any]) -> Doing[Any]: ...

    def foresee(self, program: Program, situation: Situation) -> tuple[float, float, list[Event]]:
        """The minutes, battery and steps that the program would take. Only a run with a budget needs it."""
        raise NotImplementedError

    def explore(self, program: Program) -> Doing[None]:
        """Make sure that the rooms are known, for this program."""
        yield from ()

    def compute(self, work: Callable[[], Value]) -> Doing[Value]:
        """For slow work, which the robot does beside its tick."""
        yield from ()
        return work()

    def like_this_goal(self) -> Experience:
        """With past steps weighted by how like this one their goals were. It may be slow."""
        return self.experience

    def present_name(self, name: str) -> str:
        """The owner may rename a room while the skill still holds its old name."""
        return name

    def identify(self, word: str) -> Doing[str]:
        """The name that a word goes by. The robot first looks it up in what its camera has seen."""
        yield from ()
        return word

    def looks_up(self, thing: str) -> None:  # noqa: B027
        """The skill asks where it is."""

    def returning(self, primitive: Primitive, arguments: dict[str, Any], value: Any) -> Any:
        """What the skill is given for a call. The robot keeps these, and the rehearsal of a crash gives them again."""
        return value

    def tell(self, text: str) -> None:  # noqa: B027
        """The owner."""

    def note_limit(self, reason: str) -> None:  # noqa: B027
        """A limit has changed what a step asked for."""
