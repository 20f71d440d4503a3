"""Looks round with the camera, here or in every room."""

import math
from collections.abc import Callable

import numpy as np

from robot_agent.belief.camera import Detected
from robot_agent.belief.tracks import Track
from robot_agent.geometry import Array, wrap
from robot_agent.motion.charging import get_ready
from robot_agent.motion.dock import undock
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import Path, face, follow
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.route import route_to_nearest
from robot_agent.safety.records import Wish

OVERLAP = 0.6  # of the lens's width, from one heading to the next
FRAME_S, DETECTION_S = 1.5, 10.0  # to wait for a frame, and for the detector on a slow board
SETTLE_S = 0.3
SAME_THING_M = 0.5
SEEN_FROM_M = 2.2  # how far off the detector can be relied on
OPEN_M = 0.15  # beyond the rim, at a place to look from
MAX_PLACES = 200
NAMING_TRIES = 4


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


def look_round(pilot: Pilot, enough: Callable[[], object] = lambda: False) -> Behaviour[list[Detected]]:
    """One turn to the left, with a halt for each frame."""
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
        yield from detect(pilot)
        if belief.camera and any(belief.camera.faces(belief.pose, track.xy) for track in unnamed(pilot)):
            yield from detect(pilot)
    seen = [
        Detected(track.label, track.xy, track.score)
        for track in belief.tracks.all
        if track.label and (track.named_s >= since_s or (track.present and track.sure))
    ]
    for found in sorted((found for at_s, found in belief.sights.recent if at_s >= began_s), key=lambda f: -f.score):
        if not any(old.label == found.label and math.dist(old.point, found.point) < SAME_THING_M for old in seen):
            seen.append(found)
    return seen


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
    """Look round here, and then from the nearest open floor that has not been in view, until there is none."""
    places: list[tuple[float, float]] = []

    def tracked() -> Detected | None:
        tracks = (t for t in pilot.belief.tracks.present if t.label and t.named_s >= since_s)
        return next(filter(wanted, (Detected(str(t.label), t.xy, t.score) for t in tracks)), None)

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

    since_s = pilot.percept.time_s
    for _ in range(MAX_PLACES):
        yield from get_ready(pilot, activity)
        seen = yield from look_round(pilot, tracked)
        yield from name_movers(pilot, tracked)
        if found := tracked() or next(filter(wanted, seen), None):
            return found
        places.append(pilot.belief.pose.xy)
        if (way := (yield from pilot.plan(way_on))) is None:
            break
        if (yield from follow(pilot, Path.through(way), lambda: bool(tracked()) or pilot.battery_low())) == "blocked":
            places.append((float(way[-1, 0]), float(way[-1, 1])))
    return None
