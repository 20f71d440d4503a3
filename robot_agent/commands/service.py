"""A robot that stays up between goals. `serve` and the ROS agent node are thin wrappers around this."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from robot_agent.body import TICK_S
from robot_agent.commands.desk import Desk, Owner, Report, Settings, check_goal
from robot_agent.commands.limits import change_limits
from robot_agent.commands.robot import Robot
from robot_agent.commands.run import RunOptions, do_goal, write_report
from robot_agent.commands.schedules import take_due
from robot_agent.errors import InputError
from robot_agent.files import make_folder

REPORTS_KEPT = 20
MAX_SAID = 200
SCHEDULES_EVERY_S = 2.0
log = logging.getLogger(__name__)


@dataclass
class _Order:
    number: int
    goal: str
    settings: Settings
    out: Path | None
    cancelled: threading.Event = field(default_factory=threading.Event)
    progress: str = "starting"
    said: list[str] = field(default_factory=list)
    report: Report | None = None


class Service:
    """`serve` runs in one thread, and the other methods may be called from any."""

    def __init__(self, robot: Robot, desk: Desk, announce: Callable[[str], object] = lambda _: None) -> None:
        self.robot = robot
        self._desk, self._announce = desk, announce
        robot.take_limits()
        self._lock = threading.Lock()
        self._orders: deque[_Order] = deque(maxlen=REPORTS_KEPT)
        self._closing = threading.Event()
        self._schedules_read = 0.0

    def submit(self, goal: str, settings: Settings | None = None, out: Path | None = None) -> int:
        goal, own = check_goal(goal), self._desk.settings
        settings = replace(settings, endpoint=settings.endpoint or own.endpoint) if settings else own
        with self._lock:
            if self.robot.guard.emergency_stop:
                raise InputError("The emergency stop is on. Clear it with `robot-agent resume`.")
            if busy := self._current():
                raise InputError(f'The robot is busy with "{busy.goal}". Wait, or use `robot-agent cancel`.')
            number = self._orders[-1].number + 1 if self._orders else 1
            self._orders.append(_Order(number, goal, settings, out and make_folder(out)))
        return number

    def cancel(self) -> None:
        if order := self._current():
            order.cancelled.set()

    def emergency_stop(self, on: bool) -> None:
        self.robot.guard.emergency_stop = on
        change_limits(self._desk.library.database, emergency_stop=on)  # so that it outlasts a restart
        if on:
            self.cancel()

    def close(self) -> None:
        self._closing.set()
        self.cancel()

    def status(self, number: int | None = None) -> Report:
        """Of the robot, and of that job or else the newest."""
        robot, current = self.robot, self._current()
        order = next((order for order in reversed(list(self._orders)) if number in (None, order.number)), None)
        job = order and {key: getattr(order, key) for key in ("number", "goal", "progress", "said", "report")}
        return {
            "state": "stopped" if robot.guard.emergency_stop else "working" if current else "idle",
            "fault": robot.fault,
            "battery_percent": round(robot.percept.battery_percent, 1),
            "docked": robot.percept.docked,
            "pose": [round(value, 3) for value in robot.agent.belief.pose],
            "lacks": list(robot.profile.lacks),
            "job": job,
        }

    def serve(self, speed: float = 1.0) -> None:
        """Until `close`. A simulated body runs at `speed` times real time."""
        if self.robot.body.lockstep:
            self.robot.listeners.append(lambda _: time.sleep(TICK_S / speed))
        while not self._closing.is_set():
            if order := self._current():
                self._announce(f"Starting: {order.goal}")
                report = self._carry_out(order)
                self._announce(f"Ended as {report['status']}: {order.goal}. {report.get('message', '')}".strip())
                order.report = report
            else:
                self.robot.tick()
                self._start_what_is_due()

    def _start_what_is_due(self) -> None:
        if time.monotonic() > self._schedules_read + SCHEDULES_EVERY_S and not self.robot.guard.emergency_stop:
            self._schedules_read = time.monotonic()
            with suppress(InputError):  # another way in was quicker
                if goal := take_due(self._desk.library.database, datetime.now()):
                    self.submit(goal)

    def _current(self) -> _Order | None:
        return self._orders[-1] if self._orders and self._orders[-1].report is None else None

    def _carry_out(self, order: _Order) -> Report:
        def tell(text: str) -> None:
            order.said = [*order.said, text][:MAX_SAID]

        started, desk = time.monotonic(), replace(self._desk, settings=order.settings)
        owner = Owner(lambda text: setattr(order, "progress", text), tell, cancelled=order.cancelled)
        try:
            return write_report(do_goal(order.goal, self.robot, RunOptions(order.out), desk, owner), order.out, started)
        except (InputError, OSError) as error:
            return {"status": "error", "message": str(error)}
        except Exception as error:  # one bad job must not take the robot off the air
            log.exception("The job failed")
            return {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
