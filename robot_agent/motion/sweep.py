"""Vacuums one region: plan, drive, and plan again for what is left."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from robot_agent.belief.trail import erase
from robot_agent.body import Power
from robot_agent.geometry import Array, Point, resample
from robot_agent.motion.charging import get_ready
from robot_agent.motion.cover import Phase, known_part, plan_cover
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.follow import Outcome, Path, follow, vacuuming
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_closely, look_past_clutter
from robot_agent.motion.route import STEP_M, route

MAX_SETBACKS = 60
SMALL_SETBACK = 0.15  # a stop that has added to the map
PERSONAL_SPACE_M = 0.7


class _Plan(NamedTuple):
    path: Path
    inside: Callable[[Point], bool]  # the region
    whole: bool  # nothing was left for later


def sweep(
    pilot: Pilot, region: Callable[[Floor], Array], since: int, phases: tuple[Phase, ...], power: Power, activity: str,
    onward: Point | None = None,
) -> Behaviour[float]:  # fmt: skip
    """Returns the share of the region's reachable floor, or of its edges, that was swept."""

    def plan(floor: Floor, phase: Phase) -> _Plan | None:
        mask = region(floor)
        # Lanes stop short of whoever is in the way, and go on when they have left. Only a sleeper is cleaned round.
        erase(apart := mask.copy(), floor.frame, floor.living, PERSONAL_SPACE_M)
        path = plan_cover(floor, apart, since, phase, onward)
        if not path and len(floor.living):
            path = plan_cover(floor, mask, since, phase, onward)
        if not path:
            return None
        near = distance_m(floor.frame, mask) <= floor.profile.swath_m / 2
        known = known_part(floor, path)
        whole = len(known.points) == len(path.points) and not len(floor.living)
        return _Plan(known, lambda point: bool(near[floor.frame.cell(point)]), whole)

    def share(floor: Floor) -> float:
        mask = region(floor) & floor.sweepable
        if "all" not in phases:
            mask &= floor.clear_m < floor.profile.swath_m
        return 1 - float(floor.unswept(mask, since).sum() / mask.sum()) if mask.any() else 0.0

    def way_over(floor: Floor, spill: Point) -> Array | None:
        missed = (floor.unswept(region(floor), since) & floor.roomy)[floor.frame.cell(spill)]
        return route(floor, floor.start, spill) if missed else None

    setbacks, left = 0.0, list(phases)
    while left and setbacks < MAX_SETBACKS:
        yield from get_ready(pilot, activity)
        planned = yield from pilot.plan(partial(plan, phase=left[0]))
        if planned is None and (wait_s := pilot.give_way_until_s - pilot.percept.time_s) > 0:
            setbacks += 0.5  # someone may be standing in the only way in
            yield from pilot.pause(wait_s)
            continue
        marks = len(pilot.belief.floor_map.hazards)
        outcome = (yield from _vacuum_along(pilot, planned.path, planned.inside, power)) if planned else "arrived"
        # Feeling along a stairwell or round clutter takes many stops, but each adds to the map.
        learned = outcome == "overtaken" or len(pilot.belief.floor_map.hazards) > marks
        setbacks += (outcome in ("blocked", "overtaken")) * (SMALL_SETBACK if learned else 1.0)
        if outcome == "arrived" and planned and not planned.whole:
            setbacks += SMALL_SETBACK
        elif outcome == "arrived":
            left = [phase for phase in left if phase != left[0]] if planned is None else left[1:]
        if not left and (yield from look_past_clutter(pilot, region)):
            left = list(phases)
        if not left and (yield from _look_for_spills(pilot, region)):
            left = [phases[-1]]
    for spill in list(pilot.belief.sights.spills) if "all" in phases else ():  # too small a patch to be planned for
        if (way := (yield from pilot.plan(partial(way_over, spill=spill)))) is not None:
            yield from _vacuum_along(pilot, Path.through(way), lambda _: True, power)
    yield from pilot.pause(pilot.give_way_until_s - pilot.percept.time_s)
    return (yield from pilot.plan(share))


def retrace(pilot: Pilot, points: Array, power: Power) -> Behaviour[None]:
    """Vacuums a stretch of the path again."""
    if len(points) and (way := (yield from pilot.plan(lambda floor: route(floor, floor.start, points[0])))) is not None:
        yield from follow(pilot, Path.through(way), pilot.battery_low)
        yield from _vacuum_along(pilot, Path.through(resample(points, STEP_M)), lambda _: True, power)


def _look_for_spills(pilot: Pilot, region: Callable[[Floor], Array]) -> Behaviour[bool]:
    if not len(likely := pilot.belief.sights.likely_spills):
        return False
    inside = yield from pilot.plan(lambda floor: region(floor)[floor.frame.index(likely)])
    return (yield from look_closely(pilot, likely[inside]))


def _vacuum_along(pilot: Pilot, path: Path, inside: Callable[[Point], bool], power: Power) -> Behaviour[Outcome]:
    """The vacuum runs only in the region, and not on the way there."""
    return vacuuming(follow(pilot, path, pilot.battery_low), lambda: power if inside(pilot.belief.pose.xy) else "off")
