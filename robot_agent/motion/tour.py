"""Orders strokes, each of which can be driven either way, so that the drives between them are short.

Stroke k has the ends 2k and 2k + 1. A tour lists the end at which each stroke is entered. Stroke 0
is where the robot is, and comes first. The last stroke is where the tour ends, and comes last.
"""

import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array

NEIGHBOURS = 12
ROUNDS, TRIES = 40, 40  # tries are for each stroke, in each round
HOTTEST, COLDEST = 0.6, 0.03  # in the cost's own units, which are about metres


@compiled("void(i8[::1], i8[::1], i8, i8)")
def _reverse(tour: Array, places: Array, first: int, last: int) -> None:
    while first <= last:
        tour[first], tour[last] = tour[last] ^ 1, tour[first] ^ 1
        places[tour[first] // 2], places[tour[last] // 2] = first, last
        first, last = first + 1, last - 1


@compiled("i8(i8[:,::1], i8[::1], i8[::1], i8, i8)")
def _joint_near(near: Array, tour: Array, places: Array, joint: int, draw: int) -> int:
    """Joint k lies between places k and k + 1 of the tour."""
    end = near[tour[joint + 1] if draw % 2 else tour[joint] ^ 1, draw // 2 % near.shape[1]]
    return min(max(places[end // 2] - (tour[places[end // 2]] == end), 0), len(tour) - 2)


@compiled("void(f8[:,::1], i8[:,::1], i8[::1], i8[::1], i8[:,::1], f8[::1])")
def _anneal(cost: Array, near: Array, tour: Array, places: Array, draws: Array, slacks: Array) -> None:
    """Each try breaks two or three joints that are close together, and joins up anew."""
    for k in range(len(slacks)):
        i = draws[k, 0] % (len(tour) - 1)
        j = _joint_near(near, tour, places, i, draws[k, 1])
        m = _joint_near(near, tour, places, j, draws[k, 2])
        i, j, m = min(i, j, m), i + j + m - min(i, j, m) - max(i, j, m), max(i, j, m)
        if i == m:
            continue
        a, b, c, d, e, f = tour[i] ^ 1, tour[i + 1], tour[j] ^ 1, tour[j + 1], tour[m] ^ 1, tour[m + 1]
        if cost[a, e] + cost[b, f] < cost[a, b] + cost[e, f] + slacks[k]:
            _reverse(tour, places, i + 1, m)
        elif i < j < m:
            most = cost[a, b] + cost[c, d] + cost[e, f] + slacks[k]
            # The stretches b-c and d-e change places, and one of them may be turned round.
            neither, first = cost[a, d] + cost[e, b] + cost[c, f], cost[a, d] + cost[e, c] + cost[b, f]
            second = cost[a, e] + cost[d, b] + cost[c, f]
            least = min(neither, first, second)
            if least < most:
                if first > least:
                    _reverse(tour, places, i + 1, j)
                if second > least or first == least:
                    _reverse(tour, places, j + 1, m)
                _reverse(tour, places, i + 1, m)


def shortest_tour(cost: Array) -> Array:
    """`cost` is symmetric, between ends. The search is simulated annealing, from the order given."""
    count, rng = len(cost) // 2, np.random.default_rng(0)
    tour, places = 2 * np.arange(count), np.arange(count)
    near = np.ascontiguousarray(np.argsort(cost, axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1])
    best, best_cost = tour.copy(), np.inf
    for heat in (*np.geomspace(HOTTEST, COLDEST, ROUNDS), 0.0):
        draws, slacks = rng.integers(0, 2**31, (TRIES * count, 3)), heat * rng.standard_exponential(TRIES * count)
        _anneal(cost, near, tour, places, draws, slacks)
        if (total := cost[tour[:-1] ^ 1, tour[1:]].sum()) < best_cost:
            best, best_cost = tour.copy(), total
    return best
