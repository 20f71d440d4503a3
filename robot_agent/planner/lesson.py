"""What goes into the planner, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from robot_agent.library.skill import Skill
from robot_agent.rehearsal.trial import Trial
from robot_agent.reports import PhysicsTrial, Status


@dataclass(frozen=True)
class Lesson:
    """What the owner asked to be taught."""

    goal: str
    name: str
    aliases: Sequence[str] = ()
    remarks: Sequence[str] = ()  # answers and corrections, oldest first
    hints: Sequence[str] = ()  # the manual's rules and the memories that apply
    parts: Mapping[str, str] = field(default_factory=dict)  # calls of taught skills, by their words in the goal

    @property
    def text(self) -> str:
        return " ".join([self.goal, *(f"(The owner adds: {remark})" for remark in self.remarks)])


@dataclass(frozen=True)
class Proposal:
    """`ready` needs only the owner's yes. An `unclear` one with a trial has mismatches that the owner may overrule."""

    status: Status
    message: str = ""
    code: str = ""
    skills: Sequence[Skill] = ()
    trial: Trial | None = None
    notes: Sequence[str] = field(default_factory=tuple)
    physics: PhysicsTrial | None = None
