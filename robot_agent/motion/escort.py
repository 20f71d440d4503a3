"""Keeps behind a person or a pet: straight at them over open floor, and by a planned route round anything between."""

import math

import numpy as np

from robot_agent.belief.tracks import Track
from robot_agent.geometry import Pose
from robot_agent.motion.dock import undock
from robot_agent.motion.looking import look_round, name_movers
from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.motion.recover import back_off
from robot_agent.motion.steering import clearance_m
from robot_agent.motion.travel import BESIDE_M, travel
from robot_agent.safety.records import Wish

BEHIND_M = 0.95  # from the robot's centre to the near side of them
GAIN_PER_S = 1.2
OWN_BODY_M = 0.3  # what is in the way this near to them is themselves
FACING_RAD = 0.25
REPLAN_M = 0.8
LOST_S = 1.5
WAIT_FOR_MOVER_S = 20.0


def nearest_track(pilot: Pilot, who: str) -> Track | None:
    """With no camera nothing has a name, and whatever walks nearest is taken for the person."""
    belief = pilot.belief
    if belief.camera:
        tracks = [track for track in belief.tracks.present if track.label == who]
    else:
        tracks = [track for track in belief.tracks.present if track.has_moved and who == "person"]
    return min(tracks, key=lambda track: (not track.sure, belief.pose.distance_m(track.xy)), default=None)


def find_nearby(pilot: Pilot, who: str) -> Behaviour[Track | None]:
    def found() -> Track | None:
        return nearest_track(pilot, who)

    if pilot.belief.camera:
        yield from name_movers(pilot, found)
        yield from look_round(pilot, found)
        yield from name_movers(pilot, found)
    else:
        yield from undock(pilot)
        until_s = pilot.percept.time_s + WAIT_FOR_MOVER_S
        while not found() and pilot.percept.time_s < until_s:
            yield Wish()
    return found()


def keep_behind(pilot: Pilot, track: Track, who: str, until_s: float) -> Behaviour[bool]:
    """False if they are lost, or the battery runs low."""
    yield from undock(pilot)
    while pilot.percept.time_s < until_s and not pilot.battery_low():
        pilot.activity = f"following the {who}"
        if not track.present or (pilot.belief.camera and track.label != who):
            if not (again := (yield from _find_again(pilot, track, who))):
                return False
            track = again
        elif pilot.startled:
            yield from back_off(pilot)
        elif _way_is_clear(pilot, track):
            yield _towards(pilot, track)
        else:
            yield from _go_round(pilot, track, until_s)
    return not pilot.battery_low()


def _way_is_clear(pilot: Pilot, track: Track) -> bool:
    x, y, _ = pilot.belief.pose.to(Pose(*track.xy))
    needed_m = min(math.hypot(x, y) - BEHIND_M + 0.1, math.hypot(x, y) - OWN_BODY_M - pilot.profile.radius_m)
    return math.hypot(x, y) < BEHIND_M + 0.05 or clearance_m(pilot, math.atan2(y, x), needed_m) >= needed_m


def _towards(pilot: Pilot, track: Track) -> Wish:
    pose, profile = pilot.belief.pose, pilot.profile
    x, y, _ = pose.to(Pose(*track.expected(pilot.percept.time_s)))
    range_m, bearing_rad = math.hypot(x, y), math.atan2(y, x)
    away_m_s = float(np.subtract(track.xy, pose.xy) @ track.velocity) / max(range_m, 0.1)
    speed_m_s = GAIN_PER_S * (range_m - BEHIND_M) + away_m_s * (range_m > BEHIND_M - 0.1)
    speed_m_s = min(speed_m_s, profile.max_speed_m_s) * max(math.cos(bearing_rad), 0) ** 3
    if speed_m_s < 0.04:
        return Wish(0.0, float(np.clip(2.5 * bearing_rad, -1.5, 1.5))) if abs(bearing_rad) > FACING_RAD else Wish()
    return Wish(speed_m_s, float(np.clip(2.5 * bearing_rad, -profile.max_turn_rad_s, profile.max_turn_rad_s)))


def _go_round(pilot: Pilot, track: Track, until_s: float) -> Behaviour[None]:
    goal, since_s = track.xy, pilot.percept.time_s

    def outdated() -> bool:
        now_s, settled = pilot.percept.time_s, pilot.percept.time_s > since_s + 1
        moved = math.dist(goal, track.xy) > REPLAN_M
        return now_s >= until_s or moved or (settled and track.present and _way_is_clear(pilot, track))

    pilot.blocked.clear()
    if not (yield from travel(pilot, goal, BESIDE_M, outdated, BEHIND_M / 2)) and not outdated():
        yield from pilot.pause(1.0)  # there is no way to them, for now


def _find_again(pilot: Pilot, lost: Track, who: str) -> Behaviour[Track | None]:
    """Go to where they were last, and look."""
    until_s = pilot.percept.time_s + LOST_S
    while not nearest_track(pilot, who) and not lost.present and pilot.percept.time_s < until_s:
        yield _towards(pilot, lost) if _way_is_clear(pilot, lost) else Wish()
    if not nearest_track(pilot, who):
        yield from travel(pilot, lost.xy, BESIDE_M, lambda: bool(nearest_track(pilot, who)), OWN_BODY_M)
    return nearest_track(pilot, who) or (yield from find_nearby(pilot, who))
