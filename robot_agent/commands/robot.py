"""A body, the agent and the safety filter, ticking together."""

import logging
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from robot_agent.agent import Agent
from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.home import Belief
from robot_agent.belief.known import Known
from robot_agent.belief.lookout import Lookout
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import TICK_S, Body, BodyOptions, Command, Percept, Pose
from robot_agent.commands.mapstore import EVERY_S, MapStore, recognised
from robot_agent.commands.seeing import shown_things
from robot_agent.errors import InputError
from robot_agent.learning.models import load_ontology
from robot_agent.perception.models.sessions import NoModelError
from robot_agent.perception.vision import NO_MODELS, Eyes
from robot_agent.plugins import plugin, plugin_names
from robot_agent.runtime.stop import StopLatch
from robot_agent.safety.filter import SafetyFilter, sensor_fault
from robot_agent.safety.records import Snapshot, Verdict, Wish
from robot_agent.safety.zones import KeepOut
from robot_agent.store.database import Database
from robot_agent.store.limits import load_limits

FIRST_SCAN_S = 10.0
TICKS_TIMED = 100_000
INTERVENTIONS_LOGGED = 5000
Floor = int | Literal["new"] | None  # as the owner names it; with None the robot finds out
log = logging.getLogger(__name__)


class Guard(Protocol):
    """The safety filter, in this process or another."""

    @property
    def emergency_stop(self) -> bool:
        """Whether it holds a stop that the agent's latch doesn't show."""

    def check(self, wish: Wish, percept: Percept, snapshot: Snapshot) -> Verdict: ...


@dataclass(frozen=True)
class Tick:
    percept: Percept
    verdict: Verdict
    arrived: list[int]  # the background work handed over after it


def open_body(options: BodyOptions) -> Body:
    """Whatever is not a body's name is a profile, for the serial body."""
    return plugin("bodies", options.robot if options.robot in plugin_names("bodies") else "serial")(options)


