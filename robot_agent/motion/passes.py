"""A pass of the vacuum over one room, and what it does to the belief about that room's dirt."""

from dataclasses import replace
from functools import partial
from itertools import dropwhile

import numpy as np

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.pickup import Pickup, last_on_carpet, measure, path_m
from robot_agent.belief.rooms import Room
from robot_agent.body import Power
from robot_agent.geometry import Point
from robot_agent.motion.cover import Phase
from robot_agent.motion.entering import can_enter
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.sweep import retrace, sweep
from robot_agent.steps import Result

DONE_SHARE = 0.8
SWEEP_EFFICIENCY = 0.7
STILL_DIRTY_SHARE, STILL_DIRTY_LEVEL = 0.62, 0.15  # normal power leaves about 0.3 of an ordinary carpet's dirt


class Passes:
    """Those of one job."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot, self._floor_map = pilot, pilot.belief.floor_map
        self._swept_until: dict[int, int] = {}  # by room: the row of the trail where its last pass ended

    def pass_over(self, name: str, phases: tuple[Phase, ...], power: Power, activity: str) -> Behaviour[Result]:
        room, belief = self._floor_map.room(name), self.pilot.belief
        self.pilot.blocked.clear()
        if not (yield from can_enter(self.pilot, room)):
            return shut_out(self._floor_map, name)
        since = self._swept_until.get(room.number, 0)
        belief.dirt_readings.clear()
        try:
            share = yield from sweep(
                self.pilot,
                lambda floor: floor.labels == room.number,
                since,
                phases,
                power,
                activity,
                self._after(room),
            )
        except GeneratorExit:  # cut short, with no time to work out the share from the map
            swept_m2 = path_m(np.array(belief.dirt_readings)) * self.pilot.profile.swath_m * SWEEP_EFFICIENCY
            dirt = self._floor_map.dirt.get(room.number, RoomDirt())
            self._floor_map.dirt[room.number] = dirt.cleaned(
                power, min(swept_m2 / max(room.area_m2, 1), 0.9), belief.now_s
            )
            raise
        self._swept_until[room.number] = len(belief.trail)
        if not share and not (yield from can_enter(self.pilot, room)):  # the map showed its door open
            return shut_out(self._floor_map, name)
        if "all" not in phases:
            return by_share(share)
        return (yield from self._judge(room, power, share))

    def _after(self, room: Room) -> Point:
        """A guess at where the skill goes next: the next room in driving order, or home."""
        later = dropwhile(lambda other: other.number != room.number, self._floor_map.rooms.all)
        left = [other for other in later if other.number not in (room.number, *self._swept_until)]
        return self._floor_map.locate(left[0].anchor) if left else self._floor_map.dock.xy

    def _judge(self, room: Room, power: Power, share: float) -> Behaviour[Result]:
        """By what the dirt sensor read during the pass."""
        belief = self.pilot.belief
        pickup = yield from self._measure()
        judged = share >= DONE_SHARE and power != "quiet" and pickup and pickup.carpet_found > STILL_DIRTY_LEVEL
        if judged and pickup and pickup.carpet_left is None:
            yield from retrace(self.pilot, last_on_carpet(np.array(belief.dirt_readings)), power)
            pickup = yield from self._measure()
        found = pickup and pickup.found
        dirt = self._floor_map.dirt.get(room.number, RoomDirt()).cleaned(power, share, belief.now_s, found)
        result = by_share(share)
        if judged and pickup and (left := pickup.carpet_left or 0) > STILL_DIRTY_SHARE:
            dirt = replace(dirt, level=left * pickup.found)
            result = Result(False, "the carpet is still dirty", "dirty")
        self._floor_map.dirt[room.number] = dirt
        return replace(result, found=found, left=dirt.level if pickup else None)

    def _measure(self) -> Behaviour[Pickup | None]:
        readings = np.array(self.pilot.belief.dirt_readings)
        return self.pilot.wait_for(partial(measure, readings, self.pilot.profile.swath_m))


def by_share(share: float) -> Result:
    return Result(True) if share >= DONE_SHARE else Result(False, f"only {share:.0%} could be cleaned")


def shut_out(floor_map: FloorMap, name: str) -> Result:
    kept_out = floor_map.room(name).key in floor_map.kept_out
    return Result(False, "kept out, as you asked", "kept out") if kept_out else Result(False, "no way in", "shut")
