"""What goes into the planner, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from robot_agent.library.skill import Skill
from robot_agent.planner.intents import Intent
from robot_agent.rehearsal.predicates import only_reports
from robot_agent.rehearsal.trial import Trial
from robot_agent.reports import Kind, PhysicsTrial, Status

ADDS = "The owner adds: "


@dataclass(frozen=True)
class Lesson:
    """What the owner asked to be taught."""

    goal: str
    name: str
    aliases: Sequence[str] = ()
    remarks: Sequence[str] = ()  # answers and corrections, oldest first
    hints: Sequence[str] = ()  # the manual's rules and the memories that apply
    parts: Mapping[str, str] = field(default_factory=dict)  # calls of taught skills, by their words in the goal
    owns_goal: bool = True  # the goal's words will start the skill. After a correction they keep their first meaning
    only_skills: bool = False  # a delay or a trigger becomes part of the skill, as there is nothing to schedule

    @property
    def text(self) -> str:
        return " ".join([self.goal, *(f"({ADDS}{remark})" for remark in self.remarks)])


@dataclass(frozen=True)
class Proposal:
    """`ready` needs only the owner's yes. An `unclear` one with a trial has mismatches that the owner may overrule."""

    status: Status
    message: str = ""
    code: str = ""
    skills: Sequence[Skill] = ()  # those that are new. A trigger's predicate comes last
    trial: Trial | None = None
    notes: Sequence[str] = field(default_factory=tuple)
    physics: PhysicsTrial | None = None
    intents: tuple[Intent, ...] = ()
    author: str = ""

    @property
    def kind(self) -> Kind:
        if self.status != "ready":
            return "refused" if self.status in ("refused", "over_budget") else "unclear"
        if self.requests:
            return self.requests[0].kind
        return "question" if self.trial and only_reports(self.trial.program) else "job"

    @property
    def requests(self) -> tuple[Intent, ...]:
        """The intents. A skill that does nothing but keep away from places is taken as the rule that it makes."""
        if self.intents or not self.trial or self.trial.program.primitives != {"keep_away"}:
            return self.intents
        return tuple(Intent("keep_away", {"target": event["target"]}) for event in self.trial.today.events)