class Robot:
    def __init__(
        self, body: Body, database: Database, keep_out: KeepOut, remap: bool = False, *,
        guard: Guard | None = None, background: Background | None = None, epoch_s: float | None = None,
        detector: Path | None = None, own_eyes: bool = True, floor: Floor = None,
    ) -> None:  # fmt: skip
        database.check_writable()
        self.body, self.keep_out = body, keep_out
        self.background = background or Background(body.lockstep)
        self.percept = _first_percept(body)
        self.sound_s = self.percept.time_s  # when all sensors last worked
        self.tick_ms: deque[float] = deque(maxlen=TICKS_TIMED)
        self.interventions: Counter[str] = Counter()
        self.intervention_log: deque[dict[str, Any]] = deque(maxlen=INTERVENTIONS_LOGGED)
        self.notices: list[str] = []
        self.verdict = Verdict(Command())
        self.listeners: list[Callable[[Tick], None]] = []
        self.on_notice: Callable[[str], None] = lambda _: None
        self.database = database
        self.maps = MapStore(database, lambda: self.agent.belief.known)
        self.chosen_floor = False  # the owner has said which floor this is
        # A connection of its own, which sees every other one's writes and waits for none of their transactions.
        self._watched = Database(database.folder)
        self.stop = StopLatch(self._watched)
        self._revision: int | None = None
        self._detector, self._own_eyes, self._remap = detector, own_eyes, remap
        self._mask_taken = False
        self._now_s = time.time() if epoch_s is None else epoch_s
        self._started_s, self._released_s = self.percept.time_s, self.stop.released_s
        self._checkpoint_s = math.inf
        if isinstance(floor, int) and floor not in database.map_ids():
            raise InputError(f"There is no floor {floor}. The floors are: {sorted(database.map_ids()) or 'none'}.")
        self._find_floor([floor] if isinstance(floor, int) else [] if floor else database.map_ids(), bool(floor))
        self.guard: Guard = guard or SafetyFilter(self.profile, keep_out)

    def change_floor(self, among: list[int], chosen: bool) -> None:
        """To one of these maps, or with none to a new one."""
        if sensor_fault(self.percept):
            raise InputError(f"The robot can't tell where it is, as {sensor_fault(self.percept)}.")
        belief = self.agent.belief
        placed = belief.known.graph.keyframes and not (belief.known.provisional or belief.slam.lost)
        if chosen and among and placed and not self._recognised(among):
            raise InputError("The robot doesn't recognise that floor from here. Carry it there, or onto its dock.")
        self._now_s = belief.now_s
        self._find_floor(among, chosen, binds_mask=False)
        self.maps.mark_used()

    def take_floor(self, map_id: int | None, start: Pose | None) -> None:
        """In place of the provisional map, which began at `start` in that floor. With no `map_id`, a new floor."""
        belief, start = self.agent.belief, start or Pose()
        here, self._now_s = start.then(belief.known.dock.to(belief.pose)), belief.now_s
        if map_id is None:
            known = Known.from_briefing(self.body.briefing, time.time(), origin=here)
            known.has_dock = belief.known.has_dock
        else:
            known = saved.load(self.database, map_id)
            if belief.known.has_dock:
                known.dock, known.has_dock = start, True
        self._settle(known, here)
        self._take_shown_things()

    def _recognised(self, among: list[int]) -> tuple[Known, Pose] | None:
        return recognised(self.database, among, self.body, self.percept, self.background)

    def _find_floor(self, among: list[int], chosen: bool, binds_mask: bool = True) -> None:
        self.chosen_floor, self.maps.unsure_of, docked = chosen, among, self.percept.docked
        self._binds_mask = chosen and binds_mask
        if found := self._recognised(among):
            known, here = found
            if docked:  # the dock is wherever the robot finds itself charging
                known.dock, known.has_dock = here, True
        elif among:
            # Until it has looked round, it keeps to the rules of the floor used last, as if from that one's dock.
            likeliest = saved.load(self.database, among[0])
            here = self.body.briefing.dock or likeliest.dock
            known = replace(likeliest.without_map(here), dock=here, has_dock=docked, provisional=True)
        else:
            known = replace(Known.from_briefing(self.body.briefing, time.time()), has_dock=docked)
            here = known.dock
        self._settle(known, here)

    def _settle(self, known: Known, here: Pose) -> None:
        """Take up a map, with a new agent for it."""
        if self._remap and not known.provisional:
            known, self._remap = known.without_map(here) if known.map_id else known, False
        profile, masks = self.body.profile, known.masks
        mask = self.keep_out if self._mask_applies(known) else KeepOut()
        if not known.has_dock and "dock" not in profile.lacks:
            profile = replace(profile, lacks=(*profile.lacks, "dock"))
        belief = Belief(known, Slam(here, self.background, known.graph), profile, self.background, self._now_s)
        self.profile, self.agent = profile, Agent(belief, self.percept, profile, mask, self.background)
        self.agent.mask_applies, self._revision = mask is self.keep_out, None
        if profile.camera:
            try:
                eyes = Eyes(profile.camera, self._detector) if self._own_eyes else None
                belief.lookout = Lookout(profile.camera, eyes, self.background, by_distance=self.body.lockstep)
            except NoModelError as error:
                log.warning("%s Going on slowly; --no-camera runs at full speed without it.", error)
                self.profile, self.agent.degraded = replace(profile, lacks=(*profile.lacks, "vision models")), NO_MODELS
        self.take_changes()
        if known.masks != masks:
            self.maps.save()

    def _mask_applies(self, known: Known) -> bool:
        """A mask is drawn for one floor: the first that it is used on, or one that the owner names with it."""
        digest = self.keep_out.digest
        if not digest:
            return True
        taken = self._mask_taken or digest in saved.masks_in_use(self.database)
        if taken and not (digest in known.masks or self._binds_mask):
            return False
        if self.keep_out.touches(known.dock.xy, self.body.profile.radius_m):
            if known.provisional:
                return False
            raise InputError("The keep-out mask covers the dock. Clear the mask there, or check its origin.")
        if not known.provisional:
            known.masks, self._mask_taken = known.masks | {digest}, True
        return True

    @property
    def has_rules(self) -> bool:
        """Whether the owner has forbidden anything that a new floor would forget."""
        floors = (saved.load(self.database, number) for number in self.database.map_ids())
        return bool(self.agent.rules.rules) or any(f.avoided or self.keep_out.digest in f.masks for f in floors)

    @property
    def fault(self) -> str | None:
        return self.agent.fault(self.percept)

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
            saved.take_owners_changes(database, agent.belief.known)
            agent.apply_rules()
            self._revision = revision

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            self.on_notice(text)

    def checkpoint(self) -> None:
        """Save the map now, and from then on every so often until `end_job`."""
        if self.maps.checkpoint():
            self._checkpoint_s = self.percept.time_s + EVERY_S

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
            self.interventions[verdict.reason] += 1
            when_where = {
                "t": round(self.percept.time_s - self._started_s, 1),
                "at": [round(m, 2) for m in snapshot.pose.xy],
            }
            self.intervention_log.append({"reason": verdict.reason, **when_where})
        unsaved = "the map could not be saved" if self.maps.failed else None
        for text in filter(None, (snapshot.degraded, "the robot lost its place" if snapshot.lost else None, unsaved)):
            self.notice(text)
        self.verdict = verdict
        self.body.act(verdict.command)
        tick = Tick(self.percept, verdict, self.background.between_ticks())
        for listener in self.listeners:
            listener(tick)
        self.percept = self.body.sense()
        if not self.fault:
            self.sound_s = self.percept.time_s
        if self.percept.time_s >= self._checkpoint_s:
            self.checkpoint()

    def start_job(self) -> None:
        """Forget the last job, and take up what the owner has changed since."""
        self.tick_ms.clear()
        self.interventions.clear()
        self.intervention_log.clear()
        self.notices = []
        self.sound_s = self._started_s = self.percept.time_s
        self.take_changes()
        self._released_s, self._checkpoint_s = self.stop.released_s, self._started_s + EVERY_S
        self.agent.trapped, self.agent.by_hand = None, False
        self.agent.apply_rules()
        self._take_shown_things()
        self.agent.pilot.start_job()

    def end_job(self) -> None:
        self._checkpoint_s = math.inf

    def close(self) -> None:
        self.background.close()
        self._watched.close()

    def _take_shown_things(self) -> None:
        belief = self.agent.belief
        namer, belief.sights.shown = shown_things(self.database)
        if belief.lookout:
            belief.lookout.namer = namer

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
