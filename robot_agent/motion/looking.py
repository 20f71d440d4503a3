"""Looks round with the camera, here or in every room."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from robot_agent.belief.camera import Detected
from robot_agent.belief.catalogue import NAMING_FAILED, Update
from robot_agent.belief.tracks import Track
from robot_agent.belief.views import UNKNOWN, View, close_view, crop_at, scene_view
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Point, wrap
from robot_agent.motion.charging import get_ready
from robot_agent.motion.dock import undock
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import Path, face, follow
from robot_agent.motion.pilot import Behaviour, Pilot, Result
from robot_agent.motion.route import route_to_nearest
from robot_agent.perception.labels import LIVING
from robot_agent.perception.vision import frame_of
from robot_agent.perception.words import vocabulary
from robot_agent.safety.records import Wish

OVERLAP = 0.6  # of the lens's width, from one heading to the next
FRAME_S, DETECTION_S = 1.5, 10.0  # to wait for a frame, and for the detector on a slow board
SETTLE_S = 0.3
SAME_THING_M = 0.5
SEEN_FROM_M = 2.2  # how far off the detector can be relied on
OPEN_M = 0.15  # beyond the rim, at a place to look from
MAX_PLACES = 200
NAMING_TRIES = 4
CLEAR_SHARE = 0.7  # for one view alone
log = logging.getLogger(__name__)


def fresh_frame(pilot: Pilot) -> Behaviour[Array | bytes | None]:
    """One taken while the robot stands still. A simulated camera sends none while nothing changes."""
    if not (camera := pilot.belief.camera):
        return None
    yield from pilot.pause(SETTLE_S)
    asked_s = pilot.percept.time_s
    while not (camera.newest and camera.newest[1] >= asked_s) and pilot.percept.time_s < asked_s + FRAME_S:
        yield Wish()
    silent = camera.newest and camera.newest[1] < asked_s and not camera.by_distance
    return camera.newest[0] if camera.newest and not silent else None


def detect(pilot: Pilot) -> Behaviour[None]:
    """Stand still until the detector has been through a frame from here."""
    if not (camera := pilot.belief.camera):
        return
    camera.want_detection(asked_s := pilot.percept.time_s)
    while camera.detected_s < asked_s:
        framed = camera.newest is not None and camera.newest[1] >= asked_s and not camera.fault
        if pilot.percept.time_s > asked_s + (DETECTION_S if framed else FRAME_S):
            return
        yield Wish()
    yield Wish()  # the tracks take it on the next tick


def beside_the_tick(pilot: Pilot, work: Callable[[], Update]) -> Behaviour[Update | None]:
    """Runs a piece of the catalogue's work, and hands it the result. None if the models for that are missing."""
    catalogue = pilot.belief.catalogue
    try:
        update = None if catalogue.fault else (yield from pilot.wait_for(work))
    except InputError as error:
        log.warning("%s", error)
        update, catalogue.fault = None, NAMING_FAILED
    if update:
        catalogue.take(update)
    return update


def take_view(pilot: Pilot, close_to: Point | None = None) -> Behaviour[View | None]:
    """Stand still, and name what is ahead, or what lies at that point of the floor."""
    belief, mount = pilot.belief, pilot.profile.camera
    if (image := (yield from fresh_frame(pilot))) is None or not (mount and belief.camera) or belief.camera.fault:
        return None
    pose, points, now_s = belief.slam.pose, belief.slam.pose.inward(belief.scan_points), belief.now_s

    def make_view() -> View:
        if close_to:
            return close_view(crop_at(frame_of(image), mount, pose, close_to), close_to, pose, now_s)
        return scene_view(frame_of(image), mount, pose, points, now_s)

    update = yield from beside_the_tick(pilot, belief.catalogue.adding(make_view))
    return update.views[0] if update else None


