"""The manual's rules, after AutoManual (Chen et al. 2024): each has a type, a text, an example and its evidence."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from robot_agent.body import Power
from robot_agent.geometry import Point
from robot_agent.names import says
from robot_agent.store import learning as stored
from robot_agent.store.database import Database

Kind = Literal["phenomenon", "mechanism", "success process", "helper method", "corrected error", "unresolved error"]
SUCCESS_KINDS = ("success process", "helper method")
MAX_EVIDENCE = 20
RULES_SHOWN = 6


class Rule(BaseModel):
    """One entry of the manual."""

    format: Literal[1] = 1
    topic: str
    room: str = ""
    tag: str = ""  # tells apart the rules of one topic and room
    kind: Kind
    text: str  # with {room} for the room, so that it outlasts a rename
    example: str = ""
    evidence: list[int] = []  # episodes
    hours: tuple[int, ...] = ()  # of a door
    power: Power | None = None  # what it changes: the room's default power
    guard: Point | None = None  # or a place to keep away from
    since_s: float = 0.0

    @property
    def key(self) -> str:
        return ":".join(filter(None, [self.topic, self.room, self.tag]))

    @property
    def words(self) -> str:
        numbered = self.room.removeprefix("room ").isdecimal()
        text = self.text.replace("the {room}", "{room}").replace("The {room}", "{room}") if numbered else self.text
        return text.replace("{room}", self.room)


def load_rules(database: Database, map_id: int | None) -> list[Rule]:
    return [Rule.model_validate_json(content) for content in stored.rules(database, map_id)]


def put_rule(database: Database, map_id: int, key: str, rule: Rule | None) -> None:
    with database.writing():
        stored.remove_rule(database, map_id, key)
        if rule:
            rule = rule.model_copy(update={"evidence": rule.evidence[-MAX_EVIDENCE:]})
            stored.put_rule(database, map_id, rule.key, rule.model_dump_json())


def rules_for(goal: str, rules: Sequence[Rule]) -> list[Rule]:
    """Those about the rooms that the goal names. If it names none of them, the best attested of all."""
    named = [rule for rule in rules if rule.room and says(goal, rule.room)]
    general = [rule for rule in rules if not rule.room or not named]
    return [*named, *sorted(general, key=lambda rule: -len(rule.evidence))][:RULES_SHOWN]
