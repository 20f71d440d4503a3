"""What planning and rehearsal know of this home beyond today's situation. `learning.models` fills it in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from robot_agent.belief.battery import LOAD, drained_percent
from robot_agent.belief.dirt import GATHER_DAYS
from robot_agent.belief.routes import Routes
from robot_agent.body import CameraMount, Power, RobotProfile
from robot_agent.geometry import Point
from robot_agent.rules.ontology import Ontology
from robot_agent.safety.limits import Limits
from robot_agent.situation import Situation

TRAVEL_MIN = 0.5
# Fitted at the default robot's top speed, to 12 rooms of six simulated homes.
PACE_M2_PER_MIN = 4.3
EDGE_PACE_M_PER_MIN = 14.0
SPOT_MIN = 0.6
SAME_TRAP_M = 0.5
Tool = tuple[str, str]  # an action and its target
STRAIGHT_SHARE = 0.7  # of a sweep's time at full speed. The rest is turning, which a speed limit doesn't slow
_USUAL = RobotProfile()


def slowdown(from_m_s: float, to_m_s: float) -> float:
    """How many times as long sweeping takes."""
    return 1 + STRAIGHT_SHARE * (from_m_s / to_m_s - 1)


@dataclass(frozen=True)
class Experience:
    """All that a prediction rests on, besides today's situation."""

    # Learned from episodes. The keys that are text are rooms.
    minutes: Mapping[Tool, float] = field(default_factory=dict)
    success: Mapping[Tool, float] = field(default_factory=dict)
    percent_per_min: Mapping[str, float] = field(default_factory=dict)  # of the battery, at normal power
    gather_days: Mapping[str, float] = field(default_factory=dict)
    shut_hours: Mapping[str, frozenset[int]] = field(default_factory=dict)
    traps: Mapping[str, Sequence[Point]] = field(default_factory=dict)
    stubborn: frozenset[str] = frozenset()  # normal power leaves these dirty
    # From the rules that the owner has approved.
    powers: Mapping[str, Power] = field(default_factory=dict)  # in place of normal
    guards: Sequence[Point] = ()  # to keep away from
    ontology: Ontology = field(default_factory=Ontology)
    limits: Limits = field(default_factory=Limits)
    profile: RobotProfile = field(default_factory=lambda: RobotProfile(camera=CameraMount.simulated()))
    notes: Mapping[str, str] = field(default_factory=dict)  # what skills have remembered, as Python literals
    routes: Routes | None = None  # with no map, every drive takes TRAVEL_MIN

    def minutes_for(self, tool: Tool, area_m2: float) -> float:
        """For one pass, with the drive there."""
        return self.minutes.get(tool, TRAVEL_MIN + self.work_minutes(tool, area_m2))

    def work_minutes(self, tool: Tool, area_m2: float) -> float:
        """At this robot's top speed."""
        action, target = tool
        edges_m = (action == "edges" and self.routes and self.routes.edges_m(target)) or 4.5 * math.sqrt(area_m2)
        usual = {"clean": area_m2 / PACE_M2_PER_MIN, "edges": edges_m / EDGE_PACE_M_PER_MIN, "spot": SPOT_MIN}
        lanes = 1.0 if action == "edges" else _USUAL.swath_m / self.profile.swath_m
        return usual.get(action, 0.0) * lanes * slowdown(_USUAL.max_speed_m_s, self.profile.max_speed_m_s)

    def drain_per_min(self, room: str, power: Power) -> float:
        return self.percent_per_min.get(room, drained_percent(self.profile, 1, "normal")) * LOAD[power]

    def days_to_gather(self, room: str) -> float:
        return self.gather_days.get(room, GATHER_DAYS)

    def power_for(self, room: str, asked: Power, now: Situation) -> Power:
        """A rule replaces only the default, and never with what the owner has forbidden."""
        ruled = self.powers.get(room, asked) if asked == "normal" else asked
        return asked if self.ontology.objection({"do": "clean", "target": room, "power": ruled}, now) else ruled

    def likely_shut(self, room: str, now: Situation) -> bool:
        return now.clock.hour in self.shut_hours.get(room, ())

    def would_trap(self, room: str) -> bool:
        traps = self.traps.get(room, ())
        return any(all(math.dist(trap, guard) > SAME_TRAP_M for guard in self.guards) for trap in traps)

    def arranged(self, now: Situation) -> Situation:
        """With the rooms in a good order. One that is likely shut or may trap the robot comes last."""
        names = sorted(now.rooms, key=lambda room: (self.would_trap(room), self.likely_shut(room, now)))
        return now.model_copy(update={"rooms": {name: now.rooms[name] for name in self.ontology.in_order(names, now)}})
