"""A body, the agent and the safety filter, ticking together."""

import logging
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from robot_agent.agent import Agent
from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.calibration.calibrator import Calibration, Calibrator
from robot_agent.belief.calibration.wiring import Wiring
from robot_agent.belief.camera import CameraTracker
from robot_agent.belief.home import Belief
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import TICK_S, Body, BodyOptions, Command, Percept
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.gridmap import GridMap
from robot_agent.perception.models.sessions import NoModelError
from robot_agent.perception.naming import Namer
from robot_agent.perception.scan import to_cloud
from robot_agent.perception.vision import NO_MODELS, Vision
from robot_agent.plugins import plugin, plugin_names
from robot_agent.rules.limits import load_limits
from robot_agent.rules.ontology import load_ontology
from robot_agent.runtime.floors import Floors, Placement
from robot_agent.runtime.mapstore import MapStore
from robot_agent.runtime.stop import StopLatch
from robot_agent.runtime.threads import Threads
from robot_agent.safety.filter import SafetyFilter, sensor_fault
from robot_agent.safety.records import Snapshot, Verdict, Wish
from robot_agent.safety.zones import KeepOut
from robot_agent.store import schedules, shown
from robot_agent.store.database import Database
from robot_agent.store.robot import load_calibration, save_calibration, save_profile

FIRST_SCAN_S = 10.0
STANDSTILL_S = 2.0
TICKS_TIMED = 100_000
INTERVENTIONS_LOGGED = 5000
CHECKPOINT_EVERY_S = 30.0  # of the robot's time
log = logging.getLogger(__name__)


class Guard(Protocol):
    """The safety filter, in this process or another."""

    @property
    def emergency_stop(self) -> bool:
        """Whether it holds a stop that the agent's latch doesn't show."""

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict: ...


@dataclass(frozen=True)
class Tick:
    """What one tick sensed and did."""

    percept: Percept
    wish: Wish
    verdict: Verdict
    arrived: list[int]  # the background work handed over after it


def open_body(options: BodyOptions) -> Body:
    """Whatever is not a body's name is a profile, for the serial body."""
    return plugin("bodies", options.robot if options.robot in plugin_names("bodies") else "serial")(options)


