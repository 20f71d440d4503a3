"""Notices on the first moves that the scans and the wheels disagree, and names the likely setting."""

import math

from robot_agent.belief.slam.matching import align, search
from robot_agent.belief.slam.surfels import MIN_SURFELS, SurfelIndex, build_index, fit_surfels
from robot_agent.geometry import Array, Pose, wrap
from robot_agent.perception.scan import Cloud

DRIVE_M, TURN_RAD = 0.14, 0.55
OFF_RAD = 0.35  # less than this is learned and corrected
GOOD_FIT, LEAD = 0.55, 0.2
VOTES = 2
MAX_CHECKS = 12
TURNS_BACK = (
    "The wheels and the LiDAR disagree about which way the robot turns. In the profile, flip the base's `swap_wheels`"
    " or the LiDAR's `upside_down`. `robot-agent calibrate` checks them."
)


class Wiring:
    """`fault` says what is wrong, once that is sure."""

    def __init__(self) -> None:
        self.fault: str | None = None
        self._before: tuple[Pose, SurfelIndex] | None = None
        self._agreed = {"drive": 0, "turn": 0}
        self._complaints: list[str] = []
        self._checks = 0

    def check(self, cloud: Cloud, odometry: Pose, lost: bool) -> None:
        if self._complaints and (lost or len(self._complaints) >= VOTES):
            self.fault = self._complaints[0]
        if self.fault or self._checks >= MAX_CHECKS or min(self._agreed.values()) >= VOTES:
            return
        move = self._before[0].to(odometry) if self._before else Pose()
        kind = "turn" if abs(move.yaw) > TURN_RAD else "drive" if math.hypot(*move.xy) > DRIVE_M else None
        if (self._before and not kind) or len(surfels := fit_surfels(cloud.points, *cloud.sensor)) < MIN_SURFELS:
            return
        if self._before and kind and self._agreed[kind] < VOTES:
            self._checks += 1
            if complaint := (_of_turn if kind == "turn" else _of_drive)(self._before[1], surfels, move):
                self._complaints.append(complaint)
            else:
                self._agreed[kind] += 1
        self._before = odometry, build_index(surfels)


def _of_turn(before: SurfelIndex, surfels: Array, move: Pose) -> str | None:
    told, opposite = (search(before, surfels, Pose(yaw=sign * move.yaw), 0.2, 0.4)[0].fit for sign in (1, -1))
    return TURNS_BACK if opposite > max(told + LEAD, GOOD_FIT) else None


def _of_drive(before: SurfelIndex, surfels: Array, move: Pose) -> str | None:
    found, length_m = search(before, surfels, Pose(), 0.3, TURN_RAD)[0], math.hypot(*move.xy)
    off_rad = wrap(
        math.atan2(move.y, move.x) - move.yaw / 2 - math.atan2(found.pose.y, found.pose.x) + found.pose.yaw / 2
    )
    as_told = align(before, surfels, move._replace(yaw=found.pose.yaw), 1e-3, 0.1).fit
    moved = 0.6 < math.hypot(*found.pose.xy) / length_m < 1.6
    if not (moved and abs(off_rad) > OFF_RAD and found.fit > max(as_told + LEAD, GOOD_FIT)):
        return None
    degrees = 5 * round(math.degrees(off_rad) / 5)
    backwards = ", or flip the base's `reverse_wheels`" if abs(degrees) > 160 else ""
    return (
        f"The wheels and the LiDAR disagree by {abs(degrees)}° about which way the robot drives. In the profile, add "
        f"{degrees} to the LiDAR's `yaw_deg`{backwards}. `robot-agent calibrate` measures it."
    )
