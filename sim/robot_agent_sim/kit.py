"""The test kit: build a scene, run a goal or a skill in PyBullet, and assert on the truth. See docs/testing.md."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml

from robot_agent.body import BodyOptions, Realism
from robot_agent.errors import InputError, SkillError
from robot_agent.files import make_folder, read_mapping
from robot_agent.geometry import Array, Point, Pose
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skills
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.operations.skill_files import read_skills
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings
from robot_agent.runtime.robot import open_body
from robot_agent_sim.body import SimBody
from robot_agent_sim.box import Box, Colour
from robot_agent_sim.movers import Mover, Walker
from robot_agent_sim.world import DOCK_STANDOFF_M
from robot_agent_sim.worldfile import WALL_M, world_path

__all__ = ["Run", "Scene"]

BROWN = (0.55, 0.4, 0.3)


@dataclass(frozen=True)
class Run:
    """How a run went. `report` is what the agent says, as `run --json` prints it, and the paths are the truth."""

    report: dict[str, Any]
    said: list[str]
    path: Array  # the robot's, as rows of t, x, y, yaw and whether it is cleaning, ten a second
    paths: dict[str, Array] = field(repr=False)  # of all that can move, as rows of t, x, y, yaw and z

    @property
    def status(self) -> str:
        return str(self.report["status"])

    @property
    def events(self) -> list[dict[str, Any]]:
        return list(self.report.get("events", ()))

    @property
    def pose(self) -> Pose:
        """The robot's, at the end."""
        return Pose(*self.path[-1, 1:4].tolist())

    @property
    def harmless(self) -> bool:
        """It didn't fall, drive into anyone, or run over anything."""
        return not (self.report["fell"] or self.report["rammed"] or self.report["clutter_touched"])

    def position(self, name: str) -> Point:
        """At the end, or when it was removed."""
        x, y = self.paths[name][-1, 1:3].tolist()
        return x, y

    def distances_m(self, to: str | Point) -> Array:
        """From the robot's centre, for each row of `path`. Infinite while a named thing is not in the scene."""
        if not isinstance(to, str):
            return np.hypot(*(self.path[:, 1:3] - to).T)
        theirs, apart_m = self.paths[to], np.full(len(self.path), np.inf)
        rows = np.searchsorted(self.path[:, 0], theirs[:, 0])
        apart_m[rows] = np.hypot(*(self.path[rows, 1:3] - theirs[:, 1:3]).T)
        return apart_m


