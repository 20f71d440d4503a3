"""What the owner draws on the live map: zones, keep-outs, points, and splits and merges of rooms."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field
from typing_extensions import NotRequired, TypedDict

from robot_agent.belief.floormap import DOCK_CLEAR_M, MARKED_ZONE, FloorMap
from robot_agent.belief.rooms import Rooms
from robot_agent.errors import InputError
from robot_agent.geometry import Point
from robot_agent.gridmap import MAX_SIDE_M
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.motion.barriers import cut_off_by
from robot_agent.names import resolve
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Metres, about, operation
from robot_agent.operations.goals import Passes
from robot_agent.operations.lessons import Started
from robot_agent.primitives import Power
from robot_agent.reports import Answer
from robot_agent.runtime.goal import Order
from robot_agent.runtime.service import Service
from robot_agent.situation import Name

_GO_TO_POINT = '''def go_to_point(x: float, y: float, heading_deg: float | None) -> None:
    """Drive to a point of the map, and face that way."""
    if go((x, y)) and heading_deg is not None:
        turn((heading_deg - pose().heading_deg + 180) % 360 - 180)
'''
_CLEAN_ZONE = '''def clean_zone(zone: Target, passes: int, power: Power) -> None:
    """Vacuum a zone that is drawn on the map."""
    for _ in range(passes):
        spot(zone, power)
'''
MIN_SIDE_M = 0.1
MIN_ROOM_M2 = 0.5


Corner = tuple[Metres, Metres]


class Drawn(TypedDict):
    """The name by which the keep-out can be lifted, and what it cuts off from the dock, if anything."""

    name: str
    warning: NotRequired[str]


@operation(route="POST /go")
def go_to_point(context: Context, at: Corner) -> Started:
    """Drive to a point of the map."""
    _check_on_map(context.service.read_map().floor_map, [at])
    return {"job": go_to_pose(context, at)}


def go_to_pose(context: Context, at: Point, heading_deg: float | None = None, instead: bool = False) -> int:
    """On the map as it is, with no exploring first. Returns the job's number."""
    if not abs(at[0]) + abs(at[1]) < 1e7:
        raise InputError("That is off the map.")
    program = Program((parse_skill(_GO_TO_POINT),), {"x": at[0], "y": at[1], "heading_deg": heading_deg})
    return context.service.submit(Order("go to the marked point", program=program, explores=False), instead)


@operation(route="POST /clean-zone")
def clean_zone(context: Context, start: Corner, end: Corner, passes: Passes = 1, power: Power = "normal") -> Started:
    """Clean the rectangle with these opposite corners."""
    service, corners = context.service, _rectangle(start, end)
    service.check_idle()

    def mark(floor_map: FloorMap) -> None:
        _check_on_map(floor_map, corners)
        floor_map.mark(MARKED_ZONE, corners)

    service.edit_map(mark)
    program = Program((parse_skill(_CLEAN_ZONE),), {"zone": MARKED_ZONE, "passes": passes, "power": power})
    return {"job": service.submit(Order("clean the marked zone", program=program))}


@operation(route="POST /keep-outs")
def add_keep_out(
    context: Context,
    start: Corner,
    end: Corner,
    replaces: Annotated[Name | None, about("A keep-out to move here.")] = None,
) -> Drawn:
    """Keep out of the rectangle with these opposite corners. It holds at once, also in the middle of a job."""
    return add_outline(context, _rectangle(start, end), replaces)


@operation(route="POST /keep-outs/outline")
def add_outline(
    context: Context,
    corners: Annotated[list[Corner], Field(min_length=3, max_length=1000)],
    replaces: Name | None = None,
) -> Drawn:
    """Keep out of a polygon."""
    if np.ptp(corners, axis=0).max() > MAX_SIDE_M:
        raise InputError(f"A keep-out may be {MAX_SIDE_M:g} m across.")
    survey = context.service.request(lambda robot: robot.agent.pilot.survey())

    def draw(floor_map: FloorMap) -> tuple[str, FloorMap]:
        if cv2.pointPolygonTest(np.array(corners, np.float32), floor_map.dock.xy, True) > -DOCK_CLEAR_M / 2:
            raise InputError("That would shut the robot out of its dock. Leave half a metre clear round it.")
        _check_on_map(floor_map, corners)
        if replaces in floor_map.areas.keys() & floor_map.avoided:
            floor_map.mark(replaces, corners)
            return replaces, floor_map.snapshot()
        return floor_map.add_keep_out(corners), floor_map.snapshot()

    name, floor_map = context.service.edit_map(draw)
    places = cut_off_by(name, survey.floor("avoided"), floor_map)
    warning = f"{name.capitalize()} cuts {' and '.join(places)} off from the dock."
    return {"name": name, "warning": warning} if places else {"name": name}


