"""Ticks a robot through one piece of work, and ends that when the owner or a fault says so."""

import time
from abc import ABC, abstractmethod

from robot_agent.library.sandbox import MAX_JOB_H
from robot_agent.motion.pilot import Behaviour
from robot_agent.owner import Owner
from robot_agent.reports import Status
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.stop import STOPPED

SENSOR_PATIENCE_S = 60.0
PROGRESS_EVERY_S = 0.2


class Task(ABC):
    """A behaviour with an outcome."""

    def __init__(self) -> None:
        self.status: Status | None = None  # until it ends
        self.message = ""
        self.outside = ""  # what ended it, if neither the skill nor the home did
        self.needs_help = False

    @abstractmethod
    def behaviour(self) -> Behaviour[None]: ...

    def end(self, status: Status, message: str = "", outside: bool = False) -> None:
        self.status, self.message, self.outside = status, message, message * outside


def work(robot: Robot, task: Task, owner: Owner) -> None:
    """Tick until the task ends."""
    robot.agent.behaviour = task.behaviour()
    started_s, shown = robot.percept.time_s, 0.0
    while task.status is None:
        now_s, belief = robot.percept.time_s, robot.agent.belief
        if robot.stopped_in_job:
            task.end("cancelled", STOPPED if robot.stopped else "The emergency stop was pressed.", outside=True)
        elif owner.cancelled.is_set():
            task.end("cancelled", "Stopped. The map is kept.", outside=True)
        elif now_s > robot.sound_s + SENSOR_PATIENCE_S:
            task.end("failed", f"Gave up after {SENSOR_PATIENCE_S:g} s: {robot.fault}.", outside=True)
        elif robot.percept.battery_percent <= 0 and not robot.percept.docked:
            task.end("failed", "The battery is empty. Please carry the robot to its dock.", outside=True)
        elif trouble := robot.agent.needs_help:
            task.needs_help = True
            task.end("failed", trouble, outside=True)
        elif now_s > started_s + 3600 * MAX_JOB_H:
            task.end("failed", f"The skill was still running after {MAX_JOB_H} hours.")
        else:
            robot.tick()
        if time.monotonic() > shown + PROGRESS_EVERY_S:
            shown, minutes = time.monotonic(), (now_s - started_s) / 60
            facts = f"{minutes:.1f} min, {belief.driven_m:.0f} m driven, battery {belief.battery.percent:.0f}%"
            fault = robot.standstill
            owner.progress(f"{f'waiting, as {fault}' if fault else robot.agent.pilot.activity}: {facts}")
