"""Flags that several commands share."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from robot_agent.body import BodyOptions, Pose, Realism
from robot_agent.budget import Budget
from robot_agent.errors import InputError
from robot_agent.operations.declaration import STRICT, Detector, Metres, Number, Seed, Shown, about
from robot_agent.planner.client import Endpoint
from robot_agent.planner.models import Settings

Count = Annotated[int | None, Field(ge=0, le=10**9), Shown("N")]
Amount = Annotated[float | None, Field(ge=0, le=10**9), Shown("N")]
File = Annotated[Path | None, Shown("FILE")]
Place = tuple[Metres, Metres, float] | None
PROFILE = "a robot profile, by name or file"


class Planning(BaseModel):
    """The models, and the budget for one goal."""

    model_config = STRICT

    max_calls: Annotated[Count, about("model calls; by default 24")] = None
    max_tokens: Annotated[Count, about("by default 100,000")] = None
    max_money: Annotated[Amount, about("needs the two prices")] = None
    price_in: Annotated[Amount, about("for a million prompt tokens")] = None
    price_out: Annotated[Amount, about("for a million reply tokens")] = None
    max_minutes: Annotated[Amount, about("of the robot's time")] = None
    max_battery: Annotated[Amount, about("in percent")] = None
    onboard_first: Annotated[bool, about("ask the named model only when the on-board planner is unsure")] = False
    record_llm: Annotated[File, about("answer model calls from FILE, and add new ones")] = None
    replay_llm: Annotated[File, about("or answer them from FILE alone")] = None

    def settings(self, url: str | None, model: str | None) -> Settings:
        if self.record_llm and self.replay_llm:
            raise InputError("Give --record-llm or --replay-llm, and not both.")
        given = {k.removeprefix("max_").replace("battery", "battery_percent"): v for k, v in self if v is not None}
        budget = Budget(**{name: value for name, value in given.items() if hasattr(Budget, name)})
        endpoint = None if self.replay_llm else Endpoint.named(url, model)
        return Settings(endpoint, self.record_llm, self.replay_llm, budget, self.onboard_first)


class WorldFlags(BaseModel):
    """The simulated home."""

    model_config = STRICT

    world: Annotated[str | None, about("flat (the default), studio, upstairs, family, a world file or a map")] = None
    seed: Annotated[Seed, about("for the simulator's noise")] = 0
    battery: Annotated[float, about("simulated charge at the start", ge=1, le=100)] = 100.0
    gui: Annotated[bool, about("open PyBullet's window")] = False
    realism: Annotated[Realism, about("how flawed the simulated robot is"), Shown("ideal|typical|harsh")] = "ideal"
    start: Annotated[Place, about("where the simulated robot really is"), Shown(("X", "Y", "DEG"))] = None
    dock_at: Annotated[Place, about("where it really docks"), Shown(("X", "Y", "DEG"))] = None

    def options(self, robot: str | None, camera: bool, keep_truth: bool) -> BodyOptions:
        start, dock_at = (at and Pose(at[0], at[1], math.radians(at[2])) for at in (self.start, self.dock_at))
        options = BodyOptions(self.world, self.seed, camera, self.gui, self.battery, robot or "sim", keep_truth)
        return replace(options, realism=self.realism, start=start, dock_at=dock_at)


class RobotFlags(WorldFlags):
    """Which robot to open, and how."""

    robot: Annotated[str | None, about(f"{PROFILE}; by default the simulator")] = None
    keep_out: Annotated[Path | None, about("never touch this mask's black cells"), Shown("MASK.yaml")] = None
    no_camera: Annotated[bool, about("leave the camera off")] = False
    detector: Detector = None
    remap: Annotated[bool, about("map the home afresh, keeping rooms, keep-outs and cliffs")] = False
    floor: Annotated[Number | Literal["new"] | None, about("the stored floor that the robot is on, or new")] = None