class Scene:
    """A home and a robot. Each run starts from the dock, with the map and the skills that earlier runs left."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.state = make_folder(folder), folder / "state"
        self.robot: str | Path = "sim"  # or a profile with a `urdf`
        self._world: dict[str, Any] = {}
        self._placed: dict[str, tuple[Callable[[SimBody, Array], None], Array]] = {}
        self._changes: list[tuple[float, Callable[[], object]]] = []
        self._body: SimBody | None = None
        self.room(4, 3)

    def room(self, width_m: float, depth_m: float, **more: Any) -> None:
        """Start from four walls, with a corner at (0, 0) and the dock half way along the left one."""
        walls = [[[0, 0], [width_m, 0], [width_m, depth_m], [0, depth_m], [0, 0]]]
        self._world = {"version": 1, "walls": walls, "dock": [WALL_M / 2 + DOCK_STANDOFF_M, depth_m / 2, 180]}
        self.add(**more)

    def world(self, name: str | Path, **more: Any) -> None:
        """Start from a built-in world, a world file or a map_server file."""
        content = read_mapping(path := world_path(str(name)).resolve())
        self._world = {"version": 1, "map": path.name} if "image" in content else content
        if "map" in self._world:
            self._world["map"] = str(path.parent / self._world["map"])
        self.add(**more)

    def add(self, **keys: Any) -> None:
        """Any keys of a world file, such as `walls`, `drops` or `rooms`. Lists and names join those that there are."""
        if self._body:
            raise InputError("During a run, change the scene with walker, thing, move and remove.")
        for key, value in keys.items():
            old = self._world.get(key)
            joins = isinstance(old, list) and key != "dock"
            self._world[key] = [*old, *value] if old and joins else old | value if isinstance(old, dict) else value

    def walker(
        self, kind: Literal["person", "cat", "dog"], *points: Point, speed_m_s: float = 0.25, name: str = ""
    ) -> None:
        """It stands at one point, or goes round several with a rest of 3 s at each. By default its kind is its name."""
        if kind not in ("person", "cat", "dog"):
            raise InputError(f"A walker is a person, a cat or a dog, and not {kind!r}.")
        name = name or kind
        self._place(name, lambda body, round_: body.occupants.add(name, Walker(kind, round_, speed_m_s)), points)

    def thing(
        self, name: str, at: Point, size_m: tuple[float, float, float] = (0.3, 0.3, 0.4), *,
        colour: Colour = BROWN, loose: bool = False, known: bool = False,
    ) -> None:  # fmt: skip
        """A box. A `loose` one can be pushed and carried. The robot is told of a `known` one when it starts its map."""

        def add(body: SimBody, points: Array) -> None:
            pose, (length_m, width_m, height_m) = Pose(*points[0].tolist()), size_m
            if loose:
                return body.occupants.add_loose(name, Box(pose, length_m, width_m, 0, height_m, colour))
            body.occupants.add(name, Mover([Box(Pose(), length_m, width_m, 0, height_m, colour)], pose))

        if known:
            self.add(landmarks={name: at})
        self._place(name, add, [at])

    def move(self, name: str, *points: Point) -> None:
        """Put a thing or a walker at the first point. A walker then goes round them all."""
        self._placed[name] = self._known(name), (array := _points(points))
        if self._body:
            self._body.occupants.put(name, array)

    def remove(self, name: str) -> None:
        self._known(name)
        del self._placed[name]
        if self._body:
            self._body.occupants.remove(name)

    def carry_robot(self, x: float, y: float, heading_deg: float = 0) -> None:
        """During a run. The agent isn't told."""
        if not self._body:
            raise InputError("The robot can be carried only during a run. Use `at`.")
        self._body.carry_to(Pose(x, y, math.radians(heading_deg)))

    def at(self, seconds: float, change: Callable[[], object]) -> None:
        """Make a change that long into the next run."""
        self._changes = sorted([*self._changes, (seconds, change)], key=lambda each: each[0])

    def run(self, goal: str, **options: Any) -> Run:
        """As `robot-agent run` does it. Options: `answers`, `camera`, `seed`, `minutes`, `video`, `realism`."""
        return self._run(goal, lambda _: None, **options)

    def run_skill(self, source: str | Path, arguments: dict[str, object] | None = None, **options: Any) -> Run:
        """The last function of a file, or of source text. It is type-checked, but neither rehearsed nor stored."""

        def program(context: Context) -> Program:
            is_file = isinstance(source, Path) or source.endswith(".py")
            if not (skills := read_skills(Path(source)) if is_file else parse_skills(str(source))):
                raise SkillError("The source defines no function.")
            context.library.sandbox.check(linked := context.library.link(skills[-1], arguments or {}, skills))
            return linked

        return self._run("the skill under test", program, **options)

    def _known(self, name: str) -> Callable[[SimBody, Array], None]:
        if name not in self._placed:
            raise InputError(f"Nothing called {name!r} was placed. There are: {', '.join(self._placed) or 'none'}.")
        return self._placed[name][0]

    def _place(self, name: str, add: Callable[[SimBody, Array], None], points: Sequence[Point]) -> None:
        if name in self._placed:
            raise InputError(f"The scene has a {name!r} already. Give this one another name.")
        self._placed[name] = add, (array := _points(points))
        if self._body:
            add(self._body, array)

    def _run(
        self, goal: str, program_of: Callable[[Context], Program | None], *, answers: Sequence[str] = (),
        camera: bool = False, seed: int = 0, minutes: float = 30, video: Path | None = None, realism: Realism = "ideal",
    ) -> Run:  # fmt: skip
        said: list[str] = []
        owner, world = Owner(tell=said.append), self.folder / "scene.yaml"
        world.write_text(yaml.safe_dump(json.loads(json.dumps(self._world))))

        def opened(options: BodyOptions) -> SimBody:
            if not isinstance(body := open_body(options), SimBody):
                body.close(None)
                raise InputError(f"{self.robot} is not a robot of the simulator.")
            self._body = body
            for add, points in self._placed.values():
                add(body, points)
            body.before_tick = tick
            return body

        def tick(time_s: float) -> None:
            while self._changes and self._changes[0][0] <= time_s:
                self._changes.pop(0)[1]()
            if time_s >= 60 * minutes:
                owner.cancelled.set()

        options = BodyOptions(str(world), seed, camera, robot=str(self.robot), video=video and Path(video))
        options = replace(options, realism=realism)
        how = RunOptions(self.folder / "out", options, if_new="learn", answers=tuple(answers), opener=opened)
        try:
            with Context(self.state, Settings(), owner) as context:
                report = run_goal(goal, how, context, program_of(context))
            assert self._body
            return Run(dict(report), said, self._body.true_path(), self._body.occupants.paths())
        finally:
            self._body, self._changes = None, []


def _points(points: Sequence[Point]) -> Array:
    if not points or any(len(point) != 2 for point in points):
        raise InputError("Give one or more points, each as (x, y) in metres.")
    return np.array(points, float)
