"""What other threads may know of the robot. The tick makes these, and never changes them afterwards."""

from dataclasses import dataclass

from robot_agent.belief.camera import Sighting
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.rooms import Rooms
from robot_agent.body import Percept, RobotProfile
from robot_agent.geometry import Array, Pose
from robot_agent.perception.vision import frame_of
from robot_agent.runtime.robot import Robot, Tick
from robot_agent.situation import Situation


@dataclass(frozen=True)
class View:
    """The robot as of its last tick."""

    percept: Percept
    pose: Pose
    profile: RobotProfile
    fault: str | None
    floor: int | None
    provisional: bool  # it only guesses at its floor
    rooms: Rooms
    in_barred_room: bool
    homing: bool
    frame: tuple[Array | bytes, Pose] | None  # the newest from the camera, and where it was taken
    frames: int
    path: Array  # that it follows, or followed last
    lost: bool

    @property
    def to_published(self) -> Pose:
        """Takes a pose in our map to another localiser's, if there is one."""
        return given.then(self.pose.to(Pose())) if (given := self.percept.map_pose) else Pose()

    @property
    def image(self) -> Array | None:
        return frame_of(self.frame[0]) if self.frame else None

    @staticmethod
    def of(robot: Robot, tick: Tick | None = None, before: "View | None" = None) -> "View":
        belief, percept = robot.agent.belief, tick.percept if tick else robot.percept
        floor_map, image = belief.floor_map, percept.sight or percept.frame
        barred = bool(floor_map.barred) and f"room {floor_map.rooms.number_at(belief.slam.pose.xy)}" in floor_map.barred
        return View(
            percept, belief.slam.pose, robot.profile, robot.fault, None if floor_map.provisional else floor_map.map_id,
            floor_map.provisional, floor_map.rooms, barred, bool(tick and tick.wish.homing and not tick.wish.leaving),
            (before.frame if before else None) if image is None else (image, belief.slam.pose),
            (before.frames if before else 0) + (image is not None), robot.agent.pilot.path, belief.slam.lost,
        )  # fmt: skip


@dataclass(frozen=True)
class MapView:
    """A copy of the belief. It costs more than a `View`, so it is made on request."""

    floor_map: FloorMap
    situation: Situation
    trail: Array
    clutter: Array
    photos: tuple[Sighting, ...]

    @staticmethod
    def of(robot: Robot) -> "MapView":
        belief, sights = robot.agent.belief, robot.agent.belief.sights
        return MapView(
            belief.floor_map.snapshot(), belief.situation(), belief.trail.rows(), sights.clutter, (*sights.photos,)
        )
