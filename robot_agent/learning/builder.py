"""The builder and the consolidator, for the rules that follow from statistics and need no model."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median
from typing import Any

from robot_agent.belief.experience import SAME_TRAP_M
from robot_agent.learning.episodes import CAUSE_WORDS, Episode
from robot_agent.learning.models import gathering
from robot_agent.learning.quirks import Quirk, Tried, find_quirks, hour_of, tries_by_room
from robot_agent.learning.rules import Rule

MAX_RULES = 12  # past this many, those that only describe are merged
MIN_READINGS = 5
FASTER = 2.5
MIN_UNRESOLVED = 4
MERGED = "merged"


def statistical_rules(past: Sequence[Episode], active: Sequence[Rule]) -> list[Rule]:
    quirks = find_quirks(past)
    rules = [*(_of_quirk(quirk, active) for quirk in quirks), *_unresolved(past, quirks)]
    dirt = list(_fast_dirt(past))
    crowded = len({rule.key for rule in (*rules, *dirt, *active) if rule.tag != MERGED}) > MAX_RULES
    merged = any(rule.tag == MERGED for rule in active)
    return rules + ([_consolidated(dirt)] if (crowded or merged) and len(dirt) > 1 else dirt)


def outdated(rule: Rule, past: Sequence[Episode], current: Sequence[Rule]) -> list[int]:
    """The episodes that contradict a rule which the statistics no longer give. Silence contradicts nothing."""
    if rule.key in (other.key for other in current):
        return []
    if rule.topic == "dirt":
        rooms = gathering(past)
        return [n for room, (_, seen) in rooms.items() if rule.room in ("", room) for n in seen[-MIN_READINGS:]]
    since = [(e, s) for e, s in tries_by_room(past).get(rule.room, []) if s.at_s > rule.since_s and not s.cause]
    if rule.topic == "doors":
        since = [(episode, step) for episode, step in since if hour_of(step) in rule.hours]
    return [episode.number for episode, _ in since] if rule.topic in ("doors", "trouble") and len(since) >= 3 else []


def _of_quirk(quirk: Quirk, active: Sequence[Rule]) -> Rule:
    common: dict[str, Any] = {"room": quirk.room, **_evidence(quirk.seen)}
    here = [rule for rule in active if rule.room == quirk.room]
    if quirk.kind == "door":
        tag = next((rule.tag for rule in here if set(rule.hours) & set(quirk.hours)), str(quirk.hours[0]))
        hours = f"{quirk.hours[0]:02}:00 to {(quirk.hours[-1] + 1) % 24:02}:00"
        text = f"The {{room}} is usually shut from {hours}. At those hours I leave it until last, or for another time."
        return Rule(topic="doors", tag=tag, hours=quirk.hours, kind="phenomenon", text=text, **common)
    if quirk.kind == "rug":
        text = "Normal power leaves the carpet in the {room} dirty, so I use full power there."
        return Rule(topic="power", kind="mechanism", text=text, power="max", **common)
    place = "({:.1f}, {:.1f})".format(*quirk.point)
    tag = next((r.tag for r in here if r.guard and math.dist(r.guard, quirk.point) <= SAME_TRAP_M), place)
    text = f"Something in the {{room}}, near {place}, traps me. I keep half a metre away from it."
    return Rule(topic="traps", tag=tag, kind="corrected error", text=text, guard=quirk.point, **common)


def _unresolved(past: Sequence[Episode], quirks: Sequence[Quirk]) -> Iterator[Rule]:
    explained = {id(step) for quirk in quirks for _, step in quirk.seen}
    for room, tries in tries_by_room(past).items():
        rest = [(episode, step) for episode, step in tries if id(step) not in explained][-8:]
        for cause, count in Counter(step.cause for _, step in rest if step.cause).most_common(1):
            if count >= MIN_UNRESOLVED and count > 0.7 * len(rest):
                text = f"Most tries at the {{room}} fail ({CAUSE_WORDS[cause]}), and I haven't found why. Please look."
                seen = [tried for tried in rest if tried[1].cause == cause]
                yield Rule(topic="trouble", room=room, kind="unresolved error", text=text, **_evidence(seen))


def _fast_dirt(past: Sequence[Episode]) -> Iterator[Rule]:
    rooms = gathering(past)
    for room, (days, seen) in rooms.items() if len(rooms) > 2 else ():
        if len(seen) >= MIN_READINGS and FASTER * days <= median(other for other, _ in rooms.values()):
            text = "The {room} gets dirty much faster than most rooms, so it gets more of a limited time."
            example = f"A clean floor there is two thirds dirty in {days:.0f} days."
            yield Rule(topic="dirt", room=room, kind="phenomenon", text=text, example=example, evidence=seen)


def _consolidated(rules: Sequence[Rule]) -> Rule:
    names = ", ".join(sorted(rule.room for rule in rules))
    text = f"These rooms get dirty much faster than most, so they get more of a limited time: {names}."
    evidence = sorted({number for rule in rules for number in rule.evidence})
    return Rule(topic="dirt", tag=MERGED, kind="phenomenon", text=text, evidence=evidence)


def _evidence(seen: list[Tried]) -> dict[str, Any]:
    episode, step = seen[-1]
    example = f'{datetime.fromtimestamp(step.at_s):%d %b, %H:%M}, "{episode.goal[:80]}": {CAUSE_WORDS[step.cause]}.'
    return {"example": example, "evidence": sorted({episode.number for episode, _ in seen})}
