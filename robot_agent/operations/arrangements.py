"""Turns a reading that lasts into a schedule, a trigger, a rule or a limit. Each is said in words before it is made."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from robot_agent.belief.floormap import FloorMap
from robot_agent.clock import in_span, parse_span, parse_start, parse_time, span_text, span_words
from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.names import key, resolve
from robot_agent.operations import rules as house_rules
from robot_agent.operations.context import Context
from robot_agent.planner.intents import Intent
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.rules import schedules
from robot_agent.rules.limits import change_limits, load_limits
from robot_agent.rules.ontology import EVERYWHERE, Prerequisite, Prohibition, load_ontology, save_ontology
from robot_agent.store import maps
from robot_agent.store import schedules as stored

SPEEDS_M_S = (0.05, 1.0)
SPEED_STEP = 0.7  # of the present top speed, for "slower"
COOL_DOWN_MIN = 30.0
LASTS = "From now on"
_COMPARISONS = {">": "over", ">=": "at least", "<": "under", "<=": "at most"}
_CONDITIONS: dict[str, Callable[[re.Match[str]], str]] = {
    r"where\('(.+?)'\) ([=!])= '(.+?)'": lambda m: (
        f"{_who(m[1])} {'comes into' if m[2] == '=' else 'leaves'} the {m[3]}"
    ),
    r"not where\('(.+?)'\)": lambda m: f"I stop seeing {'anyone' if m[1] == 'person' else _who(m[1])}",
    r"where\('(.+?)'\)": lambda m: f"I see {_who(m[1])}",
    r"battery\(\) ([<>]=?) ([\d.]+)": lambda m: f"my battery gets to {_COMPARISONS[m[1]]} {m[2]}%",
    r"room\('(.+?)'\)\.dirt ([<>]=?) ([\d.]+)": lambda m: (
        f"the {m[1]} gets {_COMPARISONS[m[2]]} {float(m[3]):.0%} dirty"
    ),
    r"room\('(.+?)'\)\.days_since_clean >=? ([\d.]+)": lambda m: f"the {m[1]} has gone {m[2]} days without a clean",
}


@dataclass(frozen=True)
class Arrangement:
    """`make` returns the number of any schedule that it adds."""

    words: str
    make: Callable[[], object]
    facts: dict[str, Any] = field(default_factory=dict)  # for the JSON
    loosens: bool = False


@dataclass(frozen=True)
class Arranger:
    """A method for each intent that lasts. One that can't be met raises InputError."""

    context: Context
    rehearsal: Rehearsal
    now: datetime
    skill: str = ""  # for a schedule or a trigger to start
    doing: str = ""  # that skill, in words
    predicate: str = ""

    def arrange(self, intent: Intent) -> Arrangement:
        method: Callable[..., Arrangement] = getattr(self, intent.name)
        return method(**intent.arguments)

    def schedule(self, at: str, days: str) -> Arrangement:
        start = parse_time(at)
        if (date := parse_start(days, start, self.now)) and datetime.combine(date, start) <= self.now:
            date += timedelta(1)  # the reading says so
        planned = schedules.planned(self.skill, at, date.isoformat() if date else days)
        when, until = schedules.schedule_words(planned), "" if date else ", until you remove that"
        make = partial(schedules.put, self.context.database, planned)
        facts = {"at": planned.at, "days": planned.days}
        return Arrangement(f"{when[0].upper()}{when[1:]}, I will {self.doing}{until}", make, facts)

    def later(self, minutes: float) -> Arrangement:
        start = self.now + timedelta(minutes=max(minutes, 1))
        return self.schedule(f"{start:%H:%M}", start.date().isoformat())

    def unschedule(self) -> Arrangement:
        database = self.context.database
        numbers = [each.number for each in stored.load(database)]

        def remove() -> None:
            for number in numbers:
                stored.remove(database, number)

        words = f"I will remove every schedule and trigger ({len(numbers)} in all), for good"
        return Arrangement(words, remove, loosens=bool(numbers))

    def trigger(self, condition: str) -> Arrangement:
        told = (words(found) for pattern, words in _CONDITIONS.items() if (found := re.fullmatch(pattern, condition)))
        words = f"{LASTS}, each time that {next(told, f'{condition} turns true')}, I will {self.doing}"
        trigger = stored.Schedule(0, self.skill, "", "", 0.0, self.predicate, COOL_DOWN_MIN)
        return Arrangement(words, partial(schedules.put, self.context.database, trigger))

    def never(self, place: str, during: str, with_there: str, power: str) -> Arrangement:
        today = self.rehearsal.today
        if not (during or with_there or power) and (self._mapped or not resolve(place, today.rooms)):
            return self.keep_away(place)
        if thing := resolve(place, today.objects):
            raise InputError(f"Only a room can have such a rule. Is it for the {today.objects[thing]}?")
        span, ban = during and parse_span(during), self._ban(place, during, with_there, power)
        where = "any room" if ban.place == EVERYWHERE else f"the {ban.place}"
        words = f"use {'full' if power == 'max' else 'more than quiet'} power in" if power else "go into"
        words = f"{LASTS}, I will never {words} {where}" + (f" from {span_words(span)}" if span else "")
        words += f" while {_who(with_there)} is there" if with_there else ""
        facts = {"place": ban.place} | ({"during": ban.during} if span else {})
        return Arrangement(words, partial(house_rules.add_rule, self.context, "prohibitions", ban.model_dump()), facts)

    def require(self, place: str, after: str, battery: float) -> Arrangement:
        need = self._need(place, after, battery)
        make = partial(house_rules.add_rule, self.context, "prerequisites", need.model_dump())
        return Arrangement(f"{LASTS}, I will c{str(need)[1:]}", make, {"place": need.place})

    def keep_away(self, target: str) -> Arrangement:
        today = self.rehearsal.today
        place = resolve(target, [*today.rooms, *today.objects, *today.shown]) or key(target)
        if place in today.at_dock or place == EVERYWHERE:
            raise InputError("That would keep me from my dock. Move the dock first, or give hours for the rule.")
        if place in today.rooms and not self._mapped:
            return self.never(place, "", "", "")

        def keep_out(floor_map: FloorMap) -> None:
            from robot_agent.perception.words import label_for

            keys = {room.name: room.key for room in floor_map.rooms.all} | {name: name for name in floor_map.things}
            floor_map.avoided.add(keys.get(place) or (place if place in today.shown else label_for(place)))

        words = f"stay out of the {place}" if place in today.rooms else f"keep away from the {place}"
        words += "" if place in (*today.rooms, *today.objects) else " wherever I see it"
        make = partial(self.context.edit_map, keep_out)
        return Arrangement(f"{LASTS}, I will {words}, until you allow it", make, {"place": place})

    def allow(self, place: str) -> Arrangement:
        bans = [ban for ban in load_ontology(self.context.database).prohibitions if resolve(place, [ban.place])]
        kept_out = self._mapped and self._kept_out(self.context.stored_map(), place)

        def lift() -> None:
            self._drop(bans)
            if kept_out:
                self.context.edit_map(lambda floor_map: floor_map.allow(kept_out))

        lifted = [*(f'"{ban}"' for ban in bans), *["the keep-out"] * bool(kept_out)]
        words = f"{LASTS}, I may go to the {place} again" + (f", which lifts {' and '.join(lifted)}" if lifted else "")
        return Arrangement(
            words if lifted else f"Nothing keeps me from the {place}", lift, {"place": place}, bool(lifted)
        )

    def limit(self, speed: float | str, quiet: str) -> Arrangement:
        old, parts, changes, facts = load_limits(self.context.database), [], dict[str, Any](), dict[str, Any]()
        top_m_s, loosens = min(old.speed_m_s, self.rehearsal.experience.profile.max_speed_m_s), False
        if speed:
            wanted = (
                {"slower": top_m_s * SPEED_STEP, "faster": top_m_s / SPEED_STEP}[speed]
                if isinstance(speed, str)
                else speed
            )
            changes["speed_m_s"] = facts["speed_m_s"] = new = round(min(max(wanted, SPEEDS_M_S[0]), SPEEDS_M_S[1]), 2)
            parts, loosens = [f"I will drive no faster than {new:g} m/s"], new > old.speed_m_s
        if quiet:
            changes["quiet_hours"] = span = None if quiet == "none" else parse_span(quiet)
            facts["quiet_hours"] = span_text(span) if span else "none"
            parts.append(
                f"I will use only quiet suction from {span_words(span)}" if span else "there are no quiet hours"
            )
            minutes = ((datetime.min + timedelta(minutes=k)).time() for k in range(1440))
            loosens |= any(old.is_quiet(minute) and not (span and in_span(minute, span)) for minute in minutes)
        if not parts:
            raise InputError("Which speed, or which quiet hours?")
        make = partial(change_limits, self.context.database, **changes)
        return Arrangement(f"{LASTS}, {' and '.join(parts)}", make, facts, loosens)

    def undo(self, intent: Intent) -> None:
        """Of a rule that the owner has corrected."""
        arguments = intent.arguments
        if intent.name == "require":
            self._drop([self._need(**arguments)])
        elif intent.name in ("never", "keep_away"):
            place, *conditions = arguments.values()
            with suppress(InputError):  # it is a thing
                self._drop([self._ban(place, *conditions)])
            if not any(conditions) and self._mapped and (entry := self._kept_out(self.context.stored_map(), place)):
                self.context.edit_map(lambda floor_map: floor_map.allow(entry))

    @property
    def _mapped(self) -> bool:
        return maps.used_last(self.context.database) is not None

    def _room(self, name: str) -> str:
        today, ontology = self.rehearsal.today, load_ontology(self.context.database)
        if not (self.rehearsal.stand_in or ontology.rooms_of(name, today)):
            raise InputError(f"There is no room called {name[:60]!r}. The rooms are: {', '.join(today.rooms)}.")
        return resolve(name, today.rooms) or name

    def _ban(self, place: str, during: str = "", with_there: str = "", power: str = "") -> Prohibition:
        parts = {"during": during and span_text(parse_span(during)), "with_there": with_there, "power": power}
        return validate(Prohibition, {"place": self._room(place)} | {k: v for k, v in parts.items() if v}, "that rule")

    def _need(self, place: str, after: str, battery: float) -> Prerequisite:
        parts = {"place": self._room(place), "after": self._room(after) if after else None, "battery": battery or None}
        return validate(Prerequisite, parts, "that rule")

    def _drop(self, rules: list[Any]) -> None:
        old = load_ontology(self.context.database)
        kept = {part: [r for r in getattr(old, part) if r not in rules] for part in ("prohibitions", "prerequisites")}
        save_ontology(self.context.database, old.model_copy(update=kept))

    @staticmethod
    def _kept_out(floor_map: FloorMap, place: str) -> str:
        avoided = floor_map.avoided_by_name()
        return avoided.get(resolve(place, avoided) or "", "")


def _who(thing: str) -> str:
    return "someone" if thing == "person" else f"the {thing}"
