"""Keeps the floor map's views, and the things that follow from them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import BELIEVED_CHANCE, Thing
from robot_agent.belief.views import SAME_CLOSE_M, SAME_PLACE_M, UNKNOWN, Candidate, View, candidates
from robot_agent.perception.labels import LIVING
from robot_agent.perception.words import label_for, vocabulary

MAX_VIEWS = 600
NEWS_SHARE = 0.25  # in a new view, for a label to be worth working out again
APART_M = 1.6  # two things of one kind that are nearer are one, such as the ends of a sofa
MAX_OF_A_KIND = 5
MAX_WATCHED = 30
NAMING_FAILED = "naming things has failed"


class Update(NamedTuple):
    """New views, and for some labels all the places where they may fit."""

    views: list[View]
    places: dict[str, list[Candidate]]


class Catalogue:
    """The slow parts are returned as functions, to be run beside the tick. Their results go to `take`."""

    def __init__(self, floor_map: FloorMap) -> None:
        self._floor_map = floor_map
        self.watched: dict[str, None] = {}  # labels that were asked about, the newest last
        self.fault: str | None = None

    def watch(self, word: str) -> str:
        """Returns its label."""
        self.watched.pop(label := label_for(word), None)
        self.watched = dict.fromkeys([*list(self.watched)[-MAX_WATCHED:], label])
        return label

    def looking_up(self, label: str) -> Callable[[], Update]:
        views = list(self._floor_map.views.values())
        return lambda: Update([], {label: candidates(views, label)})

    def adding(self, make_view: Callable[[], View]) -> Callable[[], Update]:
        floor_map, old = self._floor_map, dict(self._floor_map.views)
        others = [name for name in floor_map.kept_out if not name.startswith("room ") and self._is_free(name)]
        asked = sorted({*self.watched, *others} - LIVING)
        placed = [(thing.label, floor_map.locate(thing.place)) for thing in floor_map.things.values() if thing.label]

        def work() -> Update:
            view, labels = make_view(), set[str]()
            if len(view.points):
                shares = [*view.shares.known[:, :-1].max(axis=0), *(view.shares.of(asked).max(axis=1) if asked else ())]
                every = zip((*vocabulary().labels, *asked), shares, strict=True)
                labels |= {label for label, share in every if share > NEWS_SHARE} | ({UNKNOWN} if view.close else set())
                labels |= {label for label, at in placed if np.hypot(*(view.points - at).T).min() < SAME_PLACE_M}
            views = list((old | {view.key: view}).values())
            return Update([view], {label: candidates(views, label) for label in sorted(labels - LIVING)})

        return work

    def take(self, update: Update) -> None:
        floor_map = self._floor_map
        views = sorted((floor_map.views | {view.key: view for view in update.views}).values(), key=lambda v: v.seen_s)
        floor_map.views = {view.key: view for view in views[-MAX_VIEWS:]}
        for label, places in update.places.items():
            if self._is_free(label):
                self._place(label, [each for each in self.allowed(label, places) if each.chance >= BELIEVED_CHANCE])

    def allowed(self, label: str, places: Iterable[Candidate]) -> list[Candidate]:
        """Less what the owner has dismissed, or knows by another name."""
        floor_map = self._floor_map
        barred = [((x, y), reach_m) for name, x, y, reach_m in floor_map.dismissed if name == label]
        named = [floor_map.locate(t.place) for t in floor_map.things.values() if not t.label and t.kind != "living"]
        return [
            place
            for place in places
            if all(math.dist(place.point, at) > reach_m for at, reach_m in barred)
            and not (place.view.close and any(math.dist(place.point, at) < SAME_CLOSE_M for at in named))
        ]

    def _is_free(self, label: str) -> bool:
        """A name that the owner gave to a room or a thing is theirs."""
        thing = self._floor_map.things.get(label)
        return (not thing or thing.label == label) and all(room.name != label for room in self._floor_map.rooms.all)

    def _place(self, label: str, places: list[Candidate]) -> None:
        """The likeliest gets the plain name, and the others a number too."""
        floor_map, kept = self._floor_map, list[Candidate]()
        for place in places:
            if all(math.dist(place.point, k.point) > (SAME_CLOSE_M if place.view.close else APART_M) for k in kept):
                kept.append(place)
        floor_map.things = {name: thing for name, thing in floor_map.things.items() if thing.label != label}
        names = (name for k in count(1) if (name := f"{label} {k}" if k > 1 else label) not in floor_map.things)
        for (point, chance, seen_s, view), name in zip(kept[:MAX_OF_A_KIND], names, strict=False):
            floor_map.things[name] = Thing(
                name, floor_map.pin(point), seen_s, round(chance, 2), "seen", label, view.key
            )


def dismiss(floor_map: FloorMap, thing: Thing) -> None:
    """So that the same views don't bring it back."""
    if thing.label:
        reach_m = SAME_CLOSE_M if thing.is_low else SAME_PLACE_M
        floor_map.dismissed += ((thing.label, *floor_map.locate(thing.place), reach_m),)


def suggested_names(floor_map: FloorMap, rooms_of_things: dict[str, str]) -> dict[str, str]:
    """For the rooms that have no name yet, by what is in them. No name is suggested twice."""
    votes: Counter[tuple[str, str]] = Counter()
    for name, room in rooms_of_things.items():
        label = floor_map.things[name].label or label_for(name)
        votes.update((room, kind) for kind, labels in vocabulary().rooms.items() if label in labels)
    unnamed, names = {room.name for room in floor_map.rooms.all if not room.given_name}, dict[str, str]()
    for (room, kind), _ in votes.most_common():
        if room in unnamed - names.keys() and kind not in (*names.values(), *(r.name for r in floor_map.rooms.all)):
            names[room] = kind
    return names
