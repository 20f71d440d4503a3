"""A robot that stays up between goals. Other threads read it through `view`, and change it through a queue."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from robot_agent.belief.floormap import FloorMap
from robot_agent.body import TICK_S, Pose
from robot_agent.errors import InputError
from robot_agent.library.library import Library
from robot_agent.owner import Owner, Question, check_goal
from robot_agent.planner.models import Settings
from robot_agent.reports import JobView, Photo, QuestionView, RobotStatus, RunReport, SkillReport
from robot_agent.rules.schedules import take_due
from robot_agent.runtime.goal import Order, carry_out, write_report
from robot_agent.runtime.idle import Idle
from robot_agent.runtime.journal import Journal
from robot_agent.runtime.lessons import OpenLesson
from robot_agent.runtime.notices import Notices
from robot_agent.runtime.plan import live_plan
from robot_agent.runtime.robot import Robot, Tick
from robot_agent.runtime.stop import STOPPED
from robot_agent.runtime.triggers import Triggers
from robot_agent.runtime.view import MapView, View
from robot_agent.safety.filter import sensor_fault
from robot_agent.safety.records import Wish
from robot_agent.store import maps, runs

REPORTS_KEPT = 20
MAX_SAID = 200
MAX_READINGS = 4
SCHEDULES_EVERY_S = 2.0
PATIENCE_S = 20.0
Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Service:
    """`serve` runs in the thread that ticks, and the other public methods may be called from any other."""

    def __init__(
        self, robot: Robot, library: Library, settings: Settings, announce: Callable[[str], object] = lambda _: None
    ) -> None:
        self.settings, self.stop, self.threads = settings, robot.stop, robot.threads
        self.journal, self.notices = Journal(library.database), Notices(library.database, robot.threads.write)
        self.lesson: OpenLesson | None = None
        self.watchers: list[Callable[[View], None]] = []  # called on the tick, so each must be quick
        self._robot, self._library, self._announce = robot, library, announce
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._jobs: deque[tuple[Order, JobView]] = deque(maxlen=REPORTS_KEPT)
        self._requests: queue.SimpleQueue[tuple[Callable[[Robot], Any], Future[Any]]] = queue.SimpleQueue()
        self._readings: set[threading.Event] = set()
        self._paused = self._was_stopped = False
        self._triggers = Triggers(robot, library, lambda text: self.notices.add("missed", text))
        self._question: tuple[int, Question] | None = None
        self._idle, self._ticked_s = Idle(robot, self._triggers), robot.percept.time_s
        self._last_stop: dict[str, str | int] | None = None
        if entry := self.journal.interrupted():
            announce(entry.offer)
            self.notices.add("interrupted", entry.offer)
        robot.on_notice = lambda text: self.notices.add("fault", f"{text[0].upper()}{text[1:]}.")
        robot.listeners.append(self._after_tick)
        self.view = View.of(robot)
        maps.mark_used(library.database, self.view.floor, time.time())

    def submit(self, order: Order, instead: bool = False) -> int:
        """With `instead`, whatever the robot is doing gives way. The service's own settings fill the order's gaps."""
        settings, goal = order.settings.or_else(self.settings), check_goal(order.goal)

        def tell(text: str) -> None:
            if len(job["said"]) < MAX_SAID:
                job["said"] = [*job["said"], text]
                self.notices.add("said", text)

        def show(photo: Photo) -> None:
            job["photos"] = [*job["photos"], photo]
            self.notices.add("photo", photo["caption"] or f"Photo {photo['number']}", photo["number"])

        def expect(minutes: float) -> None:
            job["expected_minutes"] = round(minutes, 1)

        self.stop.sync()
        with self._lock:
            self._check_not_stopped()
            if not (instead and self._jobs and self._current() is self._jobs[-1]):
                self.check_idle()
            self._cancel_jobs()
            number = self._jobs[-1][1]["number"] + 1 if self._jobs else 1
            job: JobView = {
                "number": number,
                "goal": goal,
                "progress": "starting",
                "minutes": 0.0,
                "expected_minutes": None,
                "said": [],
                "photos": [],
                "report": None,
            }
            owner = Owner(
                lambda text: job.update({"progress": text}), tell, shutting_down=self._closing, ask=self._ask, show=show
            )
            self._jobs.append((replace(order, goal=goal, owner=owner, settings=settings, on_estimate=expect), job))
        return number

    def teach(self, goal: str, teaching: Callable[[Owner], SkillReport]) -> int:
        """A new lesson ends the one before."""
        with self._lock:
            if old := self.lesson:
                old.cancelled.set()
            self.lesson = lesson = OpenLesson(old.shown["number"] + 1 if old else 1, goal)
        self.threads.start("lesson", lambda: lesson.run(teaching), lesson.cancelled.set)
        return lesson.shown["number"]

    def answer(self, text: str, number: int | None = None) -> None:
        """With a number, a late answer can't be taken for one to the next question."""
        asked = self._question
        if not asked or asked[1].reply.done() or number not in (None, asked[0]):
            raise InputError("No question is open." if number is None else "That question is no longer open.")
        asked[1].answer(text)

    @contextmanager
    def reading(self) -> Iterator[threading.Event]:
        """While a sentence is read. The event is set if a cancel overtakes it."""
        with self._lock:
            if len(self._readings) >= MAX_READINGS:
                raise InputError(f"The robot is still reading {MAX_READINGS} sentences. Wait for its reply.")
            self._readings.add(cancelled := threading.Event())
        try:
            yield cancelled
        finally:
            self._readings.discard(cancelled)

    def cancel(self, number: int | None = None) -> None:
        """That job, or else everything."""
        for cancelled in [] if number else list(self._readings):
            cancelled.set()
        self._cancel_jobs(number)

    def _cancel_jobs(self, number: int | None = None) -> None:
        for order, job in list(self._jobs):
            if number in (None, job["number"]):
                order.owner.cancelled.set()

    def pause(self, on: bool) -> None:
        self._paused = on and self._current() is not None

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        """By hand, through the safety filter. It must be repeated, or the robot stops."""
        if speed_m_s or turn_rad_s:
            self.check_idle()
            self._check_not_stopped()
            if self.view.in_barred_room:
                raise InputError("A house rule closes this room now. See `robot-agent ontology`.")
        self._idle.drive(Wish(speed_m_s, turn_rad_s))

    def check_idle(self) -> None:
        if busy := self._current():
            raise InputError(f'The robot is busy with "{busy[0].goal}". Wait, or cancel that.')

    def request(self, work: Callable[[Robot], Result]) -> Result:
        """It is done between two ticks, so it must be quick."""
        future: Future[Result] = Future()
        self._requests.put((work, future))
        deadline = time.monotonic() + PATIENCE_S
        while not (wait([future], 0.2).done or self._closing.is_set() or time.monotonic() > deadline):
            pass
        if future.cancel():
            raise InputError("The robot is not answering. Try again.")
        return future.result()

    def read_map(self) -> MapView:
        return self.request(MapView.of)

    def edit_map(self, edit: Callable[[FloorMap], Result]) -> Result:
        """It holds from the next tick, and is stored before this returns."""

        def apply(robot: Robot) -> Result:
            floor_map = robot.agent.belief.floor_map
            if floor_map.provisional:
                raise InputError(
                    "The robot isn't sure which floor it is on. Give it a goal, or choose the floor first."
                )
            if not floor_map.graph.keyframes:
                raise InputError("There is no map yet.")
            robot.take_changes()
            return edit(floor_map)

        result = self.request(apply)
        while not self.request(Robot.write_map).result():
            pass
        return result

    def change_floor(self, among: list[int], chosen: bool) -> None:
        """To one of these floors, or with none to a new one."""
        self.check_idle()
        percept, placed = self.request(lambda robot: (robot.percept, robot.agent.belief.placed))
        if fault := sensor_fault(percept):
            raise InputError(f"The robot can't tell where it is, as {fault}.")
        placement = self._robot.floors.find(among, percept, chosen)
        if chosen and placed and placement.floor_map.provisional and not self.view.provisional:
            raise InputError("The robot doesn't recognise that floor from here. Carry it there, or onto its dock.")

        def settle(robot: Robot) -> None:
            self.check_idle()
            robot.settle(placement._replace(here=placement.here.then(percept.odometry.to(robot.percept.odometry))))

        self.request(settle)
        maps.mark_used(self._library.database, self.view.floor, time.time())

    def place(self, pose: Pose) -> None:
        """See `Robot.take_hint`."""
        if self.view.provisional:
            self.check_idle()
        self.request(lambda robot: robot.take_hint(pose))

    def close(self) -> None:
        self._closing.set()
        self.cancel()

    def status(self, number: int | None = None) -> RobotStatus:
        """Of the robot, and of that job or else the newest."""
        view, stopped = self.view, self._robot.stopped
        return {
            "status": "done",
            "state": "stopped"
            if stopped
            else "idle"
            if not self._current()
            else "paused"
            if self._paused
            else "working",
            "fault": view.fault,
            "battery_percent": round(view.percept.battery_percent, 1),
            "docked": view.percept.docked,
            "pose": [round(value, 3) for value in view.pose],
            "lacks": list(view.profile.lacks),
            "floor": view.floor,
            "job": next((job.copy() for _, job in reversed(list(self._jobs)) if number in (None, job["number"])), None),
            "last_stop": self._last_stop,
            "notices": self.notices.open,
            "lesson": self.lesson.shown if self.lesson else None,
            "frames": view.frames,
            "question": self._open_question(),
        }

    def serve(self, speed: float = 1.0) -> None:
        """Until `close`. A simulated body runs at `speed` times real time."""
        robot = self._robot
        if robot.body.lockstep:
            robot.listeners.append(lambda _: time.sleep(TICK_S / speed))
        self.threads.start("schedules", self._start_what_is_due, self.close)
        while not self._closing.is_set():
            if current := self._current():
                robot.agent.behaviour = None
                report = self._carry_out(current[0])
                self._paused, current[1]["report"] = False, report
            else:
                self._idle.choose_behaviour()
                robot.tick()
                if robot.agent.trapped and not any(n["text"] == robot.agent.trapped for n in self.notices.open):
                    self.notices.add("stuck", robot.agent.trapped)

    def _check_not_stopped(self) -> None:
        if self._robot.stopped:
            raise InputError(STOPPED)

    def _ask(self, question: Question) -> None:
        self._question = self._question[0] + 1 if self._question else 1, question
        self._announce(f"Asking: {question}")

    def _open_question(self) -> QuestionView | None:
        if not (asked := self._question) or asked[1].reply.done():
            return None
        return {"number": asked[0], "text": asked[1].text, "options": list(asked[1].options)}

    def _after_tick(self, tick: Tick) -> None:
        robot, command, reason = self._robot, tick.verdict.command, tick.verdict.reason
        if robot.stopped and not self._was_stopped:
            self._stopped("The emergency stop was pressed.")
        elif reason and not (robot.stopped or self._was_stopped or command.speed_m_s or command.turn_rad_s):
            self._stopped(f"Safety held it: {reason}.")
        self._was_stopped, robot.agent.paused, self.view = robot.stopped, self._paused, View.of(robot, tick, self.view)
        if (current := self._current()) and not self._paused:
            current[1]["minutes"] += (tick.percept.time_s - self._ticked_s) / 60
        self._ticked_s = tick.percept.time_s
        if goal := self._triggers.due(idle=not current):
            robot.threads.write(partial(self._start_unasked, goal))
        for watcher in self.watchers:
            watcher(self.view)
        while not self._requests.empty():
            work, future = self._requests.get()
            if future.set_running_or_notify_cancel():
                try:
                    result = work(robot)
                    self.view = replace(View.of(robot, tick), frame=self.view.frame, frames=self.view.frames)
                    future.set_result(result)
                except Exception as error:  # it belongs to whoever asked
                    future.set_exception(error)

    def _stopped(self, why: str) -> None:
        self._last_stop = {"why": why, "at_s": round(time.time())}

    def _start_what_is_due(self) -> None:
        database = self._library.database
        while not self._closing.wait(SCHEDULES_EVERY_S):
            with suppress(InputError):  # another way in was quicker
                now = datetime.now()
                held_until = now if self._robot.stopped else datetime.fromtimestamp(self.stop.released_s)
                while goal := take_due(database, now, held_until):
                    self._announce(skipped := f'"{goal[:80]}" was skipped, as it fell due during the emergency stop.')
                    self.notices.add("missed", skipped)
                if not self._current() and (goal := take_due(database, now)):
                    self._start_unasked(goal)

    def _start_unasked(self, goal: str) -> None:
        with suppress(InputError):
            self.submit(Order(goal, if_new="refuse"))  # nobody is there to see new code

    def _current(self) -> tuple[Order, JobView] | None:
        return next((each for each in list(self._jobs) if each[1]["report"] is None), None)

    def _while_ticking(self, slow: Callable[[], Result]) -> Result:
        with ThreadPoolExecutor(1, "job") as thread:
            future = thread.submit(slow)
            while not future.done():
                self._robot.tick()
        return future.result()

    def _keep_details(self, report: RunReport, now: MapView) -> None:
        brief = {key: value for key, value in report.items() if key != "interventions"}
        runs.add(
            self._library.database, report["episode"], {"report": brief, "plan": live_plan(now, self.view.profile)}
        )

    def _carry_out(self, order: Order) -> RunReport:
        started = time.monotonic()
        self._announce(f"Starting: {order.goal}")
        try:
            report = carry_out(order, self._robot, self._library, self._while_ticking)
            report = self._while_ticking(lambda: write_report(report, order.out, started))
            if "episode" in report:
                self._while_ticking(partial(self._keep_details, report, MapView.of(self._robot)))
        except (InputError, OSError) as error:
            report = {"status": "error", "message": str(error)}
        except Exception as error:  # one bad job must not take the robot off the air
            log.exception("The job failed")
            report = {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
        self._announce(f"Ended as {report['status']}: {order.goal}. {report.get('message', '')}".strip())
        if not self._robot.stopped:
            self._stopped(f'"{order.goal}" ended as {report["status"]}. {report.get("message", "")}'.strip())
        with suppress(InputError):
            self._while_ticking(lambda: self.notices.after_job(order.goal, report))
            if not self.journal.interrupted():
                self.notices.withdraw("interrupted")
        return report
