"""What a reader of bags or logs hands over. Nothing in it has yet been checked against the rest."""

from dataclasses import dataclass, field
from typing import NamedTuple

from robot_agent.geometry import Array
from robot_agent.perception.sync import Beams, Mount


class Clock(NamedTuple):
    """One way to time the scans against the odometry."""

    scans_s: Array
    odometry_s: Array
    note: str = ""  # for the user, if this one is taken


@dataclass
class Log:
    """Scans and odometry, as they were recorded."""

    scans: list[Beams]  # each beam's time counts from its scan's
    stamps_s: Array  # of the scans, as the user knows them
    odometry: Array  # rows of x, y and yaw; there may be none
    clocks: list[Clock]  # the likeliest first
    mount: Mount | None
    notes: list[str] = field(default_factory=list)  # sentences that say what was skipped or assumed
