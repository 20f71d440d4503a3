"""Tries a skill in a PyBullet twin of the saved map. The real state folder is not touched."""

import math
import tempfile
import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from robot_agent.belief import saved
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.things import BELIEVED_CHANCE
from robot_agent.belief.trail import erase
from robot_agent.body import BodyOptions
from robot_agent.budget import Budget
from robot_agent.errors import InputError
from robot_agent.gridmap import write_map
from robot_agent.library.crashes import Crash, Replies
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.world import doing
from robot_agent.motion.pilot import Behaviour
from robot_agent.owner import Owner
from robot_agent.primitives.declaration import Primitive
from robot_agent.primitives.registry import primitives
from robot_agent.reports import PhysicsTrial
from robot_agent.rules.limits import change_limits, load_limits
from robot_agent.rules.ontology import load_ontology, save_ontology
from robot_agent.runner import Runner
from robot_agent.runtime.job import Job, RobotWorld
from robot_agent.runtime.locating import locate
from robot_agent.runtime.robot import Robot, open_body
from robot_agent.runtime.task import work
from robot_agent.safety.zones import KeepOut
from robot_agent.situation import MOVING
from robot_agent.store import maps, notes
from robot_agent.store.database import Database
from robot_agent.store.robot import simulated_robot

DOCK_ROOM_M = 0.21
TRIAL_MIN = 5.0  # of the robot's time
SHORT_WAIT_MIN, SHORT_FOLLOW_MIN = 0.05, 0.3
CANCELLED: PhysicsTrial = {"status": "cancelled", "message": "Stopped.", "minutes": 0.0}
FREE_MOVES = ("drive", "turn")


@dataclass(frozen=True)
class Twin:
    """Of the floor that was used last, unless it is given another."""

    database: Database
    owner: Owner
    minutes: float = TRIAL_MIN
    floor_map: FloorMap | None = None

    def __call__(self, program: Program, crash: Crash | None = None) -> PhysicsTrial:
        """With a crash, the calls that were made then return what they did then."""
        if not find_spec("pybullet"):
            return untried("PyBullet is not installed")
        map_id = (crash and crash.map_id) or maps.used_last(self.database)
        floor_map = self.floor_map or (saved.load(self.database, map_id) if map_id else None)
        if not (floor_map and floor_map.explored):
            return untried("there is no saved map")
        self.owner.progress("trying it in PyBullet")
        with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
            sees = any("camera" in primitives()[each].requires or each == "follow" for each in program.primitives)
            body = BodyOptions(self._build(floor_map, Path(name)), camera=sees, robot=simulated_robot(self.database))
            task = _Task(Path(name), replace(body, keep_truth=False), program, crash, self.minutes)
            if threading.current_thread() is threading.main_thread():
                return _try(task, self.owner.cancelled)
            # The main thread is ticking a robot, and must not have to share the interpreter with a simulation.
            runner = stack.enter_context(closing(Runner(2, cancelled=self.owner.cancelled)))
            return next(iter(runner.map(_try, [task])), CANCELLED)

    def _build(self, floor_map: FloorMap, folder: Path) -> str:
        """Writes a world and a state folder. People and pets stand where they were last seen."""
        grid = floor_map.occupancy.grid()
        solid = ~grid.free
        erase(solid, grid.frame, np.array([floor_map.dock.xy]), DOCK_ROOM_M)  # the simulator adds a dock of its own
        write_map(replace(grid, free=~solid, occupied=solid), folder)
        places = {name: floor_map.locate(thing.place) for name, thing in floor_map.things.items() if name in MOVING}
        walkers = [
            {"kind": name, "round": [[float(metres) for metres in point]]}
            for name, point in places.items()
            if floor_map.things[name].chance >= BELIEVED_CHANCE and floor_map.dock.distance_m(point) > 1
        ]
        dock = [float(value) for value in (*floor_map.dock.xy, math.degrees(floor_map.dock.yaw))]
        content = {"version": 1, "map": "map.yaml", "dock": dock, "walkers": walkers}
        (world := folder / "twin.yaml").write_text(yaml.safe_dump(content))
        with closing(Database(folder)) as state:
            saved.save(state, replace(floor_map, map_id=None, masks=frozenset()), 0)
            change_limits(state, **load_limits(self.database).model_dump() | {"emergency_stop": False})
            save_ontology(state, load_ontology(self.database))
            for key, literal in notes.load(self.database).items():
                notes.put(state, key, literal)
        return str(world)


