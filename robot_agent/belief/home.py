"""The whole belief. The modules in `factors` bring it up to date."""

from collections import deque
from datetime import datetime

import numpy as np

from robot_agent.background import Background
from robot_agent.belief.avoided import Avoided
from robot_agent.belief.battery import Battery
from robot_agent.belief.calibration.calibrator import Calibrator
from robot_agent.belief.camera import CameraTracker, News
from robot_agent.belief.catalogue import Catalogue
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.sights import Sights
from robot_agent.belief.slam.tracker import Slam
from robot_agent.belief.tracks import Tracks
from robot_agent.belief.trail import Trail
from robot_agent.body import RobotProfile
from robot_agent.geometry import Array, Point, Pose
from robot_agent.perception.scan import Cloud
from robot_agent.safety.records import Surroundings
from robot_agent.situation import Situation

MAX_READINGS = 30_000
_SQUARE_M = 0.05 * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])


class Belief:
    """`floor_map` is what outlasts the run. The rest is about this run alone."""

    def __init__(
        self, floor_map: FloorMap, slam: Slam, profile: RobotProfile, background: Background, epoch_s: float
    ) -> None:
        self.floor_map = floor_map
        self.slam = slam
        self.calibrator = Calibrator(profile)
        self.redraws = 0  # raised when the grid must be drawn again from the keyframes
        self.beacon: dict[tuple[int, int], tuple[float, float, int]] = {}  # by cell: x, y and the dock's beam there
        self.battery = Battery(profile)
        self.trail = Trail()
        self.tracks = Tracks()
        self.sights = Sights(floor_map)
        self.catalogue = Catalogue(floor_map)
        self.camera: CameraTracker | None = None
        self.news: list[News] = []  # from the camera, until the tracks have taken it
        self.put_down: dict[str, Point] = {}  # by the robot, and perhaps too low for its LiDAR
        self.around = Surroundings()
        self.dirt_readings: deque[tuple[float, ...]] = deque(maxlen=MAX_READINGS)  # as `pickup.measure` takes them
        self.driven_m = 0.0
        self.now_s = epoch_s
        self.scan_points: Array = np.empty((0, 2))  # the last scan, in the map's frame
        self.matched: Cloud | None = None  # the scan, if SLAM took one on this tick
        self.step_m = 0.0  # added to the trail on this tick
        self.profile, self.background = profile, background
        self.avoided = Avoided(floor_map)

    @property
    def pose(self) -> Pose:
        """Where the robot will be when the next command takes effect. Sensors' readings belong to `slam.pose`."""
        wheels = self.calibrator.wheels
        return self.slam.pose.then(wheels.ahead) if wheels.delay_s else self.slam.pose

    @property
    def placed(self) -> bool:
        return not self.slam.lost and bool(self.floor_map.graph.keyframes)

    def surroundings(self) -> Surroundings:
        graph, hazards = self.floor_map.graph, self.floor_map.hazards
        cliffs, bumps = (graph.locate_all(m)[:, :2] if len(m) else m[:, :2] for m in (hazards.cliffs, hazards.bumps))
        if self.floor_map.mirrors:
            bumps = np.concatenate([bumps, *(mirror.outline(graph) for mirror in self.floor_map.mirrors)])
        if self.put_down:
            bumps = np.concatenate([bumps, *(np.add(point, _SQUARE_M) for point in self.put_down.values())])
        return Surroundings(cliffs, bumps, self.sights.clutter, self.avoided.outline(self.pose), self.tracks.points)

    def start_trail(self) -> None:
        self.trail, self.driven_m = Trail(), 0.0

    def situation(self) -> Situation:
        situation = self.floor_map.situation(datetime.fromtimestamp(self.now_s), self.battery.percent)
        shown = (name for name, is_dirt in self.sights.shown.items() if not is_dirt)
        situation.shown = [*shown, *self.floor_map.things, *self.catalogue.watched]
        situation.here = self.floor_map.room_at(self.pose.xy)
        return situation
