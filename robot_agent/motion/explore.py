"""Maps a home by going to the nearest place from which unknown floor can be seen."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from robot_agent.belief.trail import erase
from robot_agent.body import Power
from robot_agent.geometry import Array, Point
from robot_agent.motion.charging import get_ready
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.follow import Path, follow, vacuuming
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_past_clutter
from robot_agent.motion.route import route_to_nearest

OPENING_M = 0.3  # unknown space narrower than this is a shadow or the inside of a wall
STREAK_M = 0.15  # floor this narrow, between unknown spaces, is what a few beams crossed, and doesn't part them
MIN_FRONTIER_M = 0.1
POCKET_M2 = 1.0  # unknown space this small, with known floor or walls all round, leads nowhere
VIEW_M = 0.4
SEARCH_SPACING_M = 0.5
MIN_VIEW_M, LOOK_AGAIN_M = 0.2, 3.0
SEEN_SHARE = 0.7
LOOK_ROUND_M = 2.0
MAX_VIEWS = 2000


class View(NamedTuple):
    """A place to go for a look at unknown floor."""

    way: Array
    unknown: Array  # points that should come into sight along it


def explore(pilot: Pilot, power: Power) -> Behaviour[None]:
    tried = np.empty((0, 2))
    for _ in range(MAX_VIEWS):
        yield from get_ready(pilot, "exploring")
        view = yield from pilot.plan(partial(next_view, tried=tried))
        if view is None:
            if (yield from look_past_clutter(pilot, lambda floor: floor.roomy)):
                continue
            return
        seen = partial(_has_seen, pilot, view.unknown, pilot.belief.driven_m)
        if (yield from vacuuming(follow(pilot, Path.through(view.way), seen), lambda: power)) == "arrived":
            tried = np.vstack([tried, view.way[-1]])
        # It may go no further this way, and only keyframes serve to find its place again or to redraw the map.
        pilot.belief.slam.at_viewpoint = True


def _has_seen(pilot: Pilot, unknown: Array, set_out_m: float) -> bool:
    """What comes into view on the way often makes the rest of the trip needless."""
    driven_m, occupancy = pilot.belief.driven_m - set_out_m, pilot.belief.floor_map.occupancy
    seen = occupancy.counts[occupancy.frame.index(unknown)].any(axis=1).mean() > SEEN_SHARE
    return driven_m > (MIN_VIEW_M if seen else LOOK_AGAIN_M) or pilot.battery_low()


def next_view(floor: Floor, tried: Array) -> View | None:
    """A route to the edge of the known floor, or None once there is no edge left to go to."""
    grid, cell_m = floor.grid, floor.frame.cell_m
    square = np.ones((3, 3), np.uint8)
    streak, wide = (
        cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(m / cell_m) | 1,) * 2) for m in (STREAK_M, OPENING_M)
    )
    unseen = (~grid.free & ~grid.occupied & ~floor.forbidden).astype(np.uint8)
    unknown = cv2.morphologyEx(unseen, cv2.MORPH_CLOSE, streak) & ~grid.occupied
    unknown = cv2.morphologyEx(unknown, cv2.MORPH_OPEN, wide)
    # Unknown space matters only if the robot might get into it, supposing that it is all floor.
    fits = distance_m(floor.frame, grid.occupied) >= floor.profile.radius_m
    parts = cv2.connectedComponents((fits | floor.reachable).view(np.uint8))[1]
    might = parts == parts[floor.frame.cell(floor.start)]
    _, parts, stats, _ = cv2.connectedComponentsWithStats(unknown)
    unknown &= (stats[:, cv2.CC_STAT_AREA] * cell_m**2 > POCKET_M2)[parts]
    walls = cv2.dilate(grid.occupied.astype(np.uint8), square, iterations=2) > 0
    frontier = (cv2.dilate(unknown, square, iterations=2) > 0) & grid.free & ~walls & might
    # What is still unknown from this close will stay so.
    erase(frontier, floor.frame, np.concatenate([floor.trail[::4, :2], tried]), VIEW_M + 0.15)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(frontier.astype(np.uint8))
    frontier &= (np.hypot(stats[:, 2], stats[:, 3]) * cell_m >= MIN_FRONTIER_M)[parts]
    near, free = frontier.astype(np.uint8), grid.free.astype(np.uint8)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _ in range(round(VIEW_M / cell_m)):
        near = cv2.dilate(near, cross) & free
    if (way := route_to_nearest(floor, (near > 0) & floor.roomy)) is None:
        return None
    goal = floor.frame.cell(floor.nearest(way[-1], frontier))
    beyond = cv2.dilate((parts == parts[goal]).view(np.uint8), square, iterations=4) & unknown & unseen
    points = floor.frame.centres(beyond)
    return View(way, points[np.argsort(np.hypot(*(points - way[-1]).T), kind="stable")[:200:4]])


def next_search(floor: Floor, since: int, tried: Array) -> Array | None:
    """A route to the nearest floor that the camera has not passed near since that row of the trail."""
    unseen = floor.roomy.copy()
    erase(unseen, floor.frame, np.concatenate([floor.trail[since::3, :2], tried, [floor.start]]), SEARCH_SPACING_M)
    return route_to_nearest(floor, unseen)


def next_viewpoint(floor: Floor, centre: Point) -> Array | None:
    """A route to the floor near the centre that is furthest from everywhere that the robot has been."""
    unvisited = np.ones(floor.frame.shape, bool)
    erase(unvisited, floor.frame, np.vstack([floor.trail[:, :2], floor.start]), floor.frame.cell_m)
    near = floor.roomy & floor.disc(centre, LOOK_ROUND_M) & (floor.clear_m > floor.profile.radius_m + 0.1)
    away_m = distance_m(floor.frame, ~unvisited) * near
    return route_to_nearest(floor, away_m == away_m.max()) if away_m.max() > VIEW_M else None
