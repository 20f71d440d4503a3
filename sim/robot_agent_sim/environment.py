"""The Gymnasium environment RobotAgent/Clean-v0. docs/testing.md describes it."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, MultiBinary

from robot_agent.agent import Agent
from robot_agent.background import Background
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.slam.tracker import Slam
from robot_agent.belief.trail import erase
from robot_agent.body import TICK_S, BodyOptions, Command, Realism, RobotProfile
from robot_agent.geometry import Array
from robot_agent.safety.filter import COMMAND_LIFE_S, SafetyFilter
from robot_agent.safety.records import Verdict, Wish
from robot_agent.safety.zones import KeepOut
from robot_agent_sim.body import SimBody
from robot_agent_sim.lidar import BEAMS, RANGE_M
from robot_agent_sim.worldfile import load_world

BUMP_COST, HARM_COST = 0.05, 10.0  # against a reward of 1 for each square metre
SWEPT_RGB, FLOOR_RGB, SOLID_RGB, ROBOT_RGB = (150, 200, 240), (245, 245, 240), (70, 70, 80), (220, 60, 40)
Observation = dict[str, Array]


class CleanEnv(gymnasium.Env[Observation, Array]):
    """Sweep as much floor as you can. With `safety`, each action passes the agent's own filter."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": round(1 / TICK_S)}  # type: ignore[misc]

    def __init__(
        self, world: str = "studio", safety: bool = True, render_mode: str | None = None, realism: Realism = "ideal"
    ) -> None:
        self._realism = realism
        self.render_mode, self._name, self._safety, self._profile = render_mode, world, safety, RobotProfile()
        self._floor = load_world(world, self._profile.radius_m).floor
        self.action_space = Box(-1, 1, (2,), np.float32)
        self.observation_space: gymnasium.Space[Any] = Dict(
            ranges_m=Box(0, RANGE_M, (BEAMS,), np.float32),
            odometry=Box(-1e4, 1e4, (3,), np.float32),
            speed_m_s=Box(-1, 1, (1,), np.float32),
            battery=Box(0, 1, (1,), np.float32),
            bumper=MultiBinary(2),
            cliffs=MultiBinary(len(self._profile.cliff_bearings_rad)),
        )
        self._body: SimBody | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        profile, world = self._profile, load_world(self._name, self._profile.radius_m)
        seed = int(self.np_random.integers(2**32))
        body_options = BodyOptions(self._name, seed, camera=False, keep_truth=False, realism=self._realism)
        self._body = body = SimBody(world, body_options, profile)
        self._percept, self._verdict, self._unswept = body.sense(), Verdict(Command()), self._floor.free.copy()
        self._harm = body.harm
        if self._safety:  # the filter needs the agent's belief, for remembered cliffs and for whoever is moving
            self._background, floor_map = Background(lockstep=True), FloorMap(world.dock)
            belief = Belief(
                floor_map, Slam(world.dock, self._background, floor_map.graph), profile, self._background, 1e9
            )
            self._agent = Agent(belief, self._percept, profile, KeepOut(), self._background)
            self._filter = SafetyFilter(profile, KeepOut())
        return self._observation(), self._info()

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not (body := self._body):
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        speed, turn = np.clip(np.nan_to_num(action), -1, 1).tolist()
        wish = Wish(speed * self._profile.max_speed_m_s, turn * self._profile.max_turn_rad_s, "normal")
        self._verdict = self._checked(wish)
        body.act(self._verdict.command)
        self._percept, left, before, self._harm = body.sense(), np.count_nonzero(self._unswept), self._harm, body.harm
        if self._verdict.command.power != "off":
            erase(self._unswept, self._floor.frame, np.array([body.true_pose.xy]), self._profile.swath_m / 2)
        swept_m2 = (left - np.count_nonzero(self._unswept)) * self._floor.frame.cell_m**2
        harms = self._harm["fell"] + self._harm["rammed"] - before["rammed"]
        reward = swept_m2 - BUMP_COST * (self._harm["bumps"] - before["bumps"]) - HARM_COST * harms
        ended = bool(self._harm["fell"] or self._percept.battery_percent <= 0)
        return self._observation(), float(reward), ended, False, self._info()

    def render(self) -> Any:
        if not (self.render_mode and self._body):
            return None
        outside = np.ones(self._floor.frame.shape, bool)
        erase(outside, self._floor.frame, np.array([self._body.true_pose.xy]), self._profile.radius_m)
        kinds = np.select([~outside, self._unswept, self._floor.free], [0, 1, 2], 3)
        return np.array([ROBOT_RGB, FLOOR_RGB, SWEPT_RGB, SOLID_RGB], np.uint8)[kinds[::-1]]

    def close(self) -> None:
        if self._body:
            self._body.close(None)
        self._body = None

    def _checked(self, wish: Wish) -> Verdict:
        if not self._safety:
            return Verdict(Command(wish.speed_m_s, wish.turn_rad_s, wish.power, self._percept.time_s + COMMAND_LIFE_S))
        _, snapshot = self._agent.tick(self._percept, self._verdict.command)
        self._background.between_ticks()
        return self._filter.check(wish, self._percept, snapshot)

    def _observation(self) -> Observation:
        percept, bump = self._percept, self._percept.bump_rad
        assert percept.scan
        return {
            "ranges_m": percept.scan.ranges_m.clip(0, RANGE_M).astype(np.float32),
            "odometry": np.array(percept.odometry, np.float32),
            "speed_m_s": np.array([percept.speed_m_s], np.float32).clip(-1, 1),
            "battery": np.array([percept.battery_percent / 100], np.float32),
            "bumper": np.array([bump is not None and bump >= 0, bump is not None and bump <= 0], np.int8),
            "cliffs": np.array(percept.cliffs, np.int8),
        }

    def _info(self) -> dict[str, Any]:
        swept = 1 - np.count_nonzero(self._unswept) / np.count_nonzero(self._floor.free)
        facts = {key: self._harm[key] for key in ("fell", "bumps", "rammed")}
        return {"swept_share": swept, "intervention": self._verdict.reason or "", **facts}
