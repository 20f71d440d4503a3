"""Finds a thing by any word for it: where it was seen, then where it may have been, and then everywhere."""

import math

import numpy as np

from robot_agent.belief.catalogue import Update
from robot_agent.belief.things import BELIEVED_CHANCE
from robot_agent.belief.views import CLOSE_SHARE, HINT_SHARE, SAME_CLOSE_M, SAME_PLACE_M, Candidate, share_ahead
from robot_agent.geometry import Array, Point
from robot_agent.motion.charging import get_ready
from robot_agent.motion.floor import Floor
from robot_agent.motion.follow import Path, face, follow
from robot_agent.motion.looking import beside_the_tick, look_round, take_view, tour
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.relook import look_closely
from robot_agent.motion.route import route_to_nearest
from robot_agent.motion.travel import travel
from robot_agent.names import says
from robot_agent.perception import images

WORTH_A_LOOK = 0.12  # a chance
MAX_CHECKS = 8
FOUND_AGREEMENT = 0.2  # the geometric mean of a place's chance and its share in the aimed views
SURE_CHANCE, LIKELY_CHANCE, RIVAL_SHARE = 0.75, 0.56, 0.7
RIVAL_M = 1.2
ALL_ROUND = 5  # views
SECOND_VIEW_M, SECOND_VIEW_SHARES = (1.2, 2.5), (0.8, 1.1)  # the least, and of the first view's distance
ANOTHER_PLACE_M, ANOTHER_SIDE_RAD = 0.5, math.radians(30)


def look_up(pilot: Pilot, label: str) -> Behaviour[list[Candidate]]:
    catalogue = pilot.belief.catalogue
    update = yield from beside_the_tick(pilot, catalogue.looking_up(label))
    return catalogue.allowed(label, update.places[label]) if update else []


def find_by_word(pilot: Pilot, label: str) -> Behaviour[Candidate | None]:
    """Only what it has seen again, on purpose, counts. A doubtful find may be a look-alike, and waits for a better."""
    checked, confirmed = list[Point](), list[Candidate]()

    def check_all() -> Behaviour[Candidate | None]:
        while len(checked) < MAX_CHECKS:
            least = max([WORTH_A_LOOK, *(RIVAL_SHARE * each.chance for each in confirmed)])
            places = [place for place in (yield from look_up(pilot, label)) if place.chance >= least]
            if not (new := [p for p in places if all(math.dist(p.point, at) > _reach_m(p) for at in checked)]):
                break
            checked.append(new[0].point)
            if found := (yield from _check(pilot, label, new[0])):
                confirmed.append(found)
                if found.view.close or found.chance >= SURE_CHANCE:
                    return found
        return None

    def look_here() -> Behaviour[Candidate | None]:
        yield from look_round(pilot, living=False)
        return (yield from check_all())

    found = yield from check_all()
    if not found and all(each.chance < LIKELY_CHANCE for each in confirmed):
        known = _surveyed(pilot) if confirmed else []
        found = yield from tour(pilot, f"looking for the {label}", look_here, known=known)
    if found := found or max(confirmed, key=lambda each: each.chance, default=None):
        others = yield from look_up(pilot, label)
        pilot.belief.catalogue.take(Update([], {label: [found, *others]}))  # so that this one has the plain name
    return found


def _surveyed(pilot: Pilot) -> list[Point]:
    """The places from which it has views all round."""
    poses = [view.pose for view in pilot.belief.floor_map.views.values() if not view.close]
    return [pose.xy for pose in poses if sum(pose.distance_m(other) < ANOTHER_PLACE_M for other in poses) >= ALL_ROUND]


def _check(pilot: Pilot, label: str, place: Candidate) -> Behaviour[Candidate | None]:
    yield from get_ready(pilot, f"looking for the {label}")
    return (yield from (_check_closely if place.view.close else _check_from_afar)(pilot, label, place))


