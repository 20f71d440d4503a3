"""What the owner draws on the live map: zones, keep-outs, points, and splits and merges of rooms."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from robot_agent.belief.known import Known
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.things import Thing
from robot_agent.commands.service import Service
from robot_agent.errors import InputError
from robot_agent.geometry import Point, Pose
from robot_agent.library.library import built_in
from robot_agent.library.sandbox import Program
from robot_agent.motion.actions import DOCK_CLEAR_M
from robot_agent.names import resolve

MARKED_POINT, MARKED_ZONE = "marked point", "marked zone"
MIN_SIDE_M = 0.1
MAX_AREAS = 100
MIN_ROOM_M2 = 0.5


def go_to_point(service: Service, point: Point) -> int:
    service.check_idle()
    _edit(service, lambda known: _mark(known, MARKED_POINT, [point]))
    return service.submit("go to the marked point", program=Program((built_in()["go_to"],), {"target": MARKED_POINT}))


def clean_zone(service: Service, corner: Point, opposite: Point) -> int:
    service.check_idle()
    _edit(service, lambda known: _mark(known, MARKED_ZONE, _rectangle(corner, opposite)))
    program = Program((built_in()["clean_spot"],), {"target": MARKED_ZONE})
    return service.submit("clean the marked zone", program=program)


def add_keep_out(service: Service, corner: Point, opposite: Point) -> str:
    """It holds from the next tick, also in the middle of a job."""
    corners, names = _rectangle(corner, opposite), []

    def draw(known: Known) -> None:
        if cv2.pointPolygonTest(np.array(corners, np.float32), known.dock.xy, True) > -DOCK_CLEAR_M / 2:
            raise InputError("That would shut the robot out of its dock. Leave half a metre clear round it.")
        if len(known.areas) >= MAX_AREAS:
            raise InputError(f"There can be {MAX_AREAS} keep-outs. Remove one first.")
        names.append(next(name for k in itertools.count(1) if (name := f"keep-out {k}") not in known.things))
        _mark(known, names[0], corners)
        known.avoided.add(names[0])

    _edit(service, draw)
    return names[0]


def lift_keep_out(service: Service, name: str) -> None:
    def lift(known: Known) -> None:
        entry = next((room.key for room in known.rooms.all if room.name == name), name)
        if entry not in known.avoided:
            raise InputError(f"The robot doesn't keep away from {name[:60]!r}.")
        known.allow(entry)

    _edit(service, lift)


def split_room(service: Service, start: Point, end: Point) -> None:
    def cut(known: Known) -> Rooms:
        number = known.rooms.number_at(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
        _check_unguarded(known, number)
        line = Pose(*start, float(np.arctan2(end[1] - start[1], end[0] - start[0])))
        rooms = []
        for room in known.rooms.all:
            sides = [line.to(Pose(*known.locate(place))).y > 0 for place in (room.anchor, *room.merged)]
            # A part that was merged in and lies across the line is a room of its own again.
            kept = [
                p for p, side in zip(room.merged, sides[1:], strict=True) if side == sides[0] or room.number != number
            ]
            rooms.append(replace(room, merged=tuple(kept)))
        freed = tuple(rooms) != known.rooms.all
        cuts = known.rooms.cuts if freed else (*known.rooms.cuts, (known.pin(start), known.pin(end)))
        return replace(known.rooms, all=tuple(rooms), cuts=cuts)

    _redraw(service, cut, +1, "That line doesn't part a room in two. Draw it across one, from wall to wall.")


def merge_rooms(service: Service, first: str, second: str) -> None:
    """The first keeps its name."""

    def join(known: Known) -> Rooms:
        names = [room.name for room in known.rooms.all]
        found = [resolve(name, names) for name in (first, second)]
        if None in found or found[0] == found[1]:
            raise InputError(f"Name two different rooms. The rooms are: {', '.join(names)}.")
        kept, gone = (known.rooms.named(name or "") for name in found)
        _check_unguarded(known, kept.number, gone.number)
        whole = replace(kept, merged=(*kept.merged, gone.anchor, *gone.merged))
        return replace(known.rooms, all=tuple(whole if r is kept else r for r in known.rooms.all if r is not gone))

    _redraw(service, join, -1, "Those rooms can't be merged.")


def _check_unguarded(known: Known, *numbers: int) -> None:
    if known.guarded & set(numbers):
        raise InputError("That would change a room that is kept out or has a house rule. Lift that first.")


def _redraw(service: Service, change: Callable[[Known], Rooms], more_rooms: int, refusal: str) -> None:
    service.check_idle()
    known, survey = service.between_ticks(
        lambda: (service.robot.agent.belief.known, service.robot.agent.pilot.survey())
    )
    if not known.explored:
        raise InputError('There are no rooms yet. Give the goal "map the house" first.')
    floor = survey.floor()
    before = len(known.rooms.redrawn(floor.grid, floor.reachable, survey.graph, known.guarded).all)
    rooms = change(known).redrawn(floor.grid, floor.reachable, survey.graph, known.guarded)
    if len(rooms.all) != before + more_rooms or 0 < min(room.area_m2 for room in rooms.all) < MIN_ROOM_M2:
        raise InputError(refusal)

    def adopt(known: Known) -> None:
        service.check_idle()
        known.rooms = rooms

    _edit(service, adopt)


def _edit(service: Service, edit: Callable[[Known], None]) -> None:
    def errand() -> None:
        if not service.robot.agent.belief.known.graph.keyframes:
            raise InputError("There is no map yet.")
        service.robot.maps.change(edit)

    service.between_ticks(errand)


def _mark(known: Known, name: str, corners: list[Point]) -> None:
    x, y = np.mean(corners, axis=0).tolist()
    frame = known.occupancy.frame
    if not ((at := frame.coordinates(np.array([x, y]))) >= 0).all() or (at >= frame.shape[::-1]).any():
        raise InputError("That is off the map.")
    known.things[name] = Thing(name, known.pin((x, y)), time.time())
    known.areas |= {name: tuple(map(known.pin, corners))} if len(corners) > 1 else {}


def _rectangle(corner: Point, opposite: Point) -> list[Point]:
    if min(abs(corner[0] - opposite[0]), abs(corner[1] - opposite[1])) < MIN_SIDE_M:
        raise InputError(f"Draw it at least {MIN_SIDE_M:g} m each way.")
    return [corner, (opposite[0], corner[1]), opposite, (corner[0], opposite[1])]
