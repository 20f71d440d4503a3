"""The steps that a skill can ask for, done on the real floor."""

from dataclasses import replace
from functools import partial
from itertools import dropwhile

import numpy as np

from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.pickup import measure, path_m
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.things import BELIEVED_CHANCE, UNSEEN_CHANCE
from robot_agent.body import Power
from robot_agent.geometry import Array, Point
from robot_agent.motion.charging import charge, get_ready, go_home
from robot_agent.motion.cover import Phase
from robot_agent.motion.distances import Distances
from robot_agent.motion.entering import can_enter
from robot_agent.motion.explore import MAX_VIEWS, explore, next_search
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import Path, follow
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_at
from robot_agent.motion.sweep import sweep
from robot_agent.motion.tour import shortest_tour
from robot_agent.motion.travel import BESIDE_M, travel
from robot_agent.safety.records import Wish
from robot_agent.steps import Result

FULL_PASS: tuple[Phase, ...] = ("walls", "all", "all", "all")  # walls, lanes, then returns for what they missed
DONE_SHARE = 0.8
SWEEP_EFFICIENCY = 0.7
SPOT_RADIUS_M = 0.75
STAND_OFF_M = 0.5  # from a thing that the camera found, which keeps it in view
STILL_DIRTY_SHARE, STILL_DIRTY_LEVEL = 0.62, 0.15  # normal power leaves about 0.3 of an ordinary carpet's dirt


