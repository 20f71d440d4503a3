"""The edges that the cliff sensors have found. A dark rug sets them off too, and only the owner can tell."""

from typing import Annotated, Any, Literal

import numpy as np

from robot_agent.belief.camera import groups
from robot_agent.belief.floormap import FloorMap
from robot_agent.errors import InputError
from robot_agent.geometry import Array
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Number, about, operation
from robot_agent.reports import Answer, done

SAME_EDGE_M = 0.35
Which = Annotated[Number | Literal["all"], about("its number in `drops`, or all")]


class Drops(Answer):
    """Each with its number, place, length and room, and whether the owner has confirmed it."""

    drops: list[dict[str, Any]]


@operation("drops", "drops list", route="GET /drops", on_robot=True)
def list_drops(context: Context) -> Drops:
    """List the edges that the robot keeps away from."""
    floor_map, rows = context.stored_map(), []
    points = _points(floor_map)
    for number, members in enumerate(groups(points, SAME_EDGE_M), 1):
        x, y = points[members].mean(axis=0).round(1).tolist()
        length_m = round(float(np.hypot(*np.ptp(points[members], axis=0))), 1)
        confirmed = bool(_among(floor_map.hazards.cliffs[members], floor_map.hazards.confirmed).any())
        room = floor_map.room_at((x, y)) or ""
        rows.append({"number": number, "x": x, "y": y, "length_m": length_m, "room": room, "confirmed": confirmed})
    how = "`drops clear NUMBER` forgets one, and `drops confirm NUMBER` says that it is real."
    return {"status": "done", "drops": rows, "message": how if rows else "The robot knows of no drop."}


@operation("drops clear", route="POST /drops/clear", on_robot=True)
def clear_drop(context: Context, drop: Which) -> Answer:
    """Forget an edge, such as that of a dark rug which is gone."""

    def clear(floor_map: FloorMap) -> None:
        hazards = floor_map.hazards
        hazards.cliffs = np.delete(hazards.cliffs, _members(floor_map, drop), axis=0)
        hazards.confirmed = hazards.confirmed[_among(hazards.confirmed, hazards.cliffs)]
        floor_map.explored = False  # there may be rooms beyond it

    context.edit_map(clear)
    return done("It is forgotten. If it is a real drop, the cliff sensors will stop the robot there and mark it again.")


@operation("drops confirm", route="POST /drops/confirm", on_robot=True)
def confirm_drop(context: Context, drop: Which) -> Answer:
    """Say that an edge is real, so that the floor beyond it isn't reported as missed."""

    def confirm(floor_map: FloorMap) -> None:
        hazards = floor_map.hazards
        hazards.confirmed = np.unique(np.vstack([hazards.confirmed, hazards.cliffs[_members(floor_map, drop)]]), axis=0)

    context.edit_map(confirm)
    return done("A clean now counts as done without the floor beyond it.")


def _points(floor_map: FloorMap) -> Array:
    return floor_map.graph.locate_all(floor_map.hazards.cliffs)[:, :2]


def _members(floor_map: FloorMap, drop: int | str) -> Array:
    edges = groups(points := _points(floor_map), SAME_EDGE_M)
    if isinstance(drop, str):
        return np.arange(len(points))
    if drop > len(edges):
        raise InputError(f"There is no drop {drop}. `robot-agent drops` lists the {len(edges)} that there are.")
    return edges[drop - 1]


def _among(marks: Array, others: Array) -> Array:
    return (marks[:, None] == others).all(axis=2).any(axis=1)
