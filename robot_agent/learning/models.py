"""Fits the home's models to the episodes: dirt, minutes, battery, doors and traps."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from robot_agent.belief.battery import LOAD
from robot_agent.belief.dirt import DAY_S, GATHER_DAYS
from robot_agent.belief.experience import Experience, Tool
from robot_agent.learning.episodes import Episode, recent
from robot_agent.learning.quirks import Quirk, find_quirks, tries_by_room
from robot_agent.learning.rules import Rule, load_rules
from robot_agent.library.library import Library
from robot_agent.rules.limits import load_limits
from robot_agent.rules.ontology import Ontology, load_ontology
from robot_agent.steps import Step
from robot_agent.store import notes
from robot_agent.store.robot import load_profile

MIN_GAP_DAYS = 0.2  # between two cleans, for the second to say how fast dirt gathers
FIRST_GAP_DAYS = 3.5  # people vacuum about weekly, so this long has passed before the first run
READING_ERROR = 0.015, 0.25  # a floor, and a share of the reading
PRIOR_SPREAD = 1.5  # of the logarithm of the days
_DAYS = np.geomspace(0.5, 365, 120)


def recall(library: Library, map_id: int | None, goal: str | None = None) -> Experience:
    """With a goal, each past step counts by exp(cosine - 1) of its own goal to this one."""
    database = library.database
    past = recent(database, map_id) if map_id is not None else []
    weights = {}
    if goal and len(goals := list({episode.goal for episode in past})) > 1:
        vectors = library.embed([goal, *goals])
        weights = {text: math.exp(cosine - 1) for text, cosine in zip(goals, vectors[1:] @ vectors[0], strict=True)}
    fitted = fit(past, load_rules(database, map_id), load_ontology(database), weights)
    return replace(fitted, limits=load_limits(database), profile=load_profile(database), notes=notes.load(database))


def fit(
    past: Sequence[Episode], rules: Sequence[Rule], ontology: Ontology, weights: Mapping[str, float] | None = None
) -> Experience:
    quirks, tries = find_quirks(past), tries_by_room(past)
    explained = {id(step) for quirk in quirks for _, step in quirk.seen}
    sums: defaultdict[Tool, list[float]] = defaultdict(lambda: [0.0] * 4)
    for episode, step in (tried for room in tries.values() for tried in room if id(tried[1]) not in explained):
        weight, timed = (weights or {}).get(episode.goal, 1.0), not step.cause and step.minutes > 0
        row = (1, not step.cause, timed, timed * step.minutes)
        sums[step.do, step.target] = [
            total + weight * x for total, x in zip(sums[step.do, step.target], row, strict=True)
        ]
    drains = {
        room: [s.battery_percent / s.minutes / LOAD[s.power] for _, s in tried if not s.cause and s.minutes > 0.5]
        for room, tried in tries.items()
    }
    experience = Experience(
        minutes={tool: minutes / timed for tool, (_, _, timed, minutes) in sums.items() if timed},
        # One success is assumed, so that a door found shut once is tried again.
        success={tool: (worked + 1) / (tried + 1) for tool, (tried, worked, _, _) in sums.items()},
        percent_per_min={room: median(rates) for room, rates in drains.items() if rates and median(rates) > 0},
        gather_days={room: days for room, (days, _) in gathering(past).items()},
        shut_hours={room: frozenset(h for q in _of(quirks, "door", room) for h in q.hours) for room in tries},
        traps={room: [quirk.point for quirk in _of(quirks, "trap", room)] for room in tries},
        stubborn=frozenset(quirk.room for quirk in quirks if quirk.kind == "rug"),
        ontology=ontology,
    )
    return with_rules(experience, rules)


def with_rules(experience: Experience, rules: Sequence[Rule]) -> Experience:
    powers = {rule.room: rule.power for rule in rules if rule.power}
    return replace(experience, powers=powers, guards=[rule.guard for rule in rules if rule.guard])


def gathering(past: Sequence[Episode]) -> dict[str, tuple[float, list[int]]]:
    """For each room, the days in which a clean floor gets two thirds dirty, and the episodes that tell."""
    last: dict[str, Step] = {}
    firsts: dict[str, float] = {}
    rows: defaultdict[str, list[tuple[float, float, float, int]]] = defaultdict(list)
    for episode in past:
        for step in (step for step in episode.steps if step.do == "clean" and (step.minutes or step.cause != "budget")):
            if step.cause in ("shut", "barred", "kept out"):
                continue
            before, last[step.target] = last.get(step.target), step
            days = (step.at_s - before.at_s) / DAY_S if before and not episode.outside else 0.0
            if before and before.left is not None and step.found is not None and days >= MIN_GAP_DAYS:
                rows[step.target].append((before.left, days, step.found, episode.number))
            elif before is None and step.found is not None:
                firsts[step.target] = step.found
    fitted = {}
    # Before a second clean, the first one's finding is the best guess.
    guesses = {room: -FIRST_GAP_DAYS / math.log(1 - min(max(found, 0.02), 0.9)) for room, found in firsts.items()}
    for room in sorted(rows.keys() | guesses.keys()):
        seen = rows[room]
        left, days, found, _ = np.reshape(seen[-30:], (-1, 4)).T
        expected = 1 - (1 - left) * np.exp(-days / _DAYS[:, None])
        # A Student's t, since a spill says nothing of the usual rate.
        surprise = 2.5 * np.log1p(((expected - found) / (READING_ERROR[0] + READING_ERROR[1] * found)) ** 2 / 4)
        cost = surprise.sum(axis=1) + np.log(_DAYS / guesses.get(room, GATHER_DAYS)) ** 2 / (2 * PRIOR_SPREAD**2)
        fitted[room] = round(float(_DAYS[cost.argmin()]), 1), [row[3] for row in seen]
    return fitted


def _of(quirks: list[Quirk], kind: str, room: str) -> list[Quirk]:
    return [quirk for quirk in quirks if (quirk.kind, quirk.room) == (kind, room)]
