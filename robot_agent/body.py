"""What passes between the agent and a robot. A new robot implements `Body`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from robot_agent.geometry import Array, Point, Pose

__all__ = [
    "Actuator", "Body", "BodyOptions", "Briefing", "CameraMount", "Command", "Part", "PartOptions", "Percept", "Pose",
    "Power", "Realism", "RobotProfile", "Scan",
]  # fmt: skip

Power = Literal["off", "quiet", "normal", "max"]
Realism = Literal["ideal", "typical", "harsh"]
TICK_S = 0.1
USUAL_PARTS = ("cliff sensors", "bumper", "dock", "vacuum", "battery gauge")
MIN_RANGE_M, MAX_RANGE_M = 0.05, 40.0


@dataclass(frozen=True)
class CameraMount:
    """A pinhole camera on the robot's centre line, facing forward."""

    x_m: float
    height_m: float
    pitch_rad: float  # downwards
    fov_rad: float  # from side to side

    @staticmethod
    def simulated() -> "CameraMount":
        return CameraMount(0.172, 0.075, math.radians(15), math.radians(100))


@dataclass(frozen=True)
class Actuator:
    """Something besides the wheels and the vacuum that takes a number, such as a joint's position or a pump's rate."""

    name: str
    low: float = 0.0
    high: float = 1.0
    reach_m: float = 0.0  # beyond the body's rim. If it has any, it rests while a person or pet is near that
    stowed: float | None = None  # where it is sent while the wheels turn, unless it is wished elsewhere


@dataclass(frozen=True)
class RobotProfile:
    """A round differential-drive robot. Bearings are counter-clockwise from its front."""

    radius_m: float = 0.17
    swath_m: float = 0.30
    max_speed_m_s: float = 0.30
    max_turn_rad_s: float = 2.0
    braking_m_s2: float = 1.5
    lidar_mount: Pose = field(default_factory=Pose)
    cliff_bearings_rad: tuple[float, ...] = (1.05, 0.35, -0.35, -1.05)
    runtime_min: float = 150.0  # a full battery, cleaning at normal power
    charge_min: float = 180.0
    height_m: float = 0.10
    camera: CameraMount | None = None
    lacks: tuple[str, ...] = ()  # of the USUAL_PARTS
    extras: tuple[str, ...] = ()  # parts that a package's own primitives require, such as "arm"
    actuators: tuple[Actuator, ...] = ()
    sensors: tuple[str, ...] = ()  # the keys of `Percept.readings`
    dry_runs: bool = False  # with no vacuum, a stored cleaning skill drives its pattern all the same

    def has(self, part: str) -> bool:
        usual = (*USUAL_PARTS, *["camera"] * bool(self.camera))
        added = (*self.extras, *self.sensors, *(actuator.name for actuator in self.actuators))
        return part in (*usual, *added) and part not in self.lacks


@dataclass(frozen=True)
class Scan:
    """One LiDAR turn, as seen from the LiDAR at the percept's odometry. Only 0.05 to 40 m is a return.

    A range of -inf, or one between 0 and 0.05 m, is something too close to measure. Zero, NaN and inf are nothing.
    """

    time_s: float  # of the newest beam
    angles_rad: Array
    ranges_m: Array

    @cached_property
    def returns(self) -> int:
        return int(np.count_nonzero((self.ranges_m > MIN_RANGE_M) & (self.ranges_m < MAX_RANGE_M)))


@dataclass(frozen=True)
class Percept:
    """The newest reading of every sensor. All times are on the body's monotonic clock."""

    time_s: float
    odometry: Pose
    odometry_time_s: float  # when the base last reported; the fields after `scan` are as old
    speed_m_s: float
    scan: Scan | None
    battery_percent: float
    docked: bool = False  # on the charging contacts
    charging: bool = False
    dock_beam: int | None = None  # by the dock's beacon: 1 left of its axis, -1 right of it, 0 on it
    fault: str | None = None  # why the base must not drive, such as a jammed brush
    bump_rad: float | None = None  # bearing of a pressed bumper, or of a virtual wall
    cliffs: tuple[bool, ...] = ()  # in the order of RobotProfile.cliff_bearings_rad
    dirt: float = 0.0  # how dirty the floor is that is being vacuumed, 0 to 1
    on_carpet: bool = False
    frame: Array | None = None  # a new camera image, RGB
    sight: bytes | None = None  # in its place, what a perception process has made of one
    readings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # of the profile's `sensors`, as JSON values
    map_pose: Pose | None = (
        None  # by another localiser, in its own map. The agent then follows it, and matches no scans
    )


@dataclass(frozen=True)
class Command:
    """A body stops by itself once its clock passes `expires_s`. The default is a stop.

    An actuator that is left out rests, as all do in a stop: a joint stays where it is, and a pump is off.
    """

    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    power: Power = "off"
    expires_s: float = 0.0
    actuators: Mapping[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Briefing:
    """All that the agent is told: the robot's pose when docked, if that is known, and names that the owner gave."""

    dock: Pose | None = None
    rooms: dict[str, Point] = field(default_factory=dict)
    things: dict[str, Point] = field(default_factory=dict)


@dataclass(frozen=True)
class BodyOptions:
    """What the command line asks of a body."""

    world: str | None = None
    seed: int = 0
    camera: bool = True
    gui: bool = False
    battery_percent: float = 100.0
    robot: str = "sim"  # a body's name, or a profile for the serial body
    keep_truth: bool = True
    video: Path | None = None  # for a simulated body to film itself into
    realism: Realism = "ideal"  # how flawed a simulated body is
    start: Pose | None = None  # where it really is, if not on its dock
    dock_at: Pose | None = None  # where it really docks, if not where the briefing says


class Body(Protocol):
    """Register a function from `BodyOptions` to `Body` in the `robot_agent.bodies` entry points."""

    profile: RobotProfile
    briefing: Briefing
    lockstep: bool  # true if time passes only inside `act`

    def sense(self) -> Percept: ...

    def act(self, command: Command) -> None:
        """Apply the command, and return when the next tick is due."""

    def close(self, out: Path | None) -> dict[str, Any]:
        """Release the robot. Write the body's own records to `out`, and return facts for the report."""


@dataclass(frozen=True)
class PartOptions:
    """What a part is opened with. In the simulator, `client` and `robot` are PyBullet's ids, and otherwise None."""

    settings: Mapping[str, Any] = field(default_factory=dict)  # from the profile
    client: int | None = None
    robot: int | None = None


class Part(Protocol):
    """Actuators and sensors that a profile adds to a robot. Register the class in `robot_agent.parts`."""

    actuators: tuple[Actuator, ...]  # both are read from the class, before it is opened
    sensors: tuple[str, ...]

    def __init__(self, options: PartOptions) -> None: ...

    def sense(self) -> Mapping[str, Any]:
        """A JSON value for each sensor. It must return at once."""

    def act(self, values: Mapping[str, float]) -> None:
        """An actuator that is left out must rest. It must return at once."""

    def close(self) -> None: ...