@operation(route="POST /rooms/split")
def split_room(context: Context, start: Corner, end: Corner) -> Answer:
    """Split a room along a line."""

    def cut(floor_map: FloorMap) -> Rooms:
        number = floor_map.rooms.number_at(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
        _check_unguarded(floor_map, number)
        rooms = floor_map.rooms
        if any(room.merged for room in rooms.all if room.number == number):
            # The splitter would part it as before, so the present borders are kept from now on.
            rooms = replace(rooms, all=tuple(replace(room, merged=()) for room in rooms.all), cuts=(), given=True)
        return replace(rooms, cuts=(*rooms.cuts, (floor_map.pin(start), floor_map.pin(end))))

    return _redraw(
        context.service, cut, +1, "That line doesn't part a room in two. Draw it across one, from wall to wall."
    )


@operation(route="POST /rooms/merge")
def merge_rooms(context: Context, name: Name, other: Name) -> Answer:
    """Merge two rooms. The first keeps its name."""

    def join(floor_map: FloorMap) -> Rooms:
        names = [room.name for room in floor_map.rooms.all]
        found = [resolve(name, names), resolve(other, names)]
        if None in found or found[0] == found[1]:
            raise InputError(f"Name two different rooms. The rooms are: {', '.join(names)}.")
        kept, gone = (floor_map.rooms.named(name or "") for name in found)
        _check_unguarded(floor_map, kept.number, gone.number)
        whole = replace(kept, merged=(*kept.merged, gone.anchor, *gone.merged))
        return replace(
            floor_map.rooms, all=tuple(whole if r is kept else r for r in floor_map.rooms.all if r is not gone)
        )

    return _redraw(context.service, join, -1, "Those rooms can't be merged.")


def _check_unguarded(floor_map: FloorMap, *numbers: int) -> None:
    if floor_map.guarded & set(numbers):
        raise InputError("That would change a room that is kept out or has a house rule. Lift that first.")


def _redraw(service: Service, change: Callable[[FloorMap], Rooms], more_rooms: int, refusal: str) -> Answer:
    service.check_idle()
    floor_map, survey = service.request(
        lambda robot: (robot.agent.belief.floor_map.snapshot(), robot.agent.pilot.survey())
    )
    if not floor_map.explored:
        raise InputError('There are no rooms yet. Give the goal "map the house" first.')
    floor = survey.floor()
    before = len(floor_map.rooms.redrawn(floor.grid, floor.reachable, survey.graph, floor_map.guarded).all)
    rooms = change(floor_map).redrawn(floor.grid, floor.reachable, survey.graph, floor_map.guarded)
    if len(rooms.all) != before + more_rooms or 0 < min(room.area_m2 for room in rooms.all) < MIN_ROOM_M2:
        raise InputError(refusal)

    def adopt(floor_map: FloorMap) -> None:
        service.check_idle()
        floor_map.rooms = rooms

    service.edit_map(adopt)
    return {"status": "done"}


def _check_on_map(floor_map: FloorMap, corners: list[Point]) -> None:
    frame = floor_map.occupancy.frame
    if not ((at := frame.coordinates(np.mean(corners, axis=0))) >= 0).all() or (at >= frame.shape[::-1]).any():
        raise InputError("That is off the map.")


def _rectangle(corner: Point, opposite: Point) -> list[Point]:
    if not all(MIN_SIDE_M <= abs(a - b) <= MAX_SIDE_M for a, b in zip(corner, opposite, strict=True)):
        raise InputError(f"Draw it {MIN_SIDE_M:g} to {MAX_SIDE_M:g} m each way.")
    return [corner, (opposite[0], corner[1]), opposite, (corner[0], opposite[1])]