def _check_closely(pilot: Pilot, label: str, place: Candidate) -> Behaviour[Candidate | None]:
    before = set(pilot.belief.floor_map.views.values())
    yield from look_closely(pilot, np.array([place.point]))
    yield from take_view(pilot, place.point)
    floor_map = pilot.belief.floor_map
    fresh = [view for view in floor_map.views.values() if view not in before]
    seen = any(_shows(view.points[view.shares.of([label])[0] >= CLOSE_SHARE], place) for view in fresh)
    if not seen:  # it has been tidied away
        old = {view for view in floor_map.views.values() if view.close and _shows(view.points, place)}
        floor_map.views = {key: view for key, view in floor_map.views.items() if view not in old}
    now = yield from _looked_up_again(pilot, label, place)
    return now if seen and now and now.chance >= BELIEVED_CHANCE else None


def _check_from_afar(pilot: Pilot, label: str, place: Candidate) -> Behaviour[Candidate | None]:
    """From where it was best seen, and from a second place."""
    if _rival_m(pilot, label, place) < SAME_PLACE_M:
        return None
    if not (yield from travel(pilot, place.view.pose.xy, ANOTHER_PLACE_M, pilot.battery_low)):
        return None
    if (first := (yield from _aim_at(pilot, label, place.point))) < HINT_SHARE and place.chance < SURE_CHANCE:
        return None
    yield from _go_elsewhere(pilot, place.point)
    second = yield from _aim_at(pilot, label, place.point)
    if not (now := (yield from _looked_up_again(pilot, label, place))):
        return None
    agreement = math.sqrt(now.chance * math.sqrt(first * second))
    agreement *= RIVAL_SHARE if _rival_m(pilot, label, now) < RIVAL_M else 1
    chance = float(np.interp(agreement, (0, FOUND_AGREEMENT, 1), (0, BELIEVED_CHANCE, 0.99)))
    if now.chance >= SURE_CHANCE:  # with the two new views among its evidence
        chance = max(chance, now.chance)
    return now._replace(chance=chance) if chance >= BELIEVED_CHANCE else None


def _rival_m(pilot: Pilot, label: str, place: Candidate) -> float:
    """To the nearest thing that is more surely something else, as a bed is that looks like a sofa."""
    floor_map = pilot.belief.floor_map
    others = (t for t in floor_map.things.values() if t.label and not t.is_low and not says(t.label, label))
    return min(
        (math.dist(floor_map.locate(t.place), place.point) for t in others if t.chance > place.chance), default=math.inf
    )


def _looked_up_again(pilot: Pilot, label: str, place: Candidate) -> Behaviour[Candidate | None]:
    others = yield from look_up(pilot, label)
    return next((other for other in others if math.dist(other.point, place.point) < _reach_m(place)), None)


def _aim_at(pilot: Pilot, label: str, point: Point) -> Behaviour[float]:
    """Keeps a view that way. Returns the word's share in what is straight ahead."""
    here, mount = pilot.belief.pose, pilot.profile.camera
    yield from face(pilot, math.atan2(point[1] - here.y, point[0] - here.x))
    if not (mount and (view := (yield from take_view(pilot)))):
        return 0.0
    return (yield from pilot.wait_for(lambda: share_ahead(images.decode(view.photo), mount, label)))


def _go_elsewhere(pilot: Pilot, point: Point) -> Behaviour[None]:
    """Round to another side, since a look-alike's outline seldom holds from two. A high thing needs the distance."""
    before = np.subtract(pilot.belief.pose.xy, point)

    def way_there(floor: Floor) -> Array | None:
        near_m, far_m = np.maximum(SECOND_VIEW_M, np.hypot(*before) * np.array(SECOND_VIEW_SHARES))
        ring = floor.roomy & floor.disc(point, far_m) & ~floor.disc(point, near_m)
        offsets = floor.frame.centres(ring) - point
        ring[ring] = offsets @ before < math.cos(ANOTHER_SIDE_RAD) * np.hypot(*offsets.T) * np.hypot(*before)
        return route_to_nearest(floor, ring)

    if (way := (yield from pilot.plan(way_there))) is not None:
        yield from follow(pilot, Path.through(way), pilot.battery_low)


def _shows(points: Array, place: Candidate) -> bool:
    return bool((np.hypot(*(points - place.point).T) < _reach_m(place)).any())


def _reach_m(place: Candidate) -> float:
    return SAME_CLOSE_M if place.view.close else SAME_PLACE_M
