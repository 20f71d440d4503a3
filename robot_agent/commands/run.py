"""Does one goal, from the first tick to the report."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from robot_agent.body import BodyOptions
from robot_agent.commands.job import Job
from robot_agent.commands.report import floor_report
from robot_agent.commands.robot import Robot, open_body
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.gridmap import read_map
from robot_agent.library.library import Library
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import SkillError
from robot_agent.names import words
from robot_agent.planner.client import Endpoint, UnavailableError
from robot_agent.planner.compose import compose
from robot_agent.safety.filter import sensor_fault
from robot_agent.safety.zones import KeepOut
from robot_agent.store.database import Database

MAX_GOAL_CHARS = 1000
SENSOR_PATIENCE_S = 60.0
MAX_JOB_S = 48 * 3600.0
PROGRESS_EVERY_S = 0.2


@dataclass(frozen=True)
class RunOptions:
    state: Path | None = None
    out: Path | None = None
    robot: str | None = None
    body: BodyOptions = field(default_factory=BodyOptions)
    keep_out: Path | None = None
    remap: bool = False
    endpoint: Endpoint | None = None


@dataclass(frozen=True)
class Watcher:
    """How a way in follows a job, and cancels it."""

    progress: Callable[[str], None] = lambda _: None
    tell: Callable[[str], None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)


def check_goal(goal: str) -> str:
    if len(goal) > MAX_GOAL_CHARS or not words(goal):
        raise InputError(f'Give a goal of up to {MAX_GOAL_CHARS:,} characters, such as "clean the house".')
    return " ".join(goal.encode(errors="replace").decode().split())


def run_goal(goal: str, options: RunOptions, watcher: Watcher) -> dict[str, Any]:
    started = time.monotonic()
    report: dict[str, Any] = {"goal": check_goal(goal)}
    keep_out = KeepOut(read_map(options.keep_out) if options.keep_out else None)
    for given in (options.keep_out, options.body.world):
        if given and options.out and Path(given).resolve() == (options.out / "map.yaml").resolve():
            raise InputError(f"The robot's own map would overwrite {given}. Choose another --out.")
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(options.state)))
        sandbox = stack.enter_context(closing(Sandbox()))
        out = options.out and make_folder(options.out)
        body = open_body(options.robot, options.body)
        stack.callback(lambda: report.update(body.close(out)))
        robot = Robot(body, database, keep_out, options.remap)
        stack.callback(robot.background.close)
        chosen = _choose(report["goal"], robot, sandbox, options.endpoint)
        if isinstance(chosen, Program):
            job = Job(chosen, sandbox, robot.agent.pilot, watcher.tell)
            stack.callback(robot.save)
            _work(robot, job, watcher)
            report |= {"status": job.status, "message": job.message, "skill": chosen.name, "events": job.events}
            report |= {"recharges": job.actions.recharges, **floor_report(robot, report, out)}
        else:
            report |= chosen
        report |= {
            "sim_seconds": round(robot.percept.time_s - robot.started_s, 1),
            "tick_ms_p99": round(float(np.percentile(robot.tick_ms or [0], 99)), 2),
            "docked": robot.percept.docked,
            "battery_percent": robot.percept.battery_percent,
            "on_saved_map": robot.on_saved_map,
            "safety_interventions": dict(robot.interventions),
        }
    report["wall_seconds"] = round(time.monotonic() - started, 1)
    if out:
        (out / "report.json").write_text(json.dumps(report, indent=1))
    return report


def _choose(goal: str, robot: Robot, sandbox: Sandbox, endpoint: Endpoint | None) -> Program | dict[str, Any]:
    known, library = robot.agent.belief.known, Library()
    home = Vocabulary([room.name for room in known.rooms.all], list(known.things))
    if program := library.known_goal(goal, home):
        return program
    if endpoint is None:
        nearest = [{"name": skill.name, "description": skill.description} for skill in library.nearest(goal, 3)]
        message = "No skill is known by that goal, and no model is named. Add --llm-url and --model to plan one."
        return {"status": "unavailable", "message": message, "nearest": nearest}
    try:
        return compose(goal, home, library, sandbox, endpoint)
    except (UnavailableError, SkillError) as error:
        return {"status": "failed" if isinstance(error, SkillError) else "unavailable", "message": str(error)}


def _work(robot: Robot, job: Job, watcher: Watcher) -> None:
    robot.agent.behaviour = job.behaviour()
    shown = 0.0
    try:
        while job.status == "running":
            now_s, belief = robot.percept.time_s, robot.agent.belief
            if watcher.cancelled.is_set():
                job.end("cancelled", "Stopped. The map is kept.")
            elif now_s > robot.sound_s + SENSOR_PATIENCE_S:
                job.end("failed", f"Gave up after {SENSOR_PATIENCE_S:g} s: {sensor_fault(robot.percept)}.")
            elif robot.percept.battery_percent <= 0 and not robot.percept.docked:
                job.end("failed", "The battery is empty. Please carry the robot to its dock.")
            elif now_s > robot.started_s + MAX_JOB_S:
                job.end("failed", f"The skill was still running after {MAX_JOB_S / 3600:g} hours.")
            else:
                robot.tick()
            if time.monotonic() > shown + PROGRESS_EVERY_S:
                shown, minutes = time.monotonic(), (now_s - robot.started_s) / 60
                facts = f"{minutes:.1f} min, {belief.driven_m:.0f} m driven, battery {belief.battery.percent:.0f}%"
                watcher.progress(f"{robot.agent.pilot.activity}: {facts}")
    finally:
        robot.halt()
