"""What the camera has seen, and the owner's word on it."""

import math
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from robot_agent.belief import saved
from robot_agent.belief.catalogue import Catalogue, dismiss
from robot_agent.belief.floormap import DOCK_CLEAR_M, FloorMap
from robot_agent.belief.things import BELIEVED_CHANCE, Thing
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.names import check_name, check_unused, resolve
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.perception.words import label_for
from robot_agent.reports import Answer, done
from robot_agent.situation import Name
from robot_agent.store import photos, views

MAX_PLACES = 5
CORNERS = 16


class Recalled(Answer):
    """The likeliest places first."""

    things: list[dict[str, Any]]


@operation("things where", route="GET /things/where")
def where_seen(context: Context, words: Name) -> Recalled:
    """Look any words up in what the camera has seen. The robot doesn't move."""
    floor_map, label = context.stored_map(), label_for(check_name(words))
    saved.load_views(context.database, floor_map)
    catalogue = Catalogue(floor_map)
    places = catalogue.allowed(label, catalogue.looking_up(label)().places[label])[:MAX_PLACES]
    rows = [
        {"name": label, "room": floor_map.nearest_room(place.point) or ""}
        | sighting_facts(place.point, place.chance, place.seen_s)
        for place in places
    ]
    if not places or places[0].chance < BELIEVED_CHANCE:
        hint = "These are the likeliest places." if places else f"It has {len(floor_map.views)} views to go by."
        return {"status": "done", "things": rows, "message": f"The robot hasn't clearly seen the {label}. {hint}"}
    return {"status": "done", "things": rows, "message": f"The robot saw the {label} in the {rows[0]['room']}."}


@operation("things photo")
def save_photo(context: Context, words: Name, out: Annotated[Path, Shown("PICTURE.jpg")]) -> Answer:
    """Save the photo that best shows a thing."""
    floor_map, label = context.stored_map(), label_for(check_name(words))
    saved.load_views(context.database, floor_map)
    thing, catalogue = floor_map.things.get(resolve(words, floor_map.things) or ""), Catalogue(floor_map)
    view = thing and floor_map.views.get(thing.view)
    if not (view := view or next((place.view for place in catalogue.looking_up(label)().places[label]), None)):
        raise InputError(f"The robot has no photo of the {label}.")
    (make_folder(out.parent) / out.name).write_bytes(view.photo)
    return done(f"Saved {out}.")


@operation("things name", route="POST /things/rename", on_robot=True)
def name_thing(context: Context, thing: Name, name: Name) -> Answer:
    """Name a thing, or correct its name. The camera then leaves it alone."""
    new = check_name(name)

    def rename(floor_map: FloorMap) -> str:
        old = _named(floor_map, thing)
        names = (*floor_map.things, *(room.name for room in floor_map.rooms.all))
        check_unused(new, [other for other in names if other != old.name])
        _make_owners(floor_map, old, new)
        return old.name

    return done(f"{context.edit_map(rename)} is now {new}.")


@operation("things enlarge", route="POST /things/enlarge", on_robot=True)
def enlarge_thing(context: Context, thing: Name, radius_m: Annotated[float, Field(ge=0.1, le=3)]) -> Answer:
    """Keep the robot that far from a thing, until `things allow`."""

    def enlarge(floor_map: FloorMap) -> str:
        old = _named(floor_map, thing)
        x, y = floor_map.locate(old.place)
        if floor_map.dock.distance_m((x, y)) < radius_m + DOCK_CLEAR_M:
            raise InputError(f"That would come within {DOCK_CLEAR_M} m of the dock. Give a smaller radius.")
        _make_owners(floor_map, old, old.name)
        bearings = (math.tau * k / CORNERS for k in range(CORNERS))
        corners = (floor_map.pin((x + radius_m * math.cos(b), y + radius_m * math.sin(b))) for b in bearings)
        floor_map.areas[old.name] = tuple(corners)
        floor_map.avoided.add(old.name)
        return old.name

    return done(f"The robot keeps {radius_m:g} m from the {context.edit_map(enlarge)}.")


@operation("photos", route="POST /photos", on_robot=True)
def kept_photos(
    context: Context,
    action: Annotated[Literal["show", "off", "on", "erase"], about("off also erases"), Shown("off|on|erase")] = "show",
) -> Answer:
    """Say which photos are kept, stop keeping the camera's views, or erase them."""
    state = context.database.folder
    if action in ("on", "off"):
        views.set_kept(context.database, action == "on")
    if action in ("off", "erase"):
        if context.served:
            context.served.request(lambda robot: setattr(robot.agent.belief.floor_map, "views", {}))
        for path in (*views.files(state), *photos.files(state)):
            path.unlink(missing_ok=True)
    keeping = f"kept for {views.KEPT_DAYS} days" if views.are_kept(context.database) else "off"
    return done(
        f"Views from the camera: {len(views.files(state))} ({keeping}). "
        f"Photos that skills have sent: {len(photos.files(state))}. Those that you showed go with `things remove`."
    )


def sighting_facts(point: tuple[float, float], chance: float, seen_s: float) -> dict[str, Any]:
    seen = datetime.fromtimestamp(seen_s).isoformat(" ", "minutes")
    return {"x": round(point[0], 2), "y": round(point[1], 2), "chance": round(chance, 2), "seen": seen}


def _named(floor_map: FloorMap, name: str) -> Thing:
    if not (found := resolve(name, floor_map.things)):
        raise InputError(f"There is no thing called {name!r}. `robot-agent things` lists them.")
    return floor_map.things[found]


def _make_owners(floor_map: FloorMap, old: Thing, name: str) -> None:
    if not old.is_low:  # a low one's marks must go on keeping the robot off it
        dismiss(floor_map, old)
    del floor_map.things[old.name]
    floor_map.things[name] = replace(old, name=name, seen_s=time.time(), chance=1.0, kind="placed", label="")
    if old.name in floor_map.areas:
        floor_map.areas[name] = floor_map.areas.pop(old.name)
    if {old.name, old.label} & floor_map.avoided:
        floor_map.avoided = floor_map.avoided - ({old.name} - {old.label}) | {name}
