"""Which of the stored floors the robot is on, and whether the keep-out mask belongs to it."""

import time
from dataclasses import replace
from typing import NamedTuple

from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.importing import floor_of, is_finished
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import Body, Percept, Pose
from robot_agent.errors import InputError
from robot_agent.gridmap import HomeMap
from robot_agent.perception.scan import to_cloud
from robot_agent.safety.zones import KeepOut
from robot_agent.store import maps
from robot_agent.store.database import Database

IN_PLACE_M = 0.1
LEAD = 0.05  # by which an older floor must fit better than the one used last


class Placement(NamedTuple):
    """A map, and the robot's pose in it."""

    floor_map: FloorMap
    here: Pose
    candidates: tuple[int, ...] = ()  # the floors that a provisional map may turn out to be
    chosen: bool = False  # by the owner


class Floors:
    """Makes placements. That may take seconds, and touches nothing that the tick uses."""

    def __init__(self, database: Database, body: Body, mask: KeepOut, remap: bool, floor: int | str | None) -> None:
        """`floor` is the owner's word for where the robot starts: a number, or new."""
        self._database, self._body, self._mask, self._remap, self._floor = database, body, mask, remap, floor
        self._mask_taken = False

    def at_start(self, percept: Percept) -> Placement:
        stored, floor = maps.numbers(self._database), self._floor
        if isinstance(floor, int) and floor not in stored:
            raise InputError(f"There is no floor {floor}. The floors are: {sorted(stored) or 'none'}.")
        return self.find([floor] if isinstance(floor, int) else [] if floor else stored, percept, bool(floor))

    def find(self, among: list[int], percept: Percept, chosen: bool) -> Placement:
        """By one scan. With no floors to choose among, a new one."""
        briefing = self._body.briefing
        if found := self._recognised(among, percept):
            if percept.docked:  # the dock is wherever the robot finds itself charging
                found.floor_map.dock, found.floor_map.has_dock = found.here, True
            return found
        if not among and (given := self.from_localiser(percept)):
            return given
        if not among:
            has_dock = percept.docked or (briefing.dock is not None and self._body.profile.has("dock"))
            blank = replace(FloorMap.from_briefing(briefing, time.time()), has_dock=has_dock)
            return Placement(blank, blank.dock)
        # Until it has looked round, it keeps to the rules of the floor used last, as if from that one's dock.
        likeliest = saved.load(self._database, among[0])
        here = briefing.dock or likeliest.dock
        guess = replace(likeliest.without_map(here), dock=here, has_dock=percept.docked, provisional=True)
        return Placement(guess, here, tuple(among), chosen)

    def from_localiser(self, percept: Percept) -> Placement | None:
        """A new floor, of the map that someone else's localiser publishes."""
        if not (percept.map_pose and (grid := getattr(self._body, "given_map", None))):
            return None
        floor_map = floor_of(HomeMap(grid), None, self._body.profile)
        floor_map.dock, floor_map.has_dock, floor_map.explored = percept.map_pose, percept.docked, is_finished(grid)
        return Placement(floor_map, percept.map_pose)

    def after_look(self, belief: Belief, map_id: int | None, start: Pose) -> Placement:
        """In place of the provisional map, which began at `start` in that floor. With no `map_id`, a new floor."""
        seen = belief.floor_map
        here = start.then(seen.dock.to(belief.slam.pose))
        if map_id is None:
            blank = FloorMap.from_briefing(self._body.briefing, time.time(), origin=here)
            return Placement(replace(blank, has_dock=seen.has_dock), here)
        floor_map = saved.load(self._database, map_id)
        return Placement(replace(floor_map, dock=start, has_dock=True) if seen.has_dock else floor_map, here)

    def adopt(self, placement: Placement) -> tuple[FloorMap, bool]:
        """The map to use, and whether the mask applies. The options of the start hold for the first sure floor."""
        floor_map = placement.floor_map
        applies = self._mask_applies(floor_map)
        if not floor_map.provisional:
            if floor_map.unvisited and not floor_map.has_dock:
                floor_map.dock = placement.here
            floor_map.unvisited = False
            if self._remap and floor_map.map_id:
                floor_map = floor_map.without_map(placement.here)
            self._remap, self._floor = False, None
        return floor_map, applies

    def have_keep_outs(self) -> bool:
        floors = (saved.load(self._database, number) for number in maps.numbers(self._database))
        return any(floor.avoided or self._mask.digest in floor.masks for floor in floors)

    def _mask_applies(self, floor_map: FloorMap) -> bool:
        """A mask is drawn for one floor: the first that it is used on, or one that the owner names with it."""
        if not (digest := self._mask.digest):
            return True
        taken = self._mask_taken or digest in saved.masks_in_use(self._database)
        if taken and not (digest in floor_map.masks or self._floor):
            return False
        if self._mask.touches(floor_map.dock.xy, self._body.profile.radius_m):
            if floor_map.provisional:
                return False
            raise InputError("The keep-out mask covers the dock. Clear the mask there, or check its origin.")
        if not floor_map.provisional:
            floor_map.masks, self._mask_taken = floor_map.masks | {digest}, True
        return True

    def _recognised(self, among: list[int], percept: Percept) -> Placement | None:
        assert percept.scan
        dock, cloud = self._body.briefing.dock, to_cloud(percept.scan, self._body.profile.lidar_mount)
        best, to_beat = None, 0.0
        for floor_map in (saved.load(self._database, number) for number in among if to_beat < 1):
            expected = percept.map_pose or dock or floor_map.dock
            near, far = (Slam(expected, Background(lockstep=True), floor_map.graph) for _ in range(2))
            fit, here = near.recognise(cloud), near.pose
            # Off the dock, a place near it that fits well may only resemble the true one.
            settled = (fit or dock) if percept.docked else fit and expected.distance_m(here) < IN_PLACE_M
            settled = settled and (percept.map_pose or dock or floor_map.has_dock or not floor_map.unvisited)
            if not settled and (far_fit := far.find(cloud)) > fit:
                fit, here = far_fit, far.pose
            if fit > to_beat:
                best, to_beat = Placement(floor_map, here), fit + LEAD
        return best
