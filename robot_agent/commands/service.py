"""A robot that stays up between goals. The command line, the console, MQTT and ROS are thin wrappers around this."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from robot_agent.body import TICK_S
from robot_agent.commands.desk import Desk, Owner, Report, Settings, check_goal
from robot_agent.commands.notices import Notices
from robot_agent.commands.robot import Robot, Tick
from robot_agent.commands.run import IfNew, RunOptions, do_goal, write_report
from robot_agent.commands.schedules import take_due
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.library.sandbox import Program
from robot_agent.motion.pilot import Behaviour
from robot_agent.planner.budget import Budget
from robot_agent.runtime.journal import Journal
from robot_agent.runtime.stop import STOPPED
from robot_agent.safety.records import Wish

REPORTS_KEPT = 20
MAX_SAID = 200
SCHEDULES_EVERY_S = 2.0
HAND_LIFE_S = 0.35  # a command from the owner's hand lapses after this
PATIENCE_S = 20.0
Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass
class _Order:
    number: int
    goal: str
    settings: Settings
    options: RunOptions
    program: Program | None
    cancelled: threading.Event = field(default_factory=threading.Event)
    progress: str = "starting"
    said: list[str] = field(default_factory=list)
    report: Report | None = None


class Service:
    """`serve` runs in one thread, and the other methods may be called from any."""

    def __init__(self, robot: Robot, desk: Desk, announce: Callable[[str], object] = lambda _: None) -> None:
        self.robot, self.settings = robot, desk.settings
        self.notices = Notices(desk.library.database)
        self._desk, self._announce = desk, announce
        self._lock = threading.Lock()
        self._orders: deque[_Order] = deque(maxlen=REPORTS_KEPT)
        self._closing = threading.Event()
        self._errands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._hand = Wish(), 0.0
        self._last_stop: Report | None = None
        self._schedules_read = time.monotonic()
        self._was_stopped = False
        self._journal = Journal(desk.library.database)
        if entry := self._journal.interrupted():
            announce(entry.offer)
            self.notices.add("interrupted", entry.offer)
        robot.on_notice = lambda text: self.notices.add("fault", f"{text[0].upper()}{text[1:]}.")
        robot.start_job()
        robot.end_job()
        robot.maps.mark_used()
        robot.listeners.append(self._after_tick)

    def submit(
        self, goal: str, settings: Settings | None = None, out: Path | None = None, *,
        program: Program | None = None, instead: bool = False, if_new: IfNew | None = None,
        finished: tuple[tuple[str, str], ...] = (),
    ) -> int:  # fmt: skip
        """With `instead`, whatever the robot is doing gives way."""
        goal, own, settings = check_goal(goal), self.settings, settings or self.settings
        if not settings.endpoint:
            settings = replace(
                settings, endpoint=own.endpoint, onboard_first=settings.onboard_first or own.onboard_first
            )
        if settings.budget == Budget():
            settings = replace(settings, budget=own.budget)
        options = RunOptions(out and writable_folder(out), if_new=if_new, finished=finished)
        self.robot.stop.sync()
        with self._lock:
            if self.robot.stopped:
                raise InputError(STOPPED)
            if not (instead and self._orders and self._current() is self._orders[-1]):
                self.check_idle()
            self.cancel()
            number = self._orders[-1].number + 1 if self._orders else 1
            self._orders.append(_Order(number, goal, settings, options, program))
        return number

    def go_on(self, settings: Settings | None = None, out: Path | None = None) -> int:
        """With the job that a restart cut short."""
        entry = self._journal.to_go_on()
        return self.submit(entry.goal, settings, out, program=entry.program, finished=tuple(entry.finished))

    def dismiss(self, number: int) -> None:
        if self.notices.dismiss(number) == "interrupted":
            self._journal.forget()

    def cancel(self) -> None:
        for order in list(self._orders):
            order.cancelled.set()

    def pause(self, on: bool) -> None:
        self.robot.agent.paused = on and self._current() is not None

    def emergency_stop(self, on: bool) -> None:
        if on:
            self.robot.stop.press()
            self.cancel()
        self.robot.stop.set(on)

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        """By hand, through the safety filter. It must be repeated, or the robot stops."""
        if speed_m_s or turn_rad_s:
            self.check_idle()
            if self.robot.stopped:
                raise InputError(STOPPED)
            belief = self.robot.agent.belief
            if f"room {belief.known.rooms.number_at(belief.pose.xy)}" in belief.known.barred:
                raise InputError("A house rule closes this room now. See `robot-agent ontology`.")
        self._hand = Wish(speed_m_s, turn_rad_s), time.monotonic() + HAND_LIFE_S

    def check_idle(self) -> None:
        if busy := self._current():
            raise InputError(f'The robot is busy with "{busy.goal}". Wait, or cancel that.')

    def between_ticks(self, errand: Callable[[], Result]) -> Result:
        """The belief belongs to the thread that ticks, so others read and change it through this."""
        future: Future[Result] = Future()
        self._errands.put((errand, future))
        if not wait([future], PATIENCE_S).done and future.cancel():
            raise InputError("The robot is not answering. Try again.")
        return future.result()

    def close(self) -> None:
        self._closing.set()
        self.cancel()

    def status(self, number: int | None = None) -> Report:
        """Of the robot, and of that job or else the newest."""
        robot, current = self.robot, self._current()
        order = next((order for order in reversed(list(self._orders)) if number in (None, order.number)), None)
        job = order and {key: getattr(order, key) for key in ("number", "goal", "progress", "said", "report")}
        working = "idle" if not current else "paused" if robot.agent.paused else "working"
        return {
            "state": "stopped" if robot.stopped else working,
            "fault": robot.fault,
            "battery_percent": round(robot.percept.battery_percent, 1),
            "docked": robot.percept.docked,
            "pose": [round(value, 3) for value in robot.agent.belief.pose],
            "lacks": list(robot.profile.lacks),
            "floor": None if (known := robot.agent.belief.known).provisional else known.map_id,
            "job": job,
            "last_stop": self._last_stop,
            "notices": self.notices.open,
        }

    def serve(self, speed: float = 1.0) -> None:
        """Until `close`. A simulated body runs at `speed` times real time."""
        robot = self.robot
        if robot.body.lockstep:
            robot.listeners.append(lambda _: time.sleep(TICK_S / speed))
        while not self._closing.is_set():
            if order := self._current():
                self._announce(f"Starting: {order.goal}")
                robot.agent.behaviour = None
                report = self._carry_out(order)
                self._announce(f"Ended as {report['status']}: {order.goal}. {report.get('message', '')}".strip())
                if not robot.stopped:
                    self._stopped(f'"{order.goal}" ended as {report["status"]}. {report.get("message", "")}'.strip())
                self.notices.after_job(order.goal, report)
                with suppress(InputError):
                    if not self._journal.interrupted():
                        self.notices.withdraw("interrupted")
                robot.agent.paused, order.report = False, report
            else:
                robot.agent.behaviour = robot.agent.behaviour or self._by_hand()
                robot.tick()
                if robot.agent.trapped and not any(n["text"] == robot.agent.trapped for n in self.notices.open):
                    self.notices.add("stuck", robot.agent.trapped)
                self._start_what_is_due()

    def _by_hand(self) -> Behaviour[None]:
        self.robot.agent.by_hand = True
        self.robot.agent.apply_rules()
        while True:
            wish, until = self._hand
            yield wish if time.monotonic() < until else Wish()

    def _after_tick(self, tick: Tick) -> None:
        command, reason = tick.verdict.command, tick.verdict.reason
        if reason and reason != "emergency stop" and not (command.speed_m_s or command.turn_rad_s):
            self._stopped(f"Safety held it: {reason}.")
        if self.robot.stopped and not self._was_stopped:
            self._stopped("The emergency stop was pressed.")
        self._was_stopped = self.robot.stopped
        while not self._errands.empty():
            errand, future = self._errands.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(errand())
                except Exception as error:  # it belongs to whoever asked
                    future.set_exception(error)

    def _stopped(self, why: str) -> None:
        self._last_stop = {"why": why, "at_s": round(time.time())}

    def _start_what_is_due(self) -> None:
        if time.monotonic() < self._schedules_read + SCHEDULES_EVERY_S:
            return
        self._schedules_read, now, database = time.monotonic(), datetime.now(), self._desk.library.database
        with suppress(InputError):  # another way in was quicker
            held_until = now if self.robot.stopped else datetime.fromtimestamp(self.robot.stop.released_s)
            while goal := take_due(database, now, held_until):
                self._announce(skipped := f'"{goal[:80]}" was skipped, as it fell due during the emergency stop.')
                self.notices.add("missed", skipped)
            if goal := take_due(database, now):
                self.submit(goal, if_new="refuse")  # nobody is there to see new code

    def _current(self) -> _Order | None:
        return next((order for order in list(self._orders) if order.report is None), None)

    def _while_ticking(self, work: Callable[[], Report]) -> Report:
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(work)
            while not future.done():
                self.robot.tick()
        return future.result()

    def _carry_out(self, order: _Order) -> Report:
        def tell(text: str) -> None:
            if len(order.said) < MAX_SAID:
                order.said = [*order.said, text]
                self.notices.add("said", text)

        started, desk = time.monotonic(), replace(self._desk, settings=order.settings)
        owner = Owner(
            lambda text: setattr(order, "progress", text), tell, cancelled=order.cancelled, shutting_down=self._closing
        )
        try:
            report = do_goal(order.goal, self.robot, order.options, desk, owner, order.program, self._while_ticking)
            return write_report(report, order.options.out, started)
        except (InputError, OSError) as error:
            return {"status": "error", "message": str(error)}
        except Exception as error:  # one bad job must not take the robot off the air
            log.exception("The job failed")
            return {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
