"""Finds what is peculiar to this home in the failures that repeat. One failure is never enough."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import fmean
from typing import Literal, NamedTuple

from robot_agent.belief.experience import SAME_TRAP_M
from robot_agent.geometry import Point
from robot_agent.learning.episodes import Episode
from robot_agent.steps import NOT_TRIED, Step

FORGET_S = 60 * 86_400  # so that a door which is never tried at its hours is tried again
MIN_SHUT, MIN_STUCK, MIN_DIRTY = 3, 2, 2
MAX_GAP_H = 3
Tried = tuple[Episode, Step]


class Quirk(NamedTuple):
    """A failure that keeps recurring in one room."""

    kind: Literal["door", "trap", "rug"]
    room: str
    seen: list[Tried]
    hours: tuple[int, ...] = ()  # in order, and may pass midnight
    point: Point = (0.0, 0.0)


def tries_by_room(episodes: Sequence[Episode]) -> dict[str, list[Tried]]:
    """A failure counts only if nothing outside went wrong."""
    tries = defaultdict(list)
    for episode in episodes:
        for step in episode.steps if episode.started_s > episodes[-1].started_s - FORGET_S else ():
            if step.cause not in NOT_TRIED and not (step.cause and episode.outside):
                room = episode.situation.objects.get(step.target, step.target)
                tries[room].append((episode, step))
    return dict(tries)


def find_quirks(episodes: Sequence[Episode]) -> list[Quirk]:
    finders = (_doors, _traps, _rugs)
    return [quirk for room, tries in tries_by_room(episodes).items() for find in finders for quirk in find(room, tries)]


def hour_of(step: Step) -> int:
    return datetime.fromtimestamp(step.at_s).hour


def _doors(room: str, tries: list[Tried]) -> Iterator[Quirk]:
    """Runs of hours at which the door is mostly shut, with none between at which it is mostly open."""
    votes: dict[int, list[bool]] = defaultdict(list)
    for _, step in tries:
        votes[hour_of(step)].append(step.cause == "shut")
    shut = {hour for hour, seen in votes.items() if fmean(seen[-5:]) > 0.5}
    if not (open_hours := votes.keys() - shut):
        return
    runs: list[list[int]] = [[]]
    for hour in range(min(open_hours), min(open_hours) + 24):
        if hour % 24 in open_hours or (runs[-1] and hour - runs[-1][-1] > MAX_GAP_H):
            runs.append([])
        runs[-1] += [hour] * (hour % 24 in shut)
    for run in filter(None, runs):
        hours = tuple(hour % 24 for hour in range(run[0], run[-1] + 1))
        inside = [(episode, step) for episode, step in tries if hour_of(step) in hours]
        seen = [(episode, step) for episode, step in inside if step.cause == "shut"]
        days = {datetime.fromtimestamp(step.at_s).date() for _, step in seen}
        if len(days) >= MIN_SHUT and len(seen) >= 0.75 * len(inside):
            yield Quirk("door", room, seen, hours)


def _traps(room: str, tries: list[Tried]) -> Iterator[Quirk]:
    stuck = [(step.stuck_at, (episode, step)) for episode, step in tries if step.stuck_at]
    while stuck:
        near = [row for row in stuck if math.dist(row[0], stuck[0][0]) <= SAME_TRAP_M]
        stuck = [row for row in stuck if row not in near]
        if len(near) >= MIN_STUCK:
            x, y = (round(fmean(point[axis] for point, _ in near), 2) for axis in (0, 1))
            yield Quirk("trap", room, [tried for _, tried in near], point=(x, y))


def _rugs(room: str, tries: list[Tried]) -> Iterator[Quirk]:
    normal = [(e, s) for e, s in tries if (s.do, s.power) == ("clean", "normal") and s.cause in ("", "dirty")][-8:]
    seen = [(episode, step) for episode, step in normal if step.cause == "dirty"]
    if len(seen) >= MIN_DIRTY and len(seen) >= len(normal) / 2:
        yield Quirk("rug", room, seen)