def look_round(
    pilot: Pilot, enough: Callable[[], object] = lambda: False, living: bool = True, things: bool = True
) -> Behaviour[list[Detected]]:
    """One turn to the left, with a halt for each frame. It looks for people and pets, for things, or for both."""
    belief, since_s = pilot.belief, pilot.percept.time_s
    assert pilot.profile.camera
    yield from undock(pilot)
    start, began_s, count = (
        belief.pose.yaw,
        belief.now_s,
        math.ceil(math.tau / (OVERLAP * pilot.profile.camera.fov_rad)),
    )
    for step in range(1, count + 1):
        if enough():
            break
        yield from face(pilot, wrap(start + step * math.tau / count))
        if living:
            yield from detect(pilot)
        if living and belief.camera and any(belief.camera.faces(belief.pose, track.xy) for track in unnamed(pilot)):
            yield from detect(pilot)
        if things and (view := (yield from take_view(pilot))):
            belief.sights.recent += [(belief.now_s, found) for found in _clearly_in(view)]
    seen = [
        Detected(track.label, track.xy, track.score)
        for track in belief.tracks.all
        if track.label and (track.named_s >= since_s or (track.present and track.sure))
    ]
    for thing in belief.floor_map.things.values():
        if (
            thing.is_low
            and thing.label != UNKNOWN
            and belief.pose.distance_m(at := belief.floor_map.locate(thing.place)) < 1
        ):
            seen.append(Detected(thing.label, at, thing.chance))
    for found in sorted((found for at_s, found in belief.sights.recent if at_s >= began_s), key=lambda f: -f.score):
        if not any(old.label == found.label and math.dist(old.point, found.point) < SAME_THING_M for old in seen):
            seen.append(found)
    return seen


def _clearly_in(view: View) -> Iterator[Detected]:
    for label, shares in zip(vocabulary().labels, view.shares.known.T, strict=False):
        if label not in LIVING and shares.max(initial=0) >= CLEAR_SHARE:
            yield Detected(label, tuple(view.points[shares.argmax()].tolist()), float(shares.max()))


def unnamed(pilot: Pilot) -> list[Track]:
    """What moves nearby, and the camera has yet to be sure of. The nearest comes first."""
    pose, now_s = pilot.belief.pose, pilot.percept.time_s
    tracks = [track for track in pilot.belief.tracks.present if not track.sure and track.wants_naming(pose, now_s)]
    return sorted(tracks, key=lambda track: pose.distance_m(track.xy))


def name_movers(pilot: Pilot, enough: Callable[[], object] = lambda: False) -> Behaviour[None]:
    """Turn to whatever moves nearby, for the camera to name it."""
    for _ in range(3 * NAMING_TRIES):
        if enough() or not (tracks := unnamed(pilot)):
            return
        yield from undock(pilot)
        (x, y), pose = tracks[0].expected(math.inf), pilot.belief.pose
        tracks[0].tries += 2
        yield from face(pilot, math.atan2(y - pose.y, x - pose.x))
        yield from detect(pilot)


def search(pilot: Pilot, activity: str, wanted: Callable[[Detected], bool]) -> Behaviour[Detected | None]:
    """For a person or a pet."""
    since_s = pilot.percept.time_s

    def tracked() -> Detected | None:
        tracks = (t for t in pilot.belief.tracks.present if t.label and t.named_s >= since_s)
        return next(filter(wanted, (Detected(str(t.label), t.xy, t.score) for t in tracks)), None)

    def look_here() -> Behaviour[Detected | None]:
        seen = yield from look_round(pilot, tracked, things=False)
        yield from name_movers(pilot, tracked)
        return tracked() or next(filter(wanted, seen), None)

    return tour(pilot, activity, look_here, tracked)


def tour(
    pilot: Pilot,
    activity: str,
    look_here: Callable[[], Behaviour[Result | None]],
    enough: Callable[[], object] = bool,
    known: Sequence[Point] = (),
) -> Behaviour[Result | None]:
    """Look here, and then from the nearest open floor that has not been in view, until there is none."""
    places = list(known)  # looked round from

    def way_on(floor: Floor) -> Array | None:
        unseen = floor.roomy & (floor.clear_m >= floor.profile.radius_m + OPEN_M)
        for place in places:
            unseen &= ~(floor.disc(place, SEEN_FROM_M) & (floor.labels == floor.labels[floor.frame.cell(place)]))
        if (way := route_to_nearest(floor, unseen)) is None:
            return None
        # A doorway or a corner shows little, so go on to the most open floor nearby.
        room = floor.labels == floor.labels[floor.frame.cell(way[-1])]
        open_m = np.where(unseen & room & floor.disc(tuple(way[-1]), SEEN_FROM_M / 2), floor.clear_m, 0)
        return route_to_nearest(floor, open_m == open_m.max()) if open_m.any() else way

    for _ in range(MAX_PLACES):
        yield from get_ready(pilot, activity)
        places.append(pilot.belief.pose.xy)
        if found := (yield from look_here()):
            return found
        if (way := (yield from pilot.plan(way_on))) is None:
            break
        if (yield from follow(pilot, Path.through(way), lambda: bool(enough()) or pilot.battery_low())) == "blocked":
            places.append((float(way[-1, 0]), float(way[-1, 1])))
    return None
