"""Opens a robot, for one goal or to serve it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from robot_agent.body import Body, BodyOptions
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.gridmap import read_map
from robot_agent.library.sandbox import Program
from robot_agent.operations.context import Context
from robot_agent.operations.goals import other_requests
from robot_agent.owner import check_goal
from robot_agent.reports import RunReport
from robot_agent.rules.limits import note_real_robot
from robot_agent.runtime.goal import IfNew, Order, carry_out, write_report
from robot_agent.runtime.journal import Journal
from robot_agent.runtime.robot import Robot, open_body
from robot_agent.safety.zones import KeepOut
from robot_agent.store.robot import load_profile, note_simulated_robot, save_profile


@dataclass(frozen=True)
class RunOptions:
    """Which robot to open, and how."""

    out: Path | None = None
    body: BodyOptions = field(default_factory=BodyOptions)
    keep_out: Path | None = None
    remap: bool = False
    if_new: IfNew | None = None
    record: Path | None = None
    detector: Path | None = None
    clock_s: float | None = None  # the date and time at the start, for a simulation
    floor: int | str | None = None
    answers: tuple[str, ...] = ()
    opener: Callable[[BodyOptions], Body] = open_body


@contextmanager
def open_robot(options: RunOptions, context: Context, facts: dict[str, Any]) -> Iterator[Robot]:
    """`facts` receives what the body reports as it closes."""
    keep_out = KeepOut(read_map(options.keep_out) if options.keep_out else None)
    for given in (options.keep_out, options.body.world):
        if given and options.out and Path(given).resolve() == (options.out / "map.yaml").resolve():
            raise InputError(f"The robot's own map would overwrite {given}. Choose another --out.")
    out, database = options.out and writable_folder(options.out), context.database
    database.check_writable()
    body = options.opener(options.body)
    try:
        if not body.lockstep:
            note_real_robot(database)
        else:
            profile = Path(options.body.robot).expanduser()
            note_simulated_robot(database, str(profile.resolve()) if profile.is_file() else options.body.robot)
        camera = load_profile(database).camera
        start: dict[str, Any] = {"detector": options.detector, "epoch_s": options.clock_s, "floor": options.floor}
        with closing(Robot(body, database, keep_out, options.remap, **start)) as robot:
            if not options.body.camera:  # it is only switched off, so skills may still be written for it
                save_profile(database, replace(body.profile, camera=camera))
            yield robot
    finally:
        facts.update(body.close(out))


def run_goal(goal: str | None, options: RunOptions, context: Context, program: Program | None = None) -> RunReport:
    """With no goal, the job that a restart cut short goes on."""
    started, facts, journal = time.monotonic(), dict[str, Any](), Journal(context.database)
    order = Order("", context.owner, context.settings, program, options.if_new, options.out, options.answers)
    order.other_requests = other_requests(context, yes=options.if_new == "learn")
    order = order.going_on(journal) if goal is None else replace(order, goal=check_goal(goal))
    with open_robot(options, context, facts) as robot, ExitStack() as stack:
        if goal and (entry := journal.interrupted()):
            context.owner.tell(facts.setdefault("interrupted", entry.offer))
        if options.record:
            from robot_agent.recording.recorder import record

            detector = options.detector and str(options.detector.resolve())
            start = {"floor": options.floor, "remap": options.remap, "detector": detector}
            stack.enter_context(record(options.record, robot, order, start))
        report = carry_out(order, robot, context.library)
    return write_report(cast(RunReport, {**report, **facts}), options.out, started)
