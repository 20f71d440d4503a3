"""Finds how long a scan takes. On a turn, its two halves fit the map at different headings until that is right."""

from collections import deque
from collections.abc import Callable
from statistics import median

from robot_agent.belief.slam.matching import align, search
from robot_agent.belief.slam.surfels import MIN_SURFELS, SurfelIndex, fit_surfels
from robot_agent.geometry import Array, Pose, wrap
from robot_agent.perception.scan import Cloud

GUESSES_S = (0.0, 0.1, -0.1, 0.2, -0.2)
FIRST_SAMPLES = 4
MIN_FIT = 0.5
NOTICED_S, MAX_S = 0.015, 0.35


class Sweep:
    """`seconds` is negative if a scan's newest beam comes first."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._samples: deque[float] = deque(maxlen=41)

    @property
    def known(self) -> bool:
        return len(self._samples) >= FIRST_SAMPLES

    def add(self, cloud_for: Callable[[float], Cloud], index: SurfelIndex, pose: Pose, turn_rad_s: float) -> None:
        """`cloud_for` gives the scan as corrected for a sweep of so many seconds."""
        seconds = self.seconds
        if not self.known:
            matches = {guess: search(index, _surfels(cloud_for(guess)), pose, 0.1, 0.3)[0] for guess in GUESSES_S}
            seconds = max(matches, key=lambda guess: matches[guess].fit)
            pose = matches[seconds].pose
        cloud = cloud_for(seconds)
        middle = len(cloud.points) // 2
        halves = [fit_surfels(points, *cloud.sensor) for points in (cloud.points[:middle], cloud.points[middle:])]
        first, second = (align(index, half, pose, 0.01, 0.2) for half in halves)
        if min(map(len, halves)) >= MIN_SURFELS and min(first.fit, second.fit) >= MIN_FIT:
            self._samples.append(seconds + 2 * wrap(second.pose.yaw - first.pose.yaw) / turn_rad_s)
            seconds = min(max(median(self._samples), -MAX_S), MAX_S)
            self.seconds = seconds if abs(seconds) > NOTICED_S else 0.0


def _surfels(cloud: Cloud) -> Array:
    return fit_surfels(cloud.points, *cloud.sensor)
