"""The home's concepts, aliases, prerequisites and prohibitions, and the gate that holds steps to them with no model."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from robot_agent.clock import in_span, parse_span, span_words
from robot_agent.errors import InputError
from robot_agent.names import key, resolve, words
from robot_agent.situation import Name, Situation
from robot_agent.store.database import Database

EVERYWHERE = "everywhere"
RECENT_DAYS = 0.5  # a prerequisite room counts as done for this long
MAX_ENTRIES = 100


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Prohibition(_Strict):
    """A place that is forbidden, always or under conditions."""

    place: Name  # a room, a group, or everywhere
    during: Name | None = None  # a named time, or a span
    with_there: Name | None = None  # only while this pet or thing is in the room
    power: Literal["normal", "max"] | None = None  # only this power and above; otherwise even entering

    def __str__(self) -> str:
        parts = [("at {} power", self.power), ("during {}", self.during), ("with the {} there", self.with_there)]
        return " ".join([f"Never {self.place}", *(text.format(value) for text, value in parts if value)])


class Prerequisite(_Strict):
    """What must hold before a place is cleaned."""

    place: Name
    after: Name | None = None
    battery: float | None = Field(None, gt=0, le=100)

    def __str__(self) -> str:
        needs = [f"after {self.after}"] * bool(self.after) + [f"with {self.battery or 0:g}% battery"] * bool(
            self.battery
        )
        return f"Clean {self.place} only {' and '.join(needs)}"


class Ontology(_Strict):
    """The owner's own words and house rules."""

    version: Literal[1] = 1
    times: dict[Name, Name] = Field({}, max_length=MAX_ENTRIES)
    aliases: dict[Name, Name] = Field({}, max_length=MAX_ENTRIES)
    groups: dict[Name, Annotated[list[Name], Field(min_length=1, max_length=50)]] = Field({}, max_length=MAX_ENTRIES)
    prohibitions: list[Prohibition] = Field([], max_length=MAX_ENTRIES)
    prerequisites: list[Prerequisite] = Field([], max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _makes_sense(self) -> "Ontology":
        for text in (*self.times.values(), *(self._span_text(p.during) for p in self.prohibitions if p.during)):
            try:
                parse_span(text)
            except InputError as error:
                raise ValueError(f"{error} Or name it first, as in: ontology define naps 13-15") from None
        if not all(words(name) for name in (*self.aliases, *self.groups)):
            raise ValueError("an alias or a group needs a name with a letter in it")
        if not all(need.after or need.battery for need in self.prerequisites):
            raise ValueError("a prerequisite needs a room to come after, or a battery level")
        waiting = [(key(need.place), key(need.after)) for need in self.prerequisites if need.after]
        while free := [pair for pair in waiting if pair[1] not in dict(waiting)]:
            waiting = [pair for pair in waiting if pair not in free]
        if waiting:
            raise ValueError(f"{waiting[0][0]} would have to come after itself")
        return self

    @property
    def rules(self) -> list[Prohibition | Prerequisite]:
        return [*self.prohibitions, *self.prerequisites]

    def spell_out(self, goal: str) -> str:
        """With the names that the owner's aliases and groups stand for."""
        meanings = {key(alias): name for alias, name in self.aliases.items()}
        meanings |= {key(group): " and ".join(members) for group, members in self.groups.items()}
        pattern = "|".join(r"\W*".join(map(re.escape, k.split())) for k in sorted(meanings, key=len, reverse=True))
        spelt = re.sub(rf"\b(?:{pattern})\b", lambda m: meanings.get(key(m[0]), m[0]), goal, flags=re.IGNORECASE)
        return spelt if meanings else goal

    def objection(self, event: dict[str, Any], now: Situation) -> str | None:
        """Why the step may not be done now, and the way to comply."""
        room = now.objects.get(event["target"], event["target"])
        if room not in now.rooms:
            return None
        return next(self._objections(room, event.get("power"), now), None)

    def barred_rooms(self, now: Situation) -> list[str]:
        """Not to be entered now, even on the way to another."""
        return [room for room in now.rooms if any(self._objections(room, None, now))]

    def named_rooms(self, now: Situation) -> set[str]:
        """Those that a rule singles out."""
        places = [*(rule.place for rule in self.rules), *(need.after for need in self.prerequisites if need.after)]
        return {room for place in places if key(place) != EVERYWHERE for room in self.rooms_of(place, now)}

    def in_order(self, names: list[str], now: Situation) -> list[str]:
        """Each room after those that it must follow."""
        ordered: list[str] = []

        def place(room: str, depth: int) -> None:
            for need in self.prerequisites if depth < len(names) else ():
                for earlier in self._before(room, need, now):
                    if earlier in names and earlier not in ordered:
                        place(earlier, depth + 1)
            ordered.extend({room} - set(ordered))

        for name in names:
            place(name, 0)
        return ordered

    def rooms_of(self, place: str, now: Situation) -> list[str]:
        if key(place) == EVERYWHERE:
            return list(now.rooms)
        names = self.groups.get(resolve(place, self.groups) or "", [place])
        meant = (self.aliases.get(resolve(name, self.aliases) or "", name) for name in names)
        return [room for name in meant if (room := resolve(name, now.rooms))]

    def _before(self, room: str, need: Prerequisite, now: Situation) -> list[str]:
        """The rooms that it must follow. Those of one group don't wait for each other."""
        earlier = self.rooms_of(need.after, now) if need.after else []
        return earlier if room in self.rooms_of(need.place, now) and room not in earlier else []

    def _span_text(self, during: str) -> str:
        return self.times.get(resolve(during, self.times) or "", during)

    def _objections(self, room: str, power: str | None, now: Situation) -> Iterator[str]:
        for ban in self.prohibitions:
            span = parse_span(self._span_text(ban.during)) if ban.during else None
            name = resolve(ban.with_there or "", now.objects) or ""
            kinds = (thing.rstrip("0123456789 ") for thing, its_room in now.objects.items() if its_room == room)
            there = not ban.with_there or now.objects.get(name) == room or name in kinds
            too_strong = not ban.power or power in ("max", ban.power)
            in_time = span is None or in_span(now.clock.time(), span)
            if there and too_strong and in_time and room in self.rooms_of(ban.place, now):
                ways = [f"use {'normal' if ban.power == 'max' else 'quiet'} power"] * bool(ban.power)
                ways += [f"wait until {span[1]:%H:%M}"] if span else []
                ways += [f"wait for the {ban.with_there} to leave"] * bool(ban.with_there)
                hours = f" ({span_words(span)})" if span else ""
                yield f"{ban}{hours}. To comply, {' or '.join(ways) or f'leave out the {room}'}"
        for need in self.prerequisites if power else ():
            if room in self.rooms_of(need.place, now):
                if due := [
                    name for name in self._before(room, need, now) if now.rooms[name].days_since_clean > RECENT_DAYS
                ]:
                    yield f"{need}. To comply, clean the {' and the '.join(due)} first"
                if now.battery < (need.battery or 0):
                    yield f"{need}. To comply, charge first"


def load_ontology(database: Database) -> Ontology:
    stored = database.setting("ontology")
    return Ontology.model_validate_json(stored) if stored else Ontology()


def save_ontology(database: Database, ontology: Ontology) -> None:
    database.set_setting("ontology", ontology.model_dump_json())
