"""Names what the robot passes, when it has the time."""

import cmath
import logging
import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import numpy as np

from robot_agent.belief.camera import Detected, News, groups
from robot_agent.belief.catalogue import NAMING_FAILED, Update
from robot_agent.belief.factors import Evidence, Factor, Stored
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.sights import are_loose
from robot_agent.belief.tracks import GATE_M
from robot_agent.belief.views import SAME_CLOSE_M, View, close_view, crop_at, scene_view, view_key
from robot_agent.geometry import Array, Point, Pose

SCENE_EVERY_M, SCENE_EVERY_S = 4.0, 2.0  # in simulation, and on a live robot
SCENE_LAG_TICKS = 120  # for which a simulation goes on while another core names a scene
FRESH_S = 600.0
SURE_CHANCE = 0.85  # of a mark, for it to be named and to be stored
PERSON_SHARE = 0.7
OPEN_M = 0.9
CLOSE_VIEWS, CLOSE_M = 3, (0.2, 0.65)  # of one thing, from this far off the camera
ASIDE_SHARE = 0.4  # of the field of view
NEARER_SHARE = 0.75  # of the range, for a view to replace the one from the same side
log = logging.getLogger(__name__)


class ViewFactor(Factor):
    """Keeps the floor map's `views` and `marks`. Safety doesn't wait for it, or need it."""

    order = 61
    _naming: Future[Update] | None = None
    _scene: Future[View] | None = None
    _sure: Array = np.empty((0, 2))  # marks
    _scene_at = -math.inf  # by the clock that `_start_scene` uses

    def observe(self, evidence: Evidence) -> None:
        belief = self.belief
        if self._naming and self._naming.done():
            self._collect(self._naming)
        if self._scene and self._scene.done() and not self._naming:
            self._naming, self._scene = belief.background.submit(belief.catalogue.adding(self._scene.result)), None
        for news in (news for news in belief.news if news.frame is not None):
            self._keep_marks()
            if self._naming or belief.catalogue.fault:
                continue
            if make_view := self._close_view(news):
                self._naming = belief.background.submit(belief.catalogue.adding(make_view))
            elif not self._scene:
                self._start_scene(news)

    def _collect(self, done: Future[Update]) -> None:
        belief, self._naming = self.belief, None
        if error := done.exception():
            log.warning("The robot can't name what it sees: %s", error)
            belief.catalogue.fault = NAMING_FAILED
            return
        belief.catalogue.take(update := done.result())
        for view in (view for view in update.views if len(view.points)):
            # The detector misses someone who is only shoes and legs.
            shares = view.shares.of(["person"])[0]
            point = tuple(view.points[shares.argmax()].tolist())
            if shares.max() > PERSON_SHARE and self._near_walker(point):
                belief.news.append(News(found=[Detected("person", point, float(shares.max()), True, view.pose.xy)]))

    def _close_view(self, news: News) -> Callable[[], View] | None:
        belief, pose, now_s, mount = self.belief, news.pose, self.belief.now_s, self.belief.profile.camera
        assert belief.camera and mount and news.frame is not None
        taken = [view.points[0] for key, view in belief.floor_map.views.items() if view.close and not self._is_due(key)]
        for marks in (self._sure[members] for members in groups(self._sure, SAME_CLOSE_M / 2)):
            x, y = point = tuple(marks.mean(axis=0).tolist())
            ahead_m, aside_m, _ = pose.then(Pose(mount.x_m)).to(Pose(x, y))
            range_m, bearing_rad = cmath.polar(complex(ahead_m, aside_m))
            in_view = CLOSE_M[0] < range_m < CLOSE_M[1] and abs(bearing_rad) < ASIDE_SHARE * mount.fov_rad
            if self._is_due(key := view_key(pose, point)):
                wanted = sum(math.dist(point, other) < SAME_CLOSE_M for other in taken) < CLOSE_VIEWS
            else:
                wanted = pose.distance_m(point) < NEARER_SHARE * belief.floor_map.views[key].pose.distance_m(point)
            if in_view and wanted:
                crop = crop_at(news.frame, mount, pose, point, float(np.hypot(*np.ptp(marks, axis=0))))
                return partial(close_view, crop, point, pose, now_s)
        return None

    def _start_scene(self, news: News) -> None:
        belief, mount = self.belief, self.belief.profile.camera
        assert belief.camera and mount and news.frame is not None
        clock = belief.driven_m / SCENE_EVERY_M if belief.camera.by_distance else belief.now_s / SCENE_EVERY_S
        if abs(clock - self._scene_at) >= 1 and self._is_due(view_key(news.pose)) and _is_open(news.scan_points):
            make_view = partial(scene_view, news.frame, mount, news.pose, news.scan_points, belief.now_s)
            self._scene, self._scene_at = belief.background.submit(make_view, SCENE_LAG_TICKS), clock

    def _is_due(self, key: str) -> bool:
        old, now_s = self.belief.floor_map.views.get(key), self.belief.now_s
        return not (old and now_s - FRESH_S <= old.seen_s <= now_s)

    def _keep_marks(self) -> None:
        """What is no longer marked has been tidied away, and its views and names go too."""
        floor_map, camera = self.belief.floor_map, self.belief.camera
        assert camera
        loose = are_loose(floor_map, camera.marks)
        sure = loose & (camera.chances > SURE_CHANCE)
        for track in self.belief.tracks.present:
            sure &= np.hypot(*(camera.marks - track.xy).T) > SAME_CLOSE_M
        self._sure, kept = camera.marks[sure], sure & self.belief.sights.kept_off
        floor_map.marks, floor_map.mark_colours = camera.marks[kept], camera.colours[kept]

        def is_gone(point: Point) -> bool:
            return not (np.hypot(*(camera.marks[loose] - point).T) < SAME_CLOSE_M).any()

        floor_map.views = {
            k: view for k, view in floor_map.views.items() if not (view.close and is_gone(view.points[0]))
        }
        things = floor_map.things.items()
        floor_map.things = {name: t for name, t in things if not (t.is_low and is_gone(floor_map.locate(t.place)))}

    def _near_walker(self, point: Point) -> bool:
        return any(track.has_moved and math.dist(track.xy, point) < GATE_M for track in self.belief.tracks.present)

    @staticmethod
    def save(floor_map: FloorMap) -> Stored:
        return {"marks": floor_map.marks, "mark_colours": floor_map.mark_colours}

    @staticmethod
    def load(floor_map: FloorMap, stored: Stored) -> None:
        if "marks" in stored:
            floor_map.marks, floor_map.mark_colours = stored["marks"], stored["mark_colours"]


def _is_open(scan_points: Array) -> bool:
    """A frame that is filled by a wall is not worth naming."""
    ahead = scan_points[scan_points[:, 0] > 1.5 * np.abs(scan_points[:, 1])]
    return bool(len(ahead) and np.median(ahead[:, 0]) > OPEN_M)
