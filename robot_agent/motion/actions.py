"""The steps that a skill can ask for, done on the real floor."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from robot_agent.belief.camera import Detected
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.things import BELIEVED_CHANCE, UNSEEN_CHANCE, Thing
from robot_agent.body import Power
from robot_agent.geometry import Array, Point, Pose
from robot_agent.motion import steering
from robot_agent.motion.charging import charge, get_ready, go_home
from robot_agent.motion.cover import Phase
from robot_agent.motion.distances import Distances
from robot_agent.motion.entering import can_enter
from robot_agent.motion.escort import find_nearby, keep_behind
from robot_agent.motion.explore import MAX_VIEWS, explore, next_search
from robot_agent.motion.finding import find_by_word
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import ARRIVED_M, Path, face, follow
from robot_agent.motion.looking import look_round, search
from robot_agent.motion.passes import Passes, by_share, shut_out
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_at
from robot_agent.motion.steering import ready_here
from robot_agent.motion.sweep import sweep
from robot_agent.motion.tour import shortest_tour
from robot_agent.motion.travel import BESIDE_M, travel
from robot_agent.names import resolve
from robot_agent.perception.labels import LIVING
from robot_agent.safety.records import Wish
from robot_agent.steps import MapPoint, Result

FULL_PASS: tuple[Phase, ...] = ("all", "all", "all")  # the whole room, then returns for what was missed
NO_CAMERA = "can't be looked for without a working camera"
SPOT_RADIUS_M = 0.75
STAND_OFF_M = {"placed": 0.0, "seen": 0.5, "living": 0.8}  # from what the camera found, which keeps it in view
AT_POINT_M = LINE_UP_M = 0.25


class Actions:
    """What a primitive has of the robot: whole steps, and the `pilot` that they are made of."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self._floor_map = pilot.belief.floor_map
        self.extras = self._floor_map.extras  # for a package's own primitives, such as what a gripper holds
        self._oriented, self._arcs = False, steering.Arcs(pilot)
        self._passes = Passes(pilot)

    def orient(self, power: Power = "off") -> Behaviour[None]:
        """Make sure that there is a map with rooms, exploring first if need be, with the vacuum at that power."""
        if self._oriented:
            return
        pilot = self.pilot
        if not self._floor_map.explored:
            yield from explore(pilot, power)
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
            results.append((yield from self._passes.pass_over(name, FULL_PASS, power, f"cleaning {name}")))
        return replace(results[-1], found=results[0].found)

    def edges(self, name: str, power: Power) -> Behaviour[Result]:
        return (yield from self._passes.pass_over(name, ("edges", "edges"), power, f"cleaning the edges of {name}"))

    def spot(self, name: str, power: Power) -> Behaviour[Result]:
        result = yield from self.go(name)
        if not result.ok:
            return result
        centre, here = self.point_of(name), self.pilot.belief.pose
        radius_m = SPOT_RADIUS_M + here.distance_m(centre)

        corners = np.array([self._floor_map.locate(corner) for corner in self._floor_map.areas.get(name, ())])

        def region(floor: Floor) -> Array:
            if len(corners):
                return floor.polygon(corners)
            return floor.disc(centre, radius_m) & (floor.labels == floor.labels[floor.frame.cell(here.xy)])

        since = len(self.pilot.belief.trail)
        share = yield from sweep(self.pilot, region, since, ("all", "all"), power, f"spot-cleaning at {name}")
        return by_share(share)

    def go(self, name: str) -> Behaviour[Result]:
        pilot = self.pilot
        pilot.blocked.clear()
        if isinstance(name, MapPoint):
            return (yield from self._go_to(name))
        if name not in self._floor_map.things and not (yield from can_enter(self.pilot, self._floor_map.room(name))):
            return shut_out(self._floor_map, name)
        while True:
            yield from get_ready(pilot, f"going to {name}")
            thing = self._floor_map.things.get(name)
            short_m = STAND_OFF_M[thing.kind] if thing else 0.0
            arrived = yield from travel(pilot, self.point_of(name), BESIDE_M, self.pilot.battery_low, short_m)
            if arrived or not self.pilot.battery_low():
                return Result(arrived, "" if arrived else "no way there")

    def find(self, name: str) -> Behaviour[Result]:
        """Look where it was last, and then everywhere."""
        belief, thing = self.pilot.belief, self._floor_map.things.get(name)
        if name in belief.sights.shown or (thing and thing.kind != "living" and not thing.label):
            return (yield from self._find_on_the_floor(name))
        if self._is_room(name):
            return (yield from self.go(name))
        if not belief.camera or belief.camera.fault:
            known = thing and thing.chance_at(belief.now_s) >= BELIEVED_CHANCE
            return (yield from self.go(name)) if known else Result(False, NO_CAMERA, "absent")
        if name in LIVING:
            if not (found := (yield from self._search_for(name))):
                return Result(False, "not found", "absent")
            (x, y), kind = found.point, "living"
            self._floor_map.things[name] = Thing(name, self._floor_map.pin((x, y)), belief.now_s, found.score, "living")
        elif place := (yield from find_by_word(self.pilot, thing.label if thing else name)):
            (x, y), kind = place.point, "seen"
        else:
            return Result(False, belief.catalogue.fault or "not found", "absent")
        yield from travel(self.pilot, (x, y), BESIDE_M, self.pilot.battery_low, STAND_OFF_M[kind])
        yield from face(self.pilot, math.atan2(y - belief.pose.y, x - belief.pose.x))
        return Result(True)

    def follow(self, who: str, minutes: float) -> Behaviour[Result]:
        pilot = self.pilot
        yield from ready_here(pilot, f"looking for the {who}")
        track = yield from find_nearby(pilot, who)
        if not track and pilot.belief.camera and who in LIVING:
            yield from self.orient()
            track = (yield from self._search_for(who)) and (yield from find_nearby(pilot, who))
        if not track:
            return Result(False, "not found", "absent")
        kept_up = yield from keep_behind(pilot, track, who, pilot.percept.time_s + 60 * minutes)
        return Result(kept_up, "the battery ran low" if pilot.battery_low() else "lost from sight")

    def look(self) -> Behaviour[list[tuple[str, Point, float]]]:
        """Labels, places and scores."""
        yield from ready_here(self.pilot, "looking round")
        return [(found.label, found.point, found.score) for found in (yield from look_round(self.pilot))]

    def clearance_m(self, bearing_rad: float) -> float:
        return steering.clearance_m(self.pilot, bearing_rad)

    def drive(self, metres: float) -> Behaviour[Result]:
        yield from ready_here(self.pilot, "driving")
        return Result((yield from steering.drive(self.pilot, metres)), "something is in the way")

    def turn(self, angle_rad: float) -> Behaviour[Result]:
        yield from ready_here(self.pilot, "turning")
        return Result((yield from steering.turn(self.pilot, angle_rad)), "something is in the way")

    def steer(self, speed_m_s: float, turn_rad_s: float, seconds: float, power: Power = "off") -> Behaviour[bool]:
        yield from ready_here(self.pilot, "steering")
        return (yield from self._arcs.steer(speed_m_s, turn_rad_s, seconds, power))

    def put_thing(self, name: str, point: Point | None) -> None:
        """The robot has moved it there. With None, it is carrying it."""
        belief = self.pilot.belief
        self._floor_map.things.pop(name, None)
        belief.put_down.pop(name, None)
        if point:
            self._floor_map.things[name] = Thing(name, self._floor_map.pin(point), belief.now_s)
            belief.put_down[name] = point

    def approach(self, name: str, distance_m: float) -> Behaviour[Result]:
        """Face a thing or a room's middle, with the robot's centre that far from it, or as near as it can get."""
        pilot, (x, y) = self.pilot, self.point_of(name)
        pilot.blocked.clear()
        if self._is_room(name) and not (yield from can_enter(pilot, self._floor_map.room(name))):
            return shut_out(self._floor_map, name)
        yield from get_ready(pilot, f"going to {name}")
        if not (yield from travel(pilot, (x, y), BESIDE_M, short_m=distance_m + LINE_UP_M)):
            return Result(False, "no way there")
        for _ in range(2):
            aside = pilot.belief.pose.to(Pose(x, y))
            yield from steering.turn(pilot, math.atan2(aside.y, aside.x))
            yield from steering.drive(pilot, pilot.belief.pose.distance_m((x, y)) - distance_m)
        return Result(True)

    def _go_to(self, point: MapPoint) -> Behaviour[Result]:
        while True:
            yield from get_ready(self.pilot, f"going to {point}")
            arrived = yield from travel(self.pilot, point.xy, BESIDE_M, self.pilot.battery_low)
            if arrived and (short_m := self.pilot.belief.pose.distance_m(point.xy)) > AT_POINT_M + ARRIVED_M:
                return Result(False, f"no way there; it stopped {short_m:.1f} m short")
            if arrived or not self.pilot.battery_low():
                return Result(arrived, "" if arrived else "no way there")

    def _search_for(self, name: str) -> Behaviour[Detected | None]:
        """First where it was last."""
        pilot, thing = self.pilot, self._floor_map.things.get(name)
        if thing and thing.chance_at(pilot.belief.now_s) >= BELIEVED_CHANCE:
            yield from self.go(name)
        return (yield from search(pilot, f"looking for the {name}", lambda found: bool(resolve(found.label, [name]))))

    def _find_on_the_floor(self, name: str) -> Behaviour[Result]:
        pilot, since = self.pilot, len(self.pilot.belief.trail)

        def believed() -> bool:
            thing = self._floor_map.things.get(name)
            return thing is not None and thing.chance_at(pilot.belief.now_s) >= BELIEVED_CHANCE

        tried, before = np.empty((0, 2)), self._floor_map.things.get(name)
        for _ in range(MAX_VIEWS):
            if believed():
                result = yield from self.go(name)
                if result.ok and self._floor_map.things[name].kind == "seen" and pilot.belief.camera:
                    yield from look_at(pilot, self.point_of(name))
                    if before and (thing := self._floor_map.things[name]).seen_s == before.seen_s:
                        self._floor_map.things[name] = replace(thing, chance=UNSEEN_CHANCE)
                if believed():
                    return result
            if not pilot.belief.camera or pilot.belief.camera.fault:
                return Result(False, NO_CAMERA)
            yield from get_ready(pilot, f"looking for {name}")
            way = yield from pilot.plan(partial(next_search, since=since, tried=tried))
            if way is None:
                break
            tried = np.vstack([tried, way[-1]])
            yield from follow(pilot, Path.through(way), lambda: believed() or self.pilot.battery_low())
        return Result(False, "not found", "absent")

    def keep_away(self, name: str) -> Behaviour[Result]:
        self._floor_map.avoided.add(self._key(name))
        yield Wish()
        return Result(True)

    def avoid(self, name: str) -> Behaviour[Result]:
        self._floor_map.avoided_for_now.add(self._key(name))
        yield Wish()
        return Result(True)

    def dock(self) -> Behaviour[None]:
        return go_home(self.pilot)

    def charge(self) -> Behaviour[None]:
        return charge(self.pilot)

    def wait(
        self, minutes: float, enough: Callable[[], bool] = lambda: False, activity: str = "waiting"
    ) -> Behaviour[None]:
        until_s = self.pilot.percept.time_s + 60 * minutes
        while self.pilot.percept.time_s < until_s and not enough():
            if self.pilot.battery_low() and not self.pilot.percept.docked:
                yield from go_home(self.pilot)
            self.pilot.activity = activity
            yield Wish()

    def _is_room(self, name: str) -> bool:
        return any(room.name == name for room in self._floor_map.rooms.all)

    def _key(self, name: str) -> str:
        return next((room.key for room in self._floor_map.rooms.all if room.name == name), name)

    def point_of(self, name: str) -> Point:
        """Of a room, a thing or a point."""
        if isinstance(name, MapPoint):
            return name.xy
        thing = self._floor_map.things.get(name)
        return self._floor_map.locate(thing.place if thing else self._floor_map.room(name).anchor)


def _in_driving_order(rooms: Rooms, floor: Floor, anchors: list[Point], dock_point: Point) -> Rooms:
    places = np.array([floor.start, *anchors, dock_point])
    distances = Distances(floor)
    numbers = rooms.labels[rooms.frame.index(distances.points)]
    inside = zip(places, (-1, *(room.number for room in rooms.all), -1), strict=True)
    areas = [np.vstack([place, distances.points[numbers == number]]) for place, number in inside]
    # Cleaning a room takes the robot across it at no cost, so the way from door to door counts most.
    cost_m = 0.8 * distances.between_areas_m(areas) + 0.2 * distances.between_m(places, places)
    tour = shortest_tour(np.minimum(cost_m, 1e3).repeat(2, axis=0).repeat(2, axis=1))
    return replace(rooms, all=tuple(rooms.all[entry // 2 - 1] for entry in tour[1:-1]))
