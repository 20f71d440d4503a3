"""Orders strokes, each of which can be driven either way, so that the drives between them are short.

Stroke k has the ends 2k and 2k + 1. A tour lists the end at which each stroke is entered. Stroke 0
is where the robot is, and comes first. The last stroke is where the tour ends, and comes last.
"""

import numpy as np

from robot_agent.compiled import compiled
from robot_agent.geometry import Array

KICKS = 300


@compiled("void(i8[::1], i8, i8)")
def _reverse(tour: Array, first: int, last: int) -> None:
    while first <= last:
        tour[first], tour[last] = tour[last] ^ 1, tour[first] ^ 1
        first, last = first + 1, last - 1


@compiled("void(i8[::1], i8, i8, i8)")
def _swap_blocks(tour: Array, first: int, middle: int, end: int) -> None:
    _reverse(tour, first, middle - 1)
    _reverse(tour, middle, end - 1)
    _reverse(tour, first, end - 1)


@compiled("f8(f8[:,::1], i8[::1])")
def _improve(cost: Array, tour: Array) -> float:
    """Reverse and move stretches until neither helps. Returns the tour's cost."""
    n, improved = len(tour), True
    while improved:
        improved = False
        for i in range(1, n - 1):
            for j in range(i, n - 1):
                before, head, tail, after = tour[i - 1] ^ 1, tour[i], tour[j] ^ 1, tour[j + 1]
                joints = cost[before, head] + cost[tail, after]
                if cost[before, tail] + cost[head, after] < joints - 1e-9:
                    _reverse(tour, i, j)
                    improved = True
                elif j < i + 3:
                    for k in range(n - 1):
                        if i - 1 <= k <= j:
                            continue
                        left, right = tour[k] ^ 1, tour[k + 1]
                        forward, backward = cost[left, head] + cost[tail, right], cost[left, tail] + cost[head, right]
                        if min(forward, backward) - cost[left, right] < joints - cost[before, after] - 1e-9:
                            if backward < forward:
                                _reverse(tour, i, j)
                            if k > j:
                                _swap_blocks(tour, i, j + 1, k + 1)
                            else:
                                _swap_blocks(tour, k + 1, i, j + 1)
                            improved = True
                            break
    total = 0.0
    for i in range(1, n):
        total += cost[tour[i - 1] ^ 1, tour[i]]
    return total


def shortest_tour(cost: Array) -> Array:
    """`cost` is symmetric, between ends."""
    count = len(cost) // 2
    order, unvisited = [0], np.ones(len(cost), bool)
    unvisited[[0, 1, -2, -1]] = False
    for _ in range(count - 2):
        order.append(int(np.where(unvisited, cost[order[-1] ^ 1], np.inf).argmin()))
        unvisited[[order[-1], order[-1] ^ 1]] = False
    best = np.array([*order, 2 * count - 2], np.int64)
    best_cost = _improve(cost, best)
    rng = np.random.default_rng(0)
    for _ in range(min(KICKS, 5 * count, 2_000_000 // count**2) if count > 4 else 0):
        tour = best.copy()
        _swap_blocks(tour, *np.sort(rng.integers(1, count, 3)))
        if (total := _improve(cost, tour)) < best_cost:
            best, best_cost = tour, total
    return best
