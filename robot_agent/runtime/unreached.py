"""Floor that the robot has seen or once mapped and couldn't get to, with the cause."""

import cv2
import numpy as np

from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.slam.graph import UNDRIVEN
from robot_agent.geometry import Array
from robot_agent.motion.floor import Floor, Survey, distance_m
from robot_agent.reports import Unreached

OUT_OF_REACH_M = 0.25  # from the floor that the nozzle can sweep; the strip along walls is nearer
LISTED_M2, VISITED_M2, LARGE_M2 = 0.5, 1.0, 4.0
OPEN_EDGE_M = 1.0  # of its outline, with unseen space beyond
EDGE_M = 0.3
DROP, STAIRS = "a drop or a dark rug", "a drop"
# By the fields of `Surroundings` that must go for the robot to get there.
CAUSES = {
    ("cliffs",): DROP,
    ("clutter",): "things on the floor",
    ("bumps",): "something low or made of glass",
    ("cliffs", "clutter", "bumps"): DROP,
}
ADVICE = " If it is no real drop, see `robot-agent drops`."


def shut_off(floor: Floor) -> Array:
    """Seen floor that the robot can't get to."""
    beyond = floor.grid.free & ~floor.sweepable & ~floor.forbidden
    core = (beyond & (distance_m(floor.frame, floor.sweepable) > OUT_OF_REACH_M)).astype(np.uint8)
    square = np.ones((3, 3), np.uint8)
    core = cv2.morphologyEx(core, cv2.MORPH_OPEN, square, iterations=2)
    return beyond & (cv2.dilate(core, square, iterations=round(OUT_OF_REACH_M / floor.frame.cell_m)) > 0)


def unreached(survey: Survey, floor: Floor, floor_map: FloorMap, left: Array) -> list[Unreached]:
    """The pieces of `left`, the largest first."""
    frame, graph, hazards = floor.frame, floor_map.graph, floor_map.hazards
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(left.view(np.uint8))
    areas_m2 = stats[:, cv2.CC_STAT_AREA] * frame.cell_m**2
    listed = [k for k in np.argsort(-areas_m2).tolist() if k and areas_m2[k] >= LISTED_M2]
    if not listed:
        return []
    causes = {fields: cause for fields, cause in CAUSES.items() if len(getattr(survey.around, fields[0]))}
    opened = [(survey.floor(*fields).sweepable, cause) for fields, cause in causes.items()]
    if len(survey.around.avoided) or floor.forbidden.any():
        opened.append((_but_for_keep_outs(survey.floor("avoided")), "a keep-out"))
    driven = np.array([keyframe.parent != UNDRIVEN for keyframe in graph.keyframes], bool)
    visited = set(pieces[frame.index(graph.poses[driven, :2])].tolist())
    unseen = cv2.erode((~floor.grid.free & ~floor.grid.occupied).view(np.uint8), np.ones((3, 3), np.uint8))
    open_edge = distance_m(frame, unseen > 0) < 2.5 * frame.cell_m
    open_edge &= distance_m(frame, floor.grid.occupied) > EDGE_M / 2
    rows: list[Unreached] = []
    for k in listed:
        piece, otherwise = pieces == k, "a shut door or furniture" if k in visited else "a gap that is too narrow"
        cause = next((cause for mask, cause in opened if mask[piece].mean() > 0.3), otherwise)
        if (
            cause == DROP
            and (distance_m(frame, piece)[frame.index(graph.locate_all(hazards.confirmed)[:, :2])] < EDGE_M).any()
        ):
            cause = STAIRS
        leads_on = cause == DROP and (piece & open_edge).sum() * frame.cell_m > OPEN_EDGE_M
        large = cause in CAUSES.values() and areas_m2[k] >= LARGE_M2
        known = k in visited and areas_m2[k] >= VISITED_M2 and cause not in (STAIRS, "a keep-out")
        x, y = frame.centres(piece).mean(axis=0).round(1).tolist()
        rows.append(
            {
                "area_m2": round(float(areas_m2[k]), 1),
                "x": x,
                "y": y,
                "behind": cause,
                "matters": bool(leads_on or large or known),
            }
        )
    return rows


def in_words(rows: list[Unreached]) -> str:
    """Of those that matter."""
    rows = [row for row in rows if row["matters"]]
    places = "; ".join(f"{r['area_m2']:g} m² at ({r['x']:g}, {r['y']:g}), behind {r['behind']}" for r in rows[:3])
    return f"Couldn't reach {places}.{ADVICE * any(row['behind'] == DROP for row in rows)}" if rows else ""


def _but_for_keep_outs(floor: Floor) -> Array:
    """What the body could sweep with no mask either."""
    fits = (distance_m(floor.frame, ~floor.grid.free) >= floor.profile.radius_m) | floor.reachable
    parts = cv2.connectedComponents(fits.view(np.uint8))[1]
    return distance_m(floor.frame, parts == parts[floor.frame.cell(floor.start)]) <= floor.profile.swath_m / 2
