"""Puts the strokes of a cleaning plan in driving order, and joins them up."""

import numpy as np

from robot_agent.geometry import Array, Point, as_complex, length_m
from robot_agent.motion.distances import Distances
from robot_agent.motion.floor import Floor
from robot_agent.motion.route import route
from robot_agent.motion.strokes import WORTH_M2_PER_M, Stroke
from robot_agent.motion.tour import shortest_tour

PIECE_M = 0.5  # the tour may leave a stroke this often, to sweep what lies beside it
MAX_PIECES = 200  # more than the strokes themselves, since the work grows with the square
BREAK_M, TURN_M_PER_RAD = 0.02, 0.015  # what leaving a stroke costs, as metres of driving
ROUGH_SHARE, ROUGH_M = 0.04, 0.1  # by which `Distances` may overstate a straight line
NEAR_M, FAR_DETOUR = 3.0, 1.3
ALWAYS_WORTH_M2 = 0.05


def in_order(floor: Floor, strokes: list[Stroke], distances: Distances, onward: Point | None) -> list[Stroke]:
    """In pieces, and less those that sweep too little for their detour."""
    if not strokes:
        return []
    piece_m = max(PIECE_M, sum(length_m(s.corners) for s in strokes if not s.pinned.any()) / MAX_PIECES)
    pieces = [piece for stroke in strokes for piece in stroke.pieces(piece_m)]
    pieces = [Stroke.of(np.array([floor.start])), *pieces, Stroke.of(np.array([onward or floor.start]))]
    cost_m = _links_m(pieces, distances)
    if not onward:
        cost_m[-2:] = cost_m[:, -2:] = 0
    tour = shortest_tour(cost_m)
    gains_m2, own_m = np.array([(piece.gain_m2, length_m(piece.corners)) for piece in pieces]).T
    while len(tour) > 2:
        before, entry, after = tour[:-2] ^ 1, tour[1:-1], tour[2:]
        detour_m = cost_m[before, entry] + own_m[entry // 2] + cost_m[entry ^ 1, after] - cost_m[before, after]
        gain_m2 = gains_m2[entry // 2]
        surplus_m2 = np.where(gain_m2 < ALWAYS_WORTH_M2, gain_m2 - WORTH_M2_PER_M * detour_m, 1.0)
        if surplus_m2.min() > 0:
            break
        tour = np.delete(tour, surplus_m2.argmin() + 1)
    return [pieces[entry // 2].part(slice(None, None, -1 if entry % 2 else 1)) for entry in tour[1:-1]]


def joined(floor: Floor, strokes: list[Stroke]) -> Stroke:
    """From where the robot is. A stroke that it can't get to is left out."""
    parts = [Stroke.of(np.array([floor.start]))]
    for stroke in strokes:
        if (here := parts[-1].corners[-1]).tolist() == stroke.corners[0].tolist():
            parts += [stroke.part(slice(1, None))] * (len(stroke.corners) > 1)
        elif (way := route(floor, here, stroke.corners[0])) is not None:
            parts += [Stroke.of(way).part(slice(1, -1)), stroke]
    return Stroke(np.concatenate([part.corners for part in parts]), np.concatenate([part.pinned for part in parts]))


def _links_m(strokes: list[Stroke], distances: Distances) -> Array:
    """What it costs to get from each end of a stroke to each other end."""
    ends = np.array([stroke.corners[k] for stroke in strokes for k in (0, -1)])
    inner = np.array([stroke.corners[k % len(stroke.corners)] for stroke in strokes for k in (1, -2)])
    links, outwards = as_complex(ends).T - as_complex(ends), as_complex(ends - inner)
    turns_rad = np.abs(np.angle(links * outwards.conj() + 1e-12))
    # A good tour has few long links, so those are only estimated, but for the way in and the way out.
    near_m, outer_m = distances.between_m(ends, ends, NEAR_M), np.minimum(distances.between_m(ends[[0, -1]], ends), 1e3)
    far_m = np.maximum(np.abs(outer_m[:, None] - outer_m[..., None]).max(axis=0), NEAR_M)
    around_m = np.where(np.isinf(near_m), np.maximum(far_m, FAR_DETOUR * np.abs(links)), near_m)
    around_m[[0, 1, -2, -1]] = outer_m[[0, 0, 1, 1]]
    around_m[:, [0, 1, -2, -1]] = outer_m[[0, 0, 1, 1]].T
    around_m = around_m / (1 + ROUGH_SHARE) - ROUGH_M
    leaving_m = (links != 0) * (BREAK_M + TURN_M_PER_RAD * (turns_rad + turns_rad.T))
    return np.asarray(np.maximum(np.abs(links), around_m) + leaving_m)
