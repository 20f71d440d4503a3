"""Sets up a rehearsal in the owner's own home, with what has been learned of it."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from robot_agent.belief.routes import Routes
from robot_agent.files import read_mapping, validate
from robot_agent.learning.models import recall
from robot_agent.library import crashes
from robot_agent.library.library import Library
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.rehearsal.whatifs import stand_in
from robot_agent.situation import Situation
from robot_agent.store import maps, shown

if TYPE_CHECKING:
    from robot_agent.belief.floormap import FloorMap


def stored_rehearsal(library: Library, situation: Path | None = None) -> Rehearsal:
    """In the situation file, or else on the floor used last, or else in a stand-in home."""
    map_id = None if situation else maps.used_last(library.database)
    if map_id is None:
        today = validate(Situation, read_mapping(situation), situation) if situation else stand_in()
        return Rehearsal(today, library.sandbox, recall(library, None), not situation, crashes.load(library.database))
    from robot_agent.belief import saved  # loads the compiled SLAM, which a situation file doesn't need

    floor_map = saved.load(library.database, map_id)
    today = floor_map.situation(datetime.now(), 100)
    today.shown = [name for name, is_dirt in shown.kinds(library.database).items() if not is_dirt]
    return rehearsal_on(library, floor_map, today)


def rehearsal_on(library: Library, floor_map: "FloorMap", today: Situation) -> Rehearsal:
    experience, crashed = recall(library, floor_map.map_id), crashes.load(library.database)
    if not floor_map.explored:
        rooms = stand_in(list(today.rooms) or [f"room {number}" for number in range(1, 5)]).rooms
        return Rehearsal(
            today.model_copy(update={"rooms": rooms, "here": None}), library.sandbox, experience, False, crashed
        )
    places = {room.name: floor_map.locate(room.anchor) for room in floor_map.rooms.all}
    places |= {name: floor_map.locate(thing.place) for name, thing in floor_map.things.items()}
    routes = Routes(floor_map.occupancy.grid(), floor_map.rooms, places, floor_map.dock, experience.profile.radius_m)
    return Rehearsal(today, library.sandbox, replace(experience, routes=routes), False, crashed)
