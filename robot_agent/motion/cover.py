"""Joins strokes into one path over the floor that is still to be cleaned."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Point, length_m
from robot_agent.motion.distances import Distances
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import Path
from robot_agent.motion.route import blocked_cells, route
from robot_agent.motion.strokes import (
    WORTH_M2_PER_M,
    Stroke,
    edge_strokes,
    lane_strokes,
    patch_strokes,
    without_slivers,
)
from robot_agent.motion.tour import shortest_tour

Phase = Literal["walls", "edges", "all"]
MIN_WALL_M = 5.0  # shorter outlines are furniture, and are fitted in among the lanes
DETOUR = 1.5  # metres of going round, for each metre of a straight line that is blocked
ALWAYS_WORTH_M2 = 0.1


def plan_cover(floor: Floor, region: Array, since: int, phase: Phase, onward: Point | None = None) -> Path | None:
    """A path for the region's floor not swept since that row of the trail, or None if none is worth it.

    `onward` is where the robot is likely to go afterwards.
    """
    todo = without_slivers(floor.unswept(region, since))
    if not todo.any():
        return None
    strokes = edge_strokes(floor, region, todo, MIN_WALL_M if phase == "walls" else 0.0)
    if phase == "all":
        strokes += lane_strokes(floor, region, todo)
        strokes += patch_strokes(floor, todo)
    return join(floor, strokes, None if phase == "walls" else onward)


def join(floor: Floor, strokes: list[Stroke], onward: Point | None) -> Path | None:
    leaving = partial(Distances(floor).between_m, np.array([onward])) if onward and strokes else None
    strokes = _order(floor, _enter_loops(floor.start, _order(floor, strokes, leaving)), leaving)
    pieces, hugs, here = [], [], np.array(floor.start)
    for stroke in _enter_loops(floor.start, strokes):
        if (way := route(floor, here, stroke.points[0])) is not None:
            pieces += [way[:-1], stroke.points]
            hugs += [np.zeros(len(way) - 1, bool), np.full(len(stroke.points), stroke.hug)]
            here = stroke.points[-1]
    return Path(np.concatenate(pieces), np.concatenate(hugs)) if pieces else None


@compiled("f8[:,::1](b1[:,::1], f8[:,::1])")
def _costs(open_cells: Array, ends: Array) -> Array:
    """Estimated drives between ends, in cells. The two extra ends are where the tour stops."""
    cost = np.zeros((len(ends) + 2, len(ends) + 2))
    for i in range(len(ends)):
        for j in range(i):
            straight = np.hypot(ends[i, 0] - ends[j, 0], ends[i, 1] - ends[j, 1])
            cost[i, j] = cost[j, i] = straight + DETOUR * blocked_cells(open_cells, ends[i], ends[j])
    return cost


def _order(floor: Floor, strokes: list[Stroke], leaving_m: Callable[[Array], Array] | None) -> list[Stroke]:
    """In driving order and direction, less those that sweep too little for their detour."""
    if not strokes:
        return []
    ends = np.array([floor.start, floor.start, *(s.points[k] for s in strokes for k in (0, -1))])
    cost_m = _costs(floor.reachable, floor.frame.coordinates(ends)) * floor.frame.cell_m
    if leaving_m:
        cost_m[-2:, :-2] = leaving_m(ends)
        cost_m[:, -2:] = cost_m[-2:].T
    tour = shortest_tour(cost_m)
    gains_m2 = np.array([np.inf, *(s.gain_m2 for s in strokes), np.inf])
    own_m = np.array([0, *(length_m(s.points) for s in strokes), 0])
    while len(tour) > 2:
        before, entry, after = tour[:-2] ^ 1, tour[1:-1], tour[2:]
        detour_m = cost_m[before, entry] + own_m[entry // 2] + cost_m[entry ^ 1, after] - cost_m[before, after]
        gain_m2 = gains_m2[entry // 2]
        surplus_m2 = np.where(gain_m2 < ALWAYS_WORTH_M2, gain_m2 - WORTH_M2_PER_M * detour_m, 1.0)
        if surplus_m2.min() > 0:
            break
        tour = np.delete(tour, surplus_m2.argmin() + 1)
    chosen = [(strokes[entry // 2 - 1], entry % 2) for entry in tour[1:-1]]
    kept = [replace(stroke, points=stroke.points[::-1]) if back else stroke for stroke, back in chosen]
    # A far cluster of crumbs passes the test above, since each is a short way from the next.
    total_m = cost_m[tour[:-1] ^ 1, tour[1:]].sum() + own_m[tour // 2].sum() - cost_m[0, -1]
    total_m2 = sum(stroke.gain_m2 for stroke in kept)
    return kept if total_m2 > min(WORTH_M2_PER_M * total_m, 3 * ALWAYS_WORTH_M2) else []


def _enter_loops(start: Point, strokes: list[Stroke]) -> list[Stroke]:
    """Start each loop where the tour passes closest, and go round it the way the robot is heading."""
    entered, here = [], np.array(start)
    for k, stroke in enumerate(strokes):
        if stroke.loop:
            onward = strokes[k + 1].points[0] if k + 1 < len(strokes) else here
            detour_m = np.hypot(*(stroke.points - here).T) + np.hypot(*(stroke.points - onward).T)
            points = np.roll(stroke.points, -detour_m.argmin(), axis=0)
            ahead = points[min(2, len(points) - 1)] - points[0]
            stroke = replace(stroke, points=points if ahead @ (points[0] - here) >= 0 else points[::-1])
        entered.append(stroke)
        here = stroke.points[-1]
    return entered
