"""Changes a world as the body's options and flaws ask: moves the dock, and adds awkward surfaces."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from robot_agent.body import BodyOptions
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent_sim.box import Box
from robot_agent_sim.flaws import Flaws
from robot_agent_sim.world import DOCK_STANDOFF_M, STANDARD_RADIUS_M, World, clearance_m, dock_box, walls_near

MIRROR_M, GLASS_M, BLACK_M = 1.2, 0.8, 0.9  # along the wall
THRESHOLD_M = (1.0, 0.08)
APART_M = 1.5  # from the dock, and from each other
TRIES = 400


def staged(world: World, options: BodyOptions, flaws: Flaws, radius_m: float) -> World:
    """The briefing stays as it was."""
    for flag, pose in (("--start", options.start), ("--dock-at", options.dock_at)):
        if pose and not world.fits(pose, radius_m):
            raise InputError(f"The robot doesn't fit at ({pose.x:g}, {pose.y:g}). Give {flag} a place on open floor.")
    if dock := options.dock_at:
        plate = world.dock_plate and dock_box(dock.then(Pose(radius_m - STANDARD_RADIUS_M)))
        solids = [*(box for box in world.solids if box is not world.dock_plate), *filter(None, [plate])]
        world = replace(world, dock=dock, dock_plate=plate, solids=solids)
    if not (flaws.thresholds_per_m2 or flaws.black_per_m2 or flaws.mirrors or flaws.glass):
        return world
    rng, floor = np.random.default_rng([options.seed, 3]), world.floor
    area_m2, walls = float(floor.free.sum()) * floor.frame.cell_m**2, _flat_walls(world, rng)
    mirrors = [Box(wall.then(Pose(-0.01, 0, math.pi / 2)), MIRROR_M, 0.01) for wall in islice(walls, flaws.mirrors)]
    glass = [Box(wall.then(Pose(0.15)), 0.5, GLASS_M) for wall in islice(walls, flaws.glass)]
    black = [Box(wall, 0.3, BLACK_M) for wall in islice(walls, math.ceil(area_m2 * flaws.black_per_m2))]
    spots = floor.frame.centres(floor.free)
    spots = spots[np.hypot(*(spots - world.dock.xy).T) > APART_M]
    spots = spots[rng.permutation(len(spots))[: math.ceil(area_m2 * flaws.thresholds_per_m2)]].tolist()
    thresholds = [Box(Pose(x, y, rng.uniform(0, math.pi)), *THRESHOLD_M) for x, y in spots]
    return replace(
        world,
        solids=world.solids + [replace(mirror, top_m=1.0) for mirror in mirrors],  # the wall behind may be uneven
        mirrors=world.mirrors + mirrors,
        glass=world.glass + glass,
        black=world.black + black,
        thresholds=world.thresholds + thresholds,
    )


def _flat_walls(world: World, rng: np.random.Generator) -> Iterator[Pose]:
    """Places on walls, the flattest first, each facing into its wall."""
    clear_m, taken = clearance_m(world.floor), [world.dock]
    rim = world.floor.frame.centres((clear_m > 0.2) & (clear_m < 0.3))
    places = walls_near(world.floor, rim[rng.permutation(len(rim))[:TRIES]], MIRROR_M / 2)
    for docked, _ in sorted(places, key=lambda place: place[1]):
        wall = docked.then(Pose(DOCK_STANDOFF_M))
        beyond = np.array(wall.then(Pose(0.05)).xy)
        solid = not any(drop.contains(beyond) for drop in world.drops)
        if solid and all(wall.distance_m(other) > APART_M for other in taken):
            taken.append(wall)
            yield wall
