"""A change that learning proposes, as it is stored."""

from typing import Literal

from pydantic import BaseModel

from robot_agent.learning.replay import Verdict
from robot_agent.learning.rules import Rule

Status = Literal["waiting", "stopped", "approved", "rejected", "rolled back", "outdated"]


class Change(BaseModel):
    """An edit to a skill or to the manual, with its evidence."""

    format: Literal[1] = 1
    number: int = 0
    map_id: int
    kind: Literal["rule", "skill", "routine"]
    key: str  # the rule's key, or the skill's name
    summary: str
    author: str  # the part of learning that proposed it
    proposed_s: float
    evidence: list[int] = []  # episodes
    rule_before: Rule | None = None
    rule_after: Rule | None = None
    source_before: str | None = None
    source_after: str | None = None
    status: Status = "waiting"
    replay: Verdict = Verdict()
