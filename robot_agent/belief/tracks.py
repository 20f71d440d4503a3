"""Follows each person and pet by LiDAR, and lets the camera say what it is. Times are on the body's clock."""

import math
from dataclasses import dataclass, field

import numpy as np

from robot_agent.belief.camera import Detected, groups
from robot_agent.belief.movers import STILL_S, UNSEEN_S, Movers
from robot_agent.belief.occupancy import Occupancy
from robot_agent.geometry import Array, Point, Pose

BODY_M = 0.25  # returns this near each other are one body, such as two legs
LONGEST_M = 0.9
GATE_M = 0.5  # from where a track was expected
STILL_PENALTY_M = 0.35  # so that a track goes on with a walker, and doesn't stay with the table leg that they passed
SMOOTHING = 0.4
MOVED_M = 0.4
KEEPS_STILL_S = 1800.0  # a named body that neither moves nor is seen by the camera is believed in for this long
UNNAMED_STILL_S = 120.0  # the same for one that has walked, and may be only a chair that was pushed
KEPT_S = 600.0  # a named track that is out of sight may be taken up again for this long
FOUND_AGAIN_M, WANDER_M_S, MAX_WANDER_M = 0.7, 0.4, 2.0
OFF_RAY_M = 0.45
SURE_VOTES, MAX_TRIES = 1.5, 8
NAMING_RANGE_M, NAMED_FOR_S = 3.5, 60.0
FADE = 0.8  # of the old votes, at each new one
MAX_TRACKS = 20


@dataclass(eq=False)
class Track:
    """One body. Its label is None until the camera has named it."""

    xy: Point
    seen_s: float
    active_s: float  # when it last moved, or the camera saw it
    velocity: Point = (0.0, 0.0)
    origin: Point | None = None  # until it has left there
    stood: Point | None = None  # where it was at `walked_s`
    walked_s: float = -math.inf
    present: bool = True
    votes: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    named_s: float = -math.inf
    tries: int = 0  # of the camera, since it last gave a name
    placed_as: str | None = None

    @property
    def label(self) -> str | None:
        return max(self.votes, key=self.votes.__getitem__, default=None)

    @property
    def has_moved(self) -> bool:
        return self.origin is None

    @property
    def sure(self) -> bool:
        return max(self.votes.values(), default=0) >= SURE_VOTES

    def expected(self, time_s: float) -> Point:
        seconds = min(time_s - self.seen_s, UNSEEN_S)
        return self.xy[0] + self.velocity[0] * seconds, self.xy[1] + self.velocity[1] * seconds

    def wants_naming(self, robot: Pose, now_s: float) -> bool:
        doubt = not self.sure or now_s > self.named_s + NAMED_FOR_S
        worth_it = self.has_moved or bool(self.votes)
        return doubt and worth_it and self.tries < MAX_TRIES and robot.distance_m(self.xy) < NAMING_RANGE_M