class Robot:
    """The main loop is `tick`. Everything here belongs to the thread that calls it, but for `stop`."""

    def __init__(
        self, body: Body, database: Database, keep_out: KeepOut, remap: bool = False, *,
        guard: Guard | None = None, background: Background | None = None, epoch_s: float | None = None,
        detector: Path | None = None, own_vision: bool = True, floor: int | str | None = None,
    ) -> None:  # fmt: skip
        database.check_writable()
        self.body, self.keep_out = body, keep_out
        self.background = background or Background(body.lockstep)
        self.percept = _first_percept(body)
        self.sound_s = self.percept.time_s  # when all sensors last worked
        self._resting_s = self._moved_s = self.percept.time_s  # when the wheels were last told to stop, and last turned
        self.tick_ms: deque[float] = deque(maxlen=TICKS_TIMED)
        self.interventions: Counter[str] = Counter()
        self.intervention_log: deque[dict[str, Any]] = deque(maxlen=INTERVENTIONS_LOGGED)
        self.notices: list[str] = []
        self.heard: list[tuple[float, str]] = []  # the owner's answers in this job, with their times, for a recording
        self.verdict = Verdict(Command())
        self.listeners: list[Callable[[Tick], None]] = []
        self.on_notice: Callable[[str], None] = lambda _: None
        self.database, self.threads = database, Threads()
        self.floors = Floors(database, body, keep_out, remap, floor)
        self._maps = MapStore(database, self.threads)
        # A connection of its own, which sees every other one's writes and waits for none of their transactions.
        self._watched = Database(database.folder)
        self.stop = StopLatch(self._watched)
        self.has_triggers = False
        self._revision: int | None = None
        self._detector, self._own_vision = detector, own_vision
        self._started_s, self._released_s = self.percept.time_s, self.stop.released_s
        self._checkpoint_s = math.inf
        self.calibrator = Calibrator(body.profile, Calibration(**load_calibration(database, body.profile)))
        self.settle(self.floors.at_start(self.percept), time.time() if epoch_s is None else epoch_s)
        self.guard: Guard = guard or SafetyFilter(self.profile, keep_out)
        save_profile(database, body.profile)

    def settle(self, placement: Placement, now_s: float | None = None) -> None:
        """Take up a map, with a new agent for it."""
        masks, profile, background = placement.floor_map.masks, self.body.profile, self.background
        floor_map, masked = self.floors.adopt(placement)
        if not floor_map.has_dock and "dock" not in profile.lacks:
            profile = replace(profile, lacks=(*profile.lacks, "dock"))
        slam = Slam(placement.here, background, floor_map.graph)
        belief = Belief(floor_map, slam, profile, background, self.agent.belief.now_s if now_s is None else now_s)
        belief.calibrator = self.calibrator
        if math.isfinite(self.percept.battery_percent):  # a goal may be rehearsed before the first tick
            belief.battery.percent = self.percept.battery_percent
        self.agent: Agent = Agent(belief, self.percept, profile, self.keep_out if masked else KeepOut(), background)
        self.placement, self.profile, self.agent.mask_applies, self._revision = placement, profile, masked, None
        if profile.camera:
            try:
                vision = Vision(profile.camera, self._detector) if self._own_vision else None
                belief.camera = CameraTracker(profile.camera, vision, background, by_distance=self.body.lockstep)
                if not floor_map.provisional:
                    belief.camera.recall(floor_map.marks, floor_map.mark_colours)
                    belief.sights.take([], floor_map.marks, belief.now_s)
                    self._maps.load_views(floor_map)
            except NoModelError as error:
                log.warning("%s Going on slowly; --no-camera runs at full speed without it.", error)
                self.profile, self.agent.degraded = replace(profile, lacks=(*profile.lacks, "vision models")), NO_MODELS
        self.take_changes()
        self._take_shown_things()
        if floor_map.masks != masks:
            self.write_map()

    def take_given_map(self, grid: GridMap) -> None:
        """From another localiser, which may still be mapping."""
        belief = self.agent.belief
        if given := self.percept.map_pose:
            origin = belief.slam.pose.then(given.to(grid.frame.origin))
            belief.floor_map.occupancy.fill_in(replace(grid, frame=replace(grid.frame, origin=origin)))

    def take_hint(self, pose: Pose) -> None:
        """The owner's word for where the robot is: on its floor, or on the likeliest if it isn't sure."""
        belief, scan = self.agent.belief, self.percept.scan
        floor_map, slam = belief.floor_map, belief.slam
        if floor_map.provisional:
            floor_map = saved.load(self.database, self.placement.candidates[0])
            slam = Slam(pose, self.background, floor_map.graph)
        if not (scan and slam.graph.keyframes and slam.take_hint(pose, to_cloud(scan, self.profile.lidar_mount))):
            raise InputError("What the robot sees doesn't fit the map near there.")
        if floor_map is not belief.floor_map:
            self.settle(Placement(floor_map, slam.pose))

    def write_map(self) -> Future[bool]:
        """See `MapStore.write`."""
        self.take_changes()
        return self._maps.write(self.agent.belief.floor_map)

    @property
    def fault(self) -> str | None:
        return self.agent.fault(self.percept)

    @property
    def standstill(self) -> str | None:
        """Why the robot isn't moving, unless that is because its job has it wait."""
        if fault := self.fault:
            return fault
        if self.agent.paused:
            return "it is paused"
        if self.percept.time_s < self._moved_s + STANDSTILL_S:
            return None
        if self.percept.time_s > self._resting_s + STANDSTILL_S:
            return "the wheels don't turn"
        return self.verdict.reason and f"the safety filter holds it back ({self.verdict.reason})"

    @property
    def stopped(self) -> bool:
        return self.stop.on or self.guard.emergency_stop

    @property
    def stopped_in_job(self) -> bool:
        """Also by a stop that was cleared again before the tick saw it."""
        return self.stopped or self.stop.released_s != self._released_s

    def take_changes(self) -> None:
        """The owner may change the stop, limits, rules, names and keep-outs at any time, from any process."""
        agent, database = self.agent, self._watched
        if (revision := database.revision()) != self._revision:
            self.stop.sync()
            agent.limits, agent.rules = load_limits(database), load_ontology(database)
            self.has_triggers = any(schedule.predicate for schedule in schedules.load(database))
            saved.take_owners_changes(database, agent.belief.floor_map)
            agent.apply_rules()
            self._revision = revision

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            self.on_notice(text)

    def note_intervention(self, reason: str) -> None:
        self.interventions[reason] += 1
        at = [round(m, 2) for m in self.agent.belief.pose.xy]
        self.intervention_log.append({"reason": reason, "t": round(self.percept.time_s - self._started_s, 1), "at": at})

    def checkpoint(self) -> None:
        """Save the map now, and from then on every so often until `end_job`."""
        if self._maps.checkpoint(self.agent.belief.floor_map):
            self._checkpoint_s = self.percept.time_s + CHECKPOINT_EVERY_S

    def tick(self) -> None:
        started = time.perf_counter()
        try:
            self.take_changes()
            self.agent.stopped = self.stop.on
        except InputError:  # with the latch out of reach, the robot stands still
            self.agent.stopped = True
            self.notice("the state folder could not be read")
        wish, snapshot = self.agent.tick(self.percept, self.verdict.command)
        verdict = self.guard.check(wish, self.percept, snapshot)
        self.tick_ms.append(1000 * (time.perf_counter() - started))
        if verdict.reason and verdict.reason != self.verdict.reason:
            self.note_intervention(verdict.reason)
        unsaved = "the map could not be saved" if self._maps.failed else None
        lost = "the robot lost its place" if snapshot.lost else None
        for text in filter(None, (snapshot.degraded, lost, unsaved, self.agent.belief.catalogue.fault)):
            self.notice(text)
        self.verdict = verdict
        self.body.act(verdict.command)
        tick = Tick(self.percept, wish, verdict, self.background.between_ticks())
        for listener in self.listeners:
            listener(tick)
        self.percept = self.body.sense()
        if self.agent.pilot.has_dock and not self.profile.has("dock"):  # it has found one
            self.profile = replace(self.profile, lacks=tuple(part for part in self.profile.lacks if part != "dock"))
        if not (verdict.command.speed_m_s or verdict.command.turn_rad_s):
            self._resting_s = self.percept.time_s
        if self.percept.odometry != tick.percept.odometry:
            self._moved_s = self.percept.time_s
        if not self.fault:
            self.sound_s = self.percept.time_s
        if self.percept.time_s >= self._checkpoint_s:
            self.checkpoint()

    def start_job(self) -> None:
        """Forget the last job, and take up what the owner has changed since."""
        self.tick_ms.clear()
        self.interventions.clear()
        self.intervention_log.clear()
        self.notices, self.heard = [], []
        self.sound_s = self._started_s = self.percept.time_s
        self.take_changes()
        self._released_s, self._checkpoint_s = self.stop.released_s, self._started_s + CHECKPOINT_EVERY_S
        self.agent.trapped, self.agent.by_hand, self.agent.belief.catalogue.fault = None, False, None
        if self.calibrator.wiring.fault:
            self.calibrator.wiring = Wiring()
        self.agent.apply_rules()
        self._take_shown_things()
        self.agent.pilot.start_job()

    def end_job(self) -> None:
        self._checkpoint_s = math.inf
        if not self.calibrator.wiring.fault:
            learned = asdict(self.calibrator.calibration)
            self.threads.write(partial(save_calibration, self.database, self.body.profile, learned))

    def close(self) -> None:
        self.threads.close()
        self.background.close()
        self._watched.close()

    def _take_shown_things(self) -> None:
        belief = self.agent.belief
        belief.sights.shown = shown.kinds(self.database)
        if belief.camera:
            belief.camera.namer = Namer.of(shown.views(self.database))

    def halt(self) -> None:
        """Drop the behaviour, and tick until the wheels stand still."""
        self.agent.behaviour = None
        for _ in range(round(1 / TICK_S)):
            self.tick()
            if abs(self.percept.speed_m_s) < 0.005:
                return


def _first_percept(body: Body) -> Percept:
    for _ in range(round(FIRST_SCAN_S / TICK_S)):
        percept = body.sense()
        if not (fault := sensor_fault(percept)):
            return percept
        body.act(Command())
    raise InputError(f"The robot isn't ready: {fault}. Check it with `robot-agent doctor`.")
