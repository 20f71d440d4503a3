"""A body, the agent and the safety filter, ticking together."""

import time
from array import array
from collections import Counter
from importlib.metadata import entry_points

from robot_agent.agent import Agent
from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.home import Belief
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import TICK_S, Body, BodyOptions, Command, Percept
from robot_agent.errors import InputError
from robot_agent.perception.scan import to_cloud
from robot_agent.safety import zones
from robot_agent.safety.filter import SafetyFilter, sensor_fault
from robot_agent.store.database import Database

FIRST_SCAN_S = 10.0


def open_body(robot: str | None, options: BodyOptions) -> Body:
    bodies = entry_points(group="robot_agent.bodies")
    if (robot := robot or "sim") not in bodies.names:
        raise InputError(f"There is no robot {robot!r}. The robots are: {', '.join(sorted(bodies.names))}.")
    return bodies[robot].load()(options)


class Robot:
    def __init__(self, body: Body, database: Database, keep_out: zones.KeepOut, remap: bool = False) -> None:
        if keep_out.touches(body.briefing.dock.xy, body.profile.radius_m):
            raise InputError("The keep-out mask covers the dock. Clear the mask there, or check its origin.")
        self.body = body
        self.background = Background(body.lockstep)
        self.percept = _first_percept(body)
        self.started_s = self.sound_s = self.percept.time_s  # `sound_s`: when all sensors last worked
        self.tick_ms = array("f")
        self.interventions: Counter[str] = Counter()
        self._database = database
        self._safety = SafetyFilter(body.profile, keep_out)
        self._command = Command()
        self._reason: str | None = None
        known, slam = self._find_map(remap)
        self.on_saved_map = known.explored
        belief = Belief(known, slam, body.profile, self.background, time.time())
        self.agent = Agent(belief, self.percept, body.profile, keep_out, self.background)

    def tick(self) -> None:
        started = time.perf_counter()
        wish, snapshot = self.agent.tick(self.percept, self._command)
        verdict = self._safety.check(wish, self.percept, snapshot)
        self.tick_ms.append(1000 * (time.perf_counter() - started))
        if verdict.reason and verdict.reason != self._reason:
            self.interventions[verdict.reason] += 1
        self._command, self._reason = verdict.command, verdict.reason
        self.body.act(self._command)
        self.background.between_ticks()
        self.percept = self.body.sense()
        if not sensor_fault(self.percept):
            self.sound_s = self.percept.time_s

    def halt(self) -> None:
        """Drop the behaviour, and tick until the wheels stand still."""
        self.agent.behaviour = None
        for _ in range(round(1 / TICK_S)):
            self.tick()
            if abs(self.percept.speed_m_s) < 0.005:
                return

    def save(self) -> None:
        belief = self.agent.belief
        if belief.known.graph.keyframes:
            saved.save(self._database, belief.known, time.time())

    def _find_map(self, remap: bool) -> tuple[saved.Known, Slam]:
        """The saved map that the first scan fits, or else a blank one."""
        assert self.percept.scan
        briefing, cloud = self.body.briefing, to_cloud(self.percept.scan, self.body.profile.lidar_mount)
        for map_id in saved.map_ids(self._database):
            known = saved.load(self._database, map_id)
            slam = Slam(briefing.dock, self.background, known.graph)
            if slam.recognise(cloud):
                # The dock is wherever the robot finds itself charging.
                known.dock = slam.pose if self.percept.docked else known.dock
                if not remap:
                    return known, slam
                known = known.without_map(known.dock)
                return known, Slam(slam.pose, self.background, known.graph)
        known = saved.Known.from_briefing(briefing, time.time())
        return known, Slam(briefing.dock, self.background, known.graph)


def _first_percept(body: Body) -> Percept:
    for _ in range(round(FIRST_SCAN_S / TICK_S)):
        percept = body.sense()
        if not (fault := sensor_fault(percept)):
            return percept
        body.act(Command())
    raise InputError(f"The robot isn't ready: {fault}. Check its power and cables.")