class Tracks:
    """Safety keeps away from `points`, and skills and rules go by the names."""

    def __init__(self) -> None:
        self.all: list[Track] = []
        self._movers = Movers()

    @property
    def points(self) -> Array:
        return self._movers.points

    @property
    def present(self) -> list[Track]:
        return [track for track in self.all if track.present]

    def are_walkers(self, points: Array, now_s: float) -> Array:
        """Which returns are of someone who has lately walked. Once in the map, their legs would pass for furniture."""
        bodies = np.reshape([track.xy for track in self.present if now_s < track.walked_s + STILL_S], (-1, 2))
        return (np.hypot(*(points[:, None] - bodies).T) < BODY_M).any(axis=0)

    def scan(self, scan_points: Array, pose: Pose, occupancy: Occupancy, now_s: float) -> None:
        rows = self._movers.scan(scan_points, pose, occupancy, now_s)
        if not (len(rows) or self.all):
            return
        bodies = dict(enumerate(_body(rows[members], now_s) for members in groups(rows[:, :2], BODY_M)))
        waiting = self.present
        costs = [
            (apart_m + STILL_PENALTY_M * (not moving), k, track)
            for track in waiting
            for k, (xy, moving, _) in bodies.items()
            if (apart_m := math.dist(xy, track.expected(now_s))) < GATE_M
        ]
        for _, k, track in sorted(costs, key=lambda cost: cost[0] - 0.1 * bool(cost[2].votes)):
            if k in bodies and track in waiting:
                waiting.remove(track)
                self._update(track, *bodies.pop(k), now_s)
        for track in waiting:
            if now_s > track.seen_s + UNSEEN_S:
                _lose(track, occupancy)
        for xy, moving, _ in bodies.values():
            if moving:
                self._take_up(xy, now_s)
        kept = [t for t in self.all if t.present or (t.votes and now_s < t.seen_s + KEPT_S)]
        self.all = sorted(kept, key=lambda track: (not track.votes, -track.seen_s))[:MAX_TRACKS]

    def name(self, found: Detected, scan_points: Array, now_s: float) -> None:
        """The camera tells a bearing well and a range badly, so the name goes to the track nearest to its ray."""
        origin = found.seen_from or found.point
        ray = Pose(*origin, math.atan2(found.point[1] - origin[1], found.point[0] - origin[0]))

        def off_m(track: Track) -> float:
            along_m, aside_m, _ = ray.to(Pose(*track.expected(found.time_s or now_s)))
            beyond_m = along_m - ray.distance_m(found.point)  # something in between may have given the range
            return (
                abs(aside_m) + min(0.3 * abs(beyond_m), 0.2 if beyond_m > 0 else math.inf) + 0.1 * (not track.has_moved)
            )

        track = min(self.present, key=off_m, default=None)
        if track is None or off_m(track) > OFF_RAY_M:
            self._movers.saw(found.point, scan_points, now_s)
            track = self._take_up(found.point, now_s, found.label)
        track.votes = {label: FADE * votes for label, votes in track.votes.items()}
        track.votes[found.label] = track.votes.get(found.label, 0) + found.score
        track.score, track.named_s, track.active_s, track.tries = found.score, now_s, now_s, 0
        # Whoever went out of sight under this name has most likely come back as this track.
        self.all = [other for other in self.all if other.present or other.label != track.label]

    def _update(self, track: Track, xy: Point, moving: bool, compact: bool, now_s: float) -> None:
        if (seconds := now_s - track.seen_s) > 0:
            vx, vy = (1 - SMOOTHING) * np.array(track.velocity) + SMOOTHING * np.subtract(xy, track.xy) / seconds
            track.velocity = (float(vx), float(vy)) if moving else (0.0, 0.0)
        track.xy, track.seen_s, track.active_s = xy, now_s, now_s if moving else track.active_s
        if track.stood is None or math.dist(track.stood, xy) > BODY_M:
            track.stood, track.walked_s = xy, now_s if track.stood else -math.inf
        if track.origin and math.dist(track.origin, xy) > MOVED_M:
            track.origin = None
        if track.tries >= MAX_TRIES and not track.has_moved:  # the camera can't see again what it once claimed
            track.votes = {}
        still_s = KEEPS_STILL_S if track.votes else UNNAMED_STILL_S
        if compact and (track.has_moved or track.sure) and now_s < track.active_s + still_s:
            self._movers.keep_alive(xy, BODY_M, now_s - STILL_S / 2)

    def _take_up(self, xy: Point, now_s: float, label: str | None = None) -> Track:
        """A body that appears near where a named one vanished is taken to be that one, until the camera says."""

        def spare_m(track: Track) -> float:
            return min(FOUND_AGAIN_M + WANDER_M_S * (now_s - track.seen_s), MAX_WANDER_M) - math.dist(track.xy, xy)

        lost = [t for t in self.all if not t.present and t.votes and label in (None, t.label) and spare_m(t) > 0]
        if track := min(lost, key=lambda track: math.dist(track.xy, xy), default=None):
            track.votes = {str(track.label): 0.5}
            track.xy, track.seen_s, track.active_s, track.present, track.tries = xy, now_s, now_s, True, 0
            track.origin = xy
        else:
            self.all.append(track := Track(xy, now_s, now_s, origin=xy))
        return track


def _body(rows: Array, now_s: float) -> tuple[Point, bool, bool]:
    """Its centre, by the returns that were alive last; whether those are new; and whether it is no wall."""
    newest_s = rows[:, 2].max()
    x, y = rows[rows[:, 2] >= newest_s - UNSEEN_S, :2].mean(axis=0).tolist()
    return (x, y), bool(newest_s >= now_s), bool(np.hypot(*np.ptp(rows[:, :2], axis=0)) < LONGEST_M)


def _lose(track: Track, occupancy: Occupancy) -> None:
    """Someone who vanishes through a doorway has gone on through it."""
    ahead = track.expected(math.inf)
    passes, hits = occupancy.counts[occupancy.frame.cell(ahead)][:2].tolist()
    track.xy, track.velocity, track.present = ahead if 3 * hits < passes else track.xy, (0.0, 0.0), False