def untried(why: str) -> PhysicsTrial:
    return {"status": "unavailable", "message": why, "minutes": 0.0}


@dataclass(frozen=True)
class _Task:
    folder: Path
    body: BodyOptions
    program: Program
    crash: Crash | None
    minutes: float


class _HurriedWorld(RobotWorld):
    """Waiting tells nothing, so it is cut short, and each question gets its first option."""

    replies = Replies(())

    def do(self, primitive: Primitive, arguments: list[Any]) -> Behaviour[Any]:
        if primitive.name == "choose":
            return doing(next(iter(arguments[1] or ()), None))
        if primitive.name == "charge":
            return self.actions.dock()
        if short_min := {"wait": SHORT_WAIT_MIN, "follow": SHORT_FOLLOW_MIN}.get(primitive.name):
            arguments = [*arguments[:-1], min(arguments[-1], short_min)]
        return super().do(primitive, arguments)

    def returning(self, primitive: Primitive, arguments: dict[str, Any], value: Any) -> Any:
        return self.replies.to(primitive, arguments, value)


def _try(task: _Task, cancelled: threading.Event | None = None) -> PhysicsTrial:
    owner, program, crash = Owner(), task.program, task.crash
    with ExitStack() as stack:
        library = Library(stack.enter_context(closing(Database(task.folder))))
        stack.callback(library.sandbox.close)
        try:
            body = open_body(task.body)
        except InputError as error:
            return untried(f"the simulator can't build this home or robot ({error})")
        stack.callback(body.close, None)
        if missing := [part for name in program.primitives if (part := primitives()[name].missing_on(body.profile))]:
            return untried(f"the simulated robot has no {missing[0]}")
        clock_s = crash.situation.clock.timestamp() if crash else None
        robot = stack.enter_context(closing(Robot(body, library.database, KeepOut(), epoch_s=clock_s, floor=1)))

        def limit(_: object) -> None:
            if robot.percept.time_s >= 60 * task.minutes or (cancelled and cancelled.is_set()):
                owner.cancelled.set()

        robot.listeners.append(limit)
        robot.start_job()
        if (locating := locate(robot, owner)) and locating.status != "done":
            return untried("the robot can't find its place in the twin")
        world = _HurriedWorld(robot, library, program.name, owner)
        world.replies = Replies(crash.returned if crash else ())
        work(robot, job := Job(program.name, program, robot, library, Budget(), owner, world=world), owner)
        return _judged(job, round(robot.percept.time_s / 60, 1), bool(cancelled and cancelled.is_set()))


def _judged(job: Job, minutes: float, cancelled: bool) -> PhysicsTrial:
    """A step may fail because the twin lacks a thing or a person. Only what the skill is to blame for fails it."""
    moves = [event for event in job.run.events if event["do"] in FREE_MOVES or "x" in event]
    blocked = [event for event in moves if event.get("ok") is False]
    hopeless = bool(blocked) and not any(event.get("ok") and event["do"] != "turn" for event in moves)
    if cancelled:
        return CANCELLED
    if job.status == "cancelled":
        return {"status": "done", "message": "The trial's time was up before the skill's end.", "minutes": minutes}
    if job.run.error or job.needs_help or (hopeless and job.run.ran_to_end):
        return {"status": "failed", "message": job.message, "minutes": minutes}
    return {"status": "done" if job.status == "done" else "partial", "message": job.message, "minutes": minutes}