class Actions:
    """What a primitive has of the robot: whole steps, and the `pilot` that they are made of."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self._floor_map = pilot.belief.floor_map
        self._oriented = False
        self._swept_until: dict[int, int] = {}  # by room: the row of the trail where its last pass ended

    def orient(self) -> Behaviour[None]:
        """Make sure that there is a map with rooms, exploring first if need be."""
        if self._oriented:
            return
        pilot = self.pilot
        if not self._floor_map.explored:
            yield from explore(pilot)
        pilot.activity = "finding the rooms"
        survey, guarded, afresh = pilot.survey(), self._floor_map.guarded, not self._floor_map.explored

        def redraw() -> Rooms:
            floor = survey.floor()
            rooms = survey.rooms.redrawn(floor.grid, floor.reachable, survey.graph, guarded, afresh)
            anchors = [survey.graph.locate(room.anchor).xy for room in rooms.all]
            return _in_driving_order(rooms, floor, anchors, self._floor_map.dock.xy)

        rooms = yield from pilot.wait_for(redraw)
        self._floor_map.rooms = rooms.with_names({room.number: room.given_name for room in self._floor_map.rooms.all})
        self._floor_map.explored = self._oriented = True

    def clean(self, name: str, passes: int, power: Power) -> Behaviour[Result]:
        results: list[Result] = []
        while len(results) < passes and all(result.ok or result.cause == "dirty" for result in results):
            results.append((yield from self._pass_over(name, FULL_PASS, power, f"cleaning {name}")))
        return replace(results[-1], found=results[0].found)

    def edges(self, name: str, power: Power) -> Behaviour[Result]:
        return (yield from self._pass_over(name, ("edges", "edges"), power, f"cleaning the edges of {name}"))

    def spot(self, name: str, power: Power) -> Behaviour[Result]:
        result = yield from self.go(name)
        if not result.ok:
            return result
        centre, here = self._where(name), self.pilot.belief.pose
        radius_m = SPOT_RADIUS_M + here.distance_m(centre)

        corners = np.array([self._floor_map.locate(corner) for corner in self._floor_map.areas.get(name, ())])

        def region(floor: Floor) -> Array:
            if len(corners):
                return floor.polygon(corners)
            return floor.disc(centre, radius_m) & (floor.labels == floor.labels[floor.frame.cell(here.xy)])

        since = len(self.pilot.belief.trail)
        share = yield from sweep(self.pilot, region, since, ("all", "all"), power, f"spot-cleaning at {name}")
        return _by_share(share)

    def go(self, name: str) -> Behaviour[Result]:
        pilot = self.pilot
        pilot.blocked.clear()
        if name not in self._floor_map.things and not (yield from can_enter(self.pilot, self._floor_map.room(name))):
            return self._shut(name)
        while True:
            yield from get_ready(pilot, f"going to {name}")
            thing = self._floor_map.things.get(name)
            short_m = 0.0 if not thing or thing.kind == "placed" else STAND_OFF_M
            arrived = yield from travel(pilot, self._where(name), BESIDE_M, self.pilot.battery_low, short_m)
            if arrived or not self.pilot.battery_low():
                return Result(arrived, "" if arrived else "no way there")

    def find(self, name: str) -> Behaviour[Result]:
        """Look where it was last, and then everywhere."""
        pilot, since = self.pilot, len(self.pilot.belief.trail)

        def believed() -> bool:
            thing = self._floor_map.things.get(name)
            return thing is not None and thing.chance_at(pilot.belief.now_s) >= BELIEVED_CHANCE

        tried, before = np.empty((0, 2)), self._floor_map.things.get(name)
        for _ in range(MAX_VIEWS):
            if believed():
                result = yield from self.go(name)
                if result.ok and self._floor_map.things[name].kind == "seen" and pilot.belief.camera:
                    yield from look_at(pilot, self._where(name))
                    if before and (thing := self._floor_map.things[name]).seen_s == before.seen_s:
                        self._floor_map.things[name] = replace(thing, chance=UNSEEN_CHANCE)
                if believed():
                    return result
            if not pilot.belief.camera or pilot.belief.camera.fault:
                return Result(False, "can't be looked for without a working camera")
            yield from get_ready(pilot, f"looking for {name}")
            way = yield from pilot.plan(partial(next_search, since=since, tried=tried))
            if way is None:
                break
            tried = np.vstack([tried, way[-1]])
            yield from follow(pilot, Path.through(way), lambda: believed() or self.pilot.battery_low())
        return Result(False, "not found", "absent")

    def keep_away(self, name: str) -> Behaviour[Result]:
        rooms = self._floor_map.rooms.all
        self._floor_map.avoided.add(next((room.key for room in rooms if room.name == name), name))
        yield Wish()
        return Result(True)

    def dock(self) -> Behaviour[None]:
        return go_home(self.pilot)

    def charge(self) -> Behaviour[None]:
        return charge(self.pilot)

    def wait(self, minutes: float) -> Behaviour[None]:
        until_s = self.pilot.percept.time_s + 60 * minutes
        while self.pilot.percept.time_s < until_s:
            if self.pilot.battery_low() and not self.pilot.percept.docked:
                yield from go_home(self.pilot)
            self.pilot.activity = "waiting"
            yield Wish()

    def _shut(self, name: str) -> Result:
        kept_out = self._floor_map.room(name).key in self._floor_map.avoided
        return Result(False, "kept out, as you asked", "kept out") if kept_out else Result(False, "no way in", "shut")

    def _where(self, name: str) -> Point:
        thing = self._floor_map.things.get(name)
        return self._floor_map.locate(thing.place if thing else self._floor_map.room(name).anchor)

    def _after(self, room: Room) -> Point:
        """A guess at where the skill goes next: the next room in driving order, or home."""
        later = dropwhile(lambda other: other.number != room.number, self._floor_map.rooms.all)
        left = [other for other in later if other.number not in (room.number, *self._swept_until)]
        return self._floor_map.locate(left[0].anchor) if left else self._floor_map.dock.xy

    def _pass_over(self, name: str, phases: tuple[Phase, ...], power: Power, activity: str) -> Behaviour[Result]:
        room, belief = self._floor_map.room(name), self.pilot.belief
        self.pilot.blocked.clear()
        if not (yield from can_enter(self.pilot, room)):
            return self._shut(name)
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
            return self._shut(name)
        if "all" not in phases:
            return _by_share(share)
        return (yield from self._judge(room, power, share))

    def _judge(self, room: Room, power: Power, share: float) -> Behaviour[Result]:
        """By what the dirt sensor read during the pass."""
        belief = self.pilot.belief
        readings = np.array(belief.dirt_readings)
        pickup = yield from self.pilot.wait_for(partial(measure, readings, self.pilot.profile.swath_m))
        found = pickup and pickup.found
        dirt = self._floor_map.dirt.get(room.number, RoomDirt()).cleaned(power, share, belief.now_s, found)
        result = _by_share(share)
        judged = result.ok and power != "quiet" and pickup and pickup.carpet_found > STILL_DIRTY_LEVEL
        if judged and pickup and (left := pickup.carpet_left or 0) > STILL_DIRTY_SHARE:
            dirt = replace(dirt, level=left * pickup.found)
            result = Result(False, "the carpet is still dirty", "dirty")
        self._floor_map.dirt[room.number] = dirt
        return replace(result, found=found, left=dirt.level if pickup else None)


def _by_share(share: float) -> Result:
    return Result(True) if share >= DONE_SHARE else Result(False, f"only {share:.0%} could be cleaned")


def _in_driving_order(rooms: Rooms, floor: Floor, anchors: list[Point], dock_point: Point) -> Rooms:
    places = np.array([floor.start, *anchors, dock_point])
    tour = shortest_tour(Distances(floor).between_m(places, places).repeat(2, axis=0).repeat(2, axis=1))
    return replace(rooms, all=tuple(rooms.all[entry // 2 - 1] for entry in tour[1:-1]))
