"""From parsed arguments to the command layer. Each handler imports only what it needs."""

import gc
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import fields
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_agent.cli.terminal import Terminal
from robot_agent.errors import InputError

if TYPE_CHECKING:
    from robot_agent.body import BodyOptions
    from robot_agent.commands.desk import Desk, Owner, Settings
    from robot_agent.runner import Runner

Report = dict[str, Any]
STARTING = "starting: the first start after an install compiles for a minute"


@contextmanager
def _cancel_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C then stops the robot between ticks, and never in the middle of a write."""
    cancelled = threading.Event()
    before = {number: signal.signal(number, lambda *_: cancelled.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield cancelled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _importing() -> Iterator[None]:
    """Modules stay for good, and searching numba's for garbage would take a tenth of the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _settings(args: Namespace) -> "Settings":
    from robot_agent.commands.desk import Settings
    from robot_agent.planner.budget import Budget
    from robot_agent.planner.client import Endpoint

    if "replay" not in args:
        return Settings(args.state)
    limits = {field.name: value for field in fields(Budget) if (value := getattr(args, field.name)) is not None}
    endpoint = None if args.replay else Endpoint.named(args.llm_url, args.model)
    return Settings(args.state, endpoint, args.record, args.replay, Budget(**limits), args.onboard_first)


def _desk(args: Namespace) -> "AbstractContextManager[Desk]":
    from robot_agent.commands.desk import open_desk

    return open_desk(_settings(args))


def _runner(
    args: Namespace, default_jobs: int, cancelled: threading.Event | None = None
) -> "AbstractContextManager[Runner]":
    from robot_agent.runner import Runner

    return closing(Runner(args.jobs or default_jobs, args.ray, cancelled))


def _owner(terminal: Terminal, cancelled: threading.Event) -> "Owner":
    from robot_agent.commands.desk import Owner

    return Owner(terminal.progress, terminal.tell, lambda report: terminal.review(report, cancelled), cancelled)


def _body_options(args: Namespace, keep_truth: bool) -> "BodyOptions":
    from robot_agent.body import BodyOptions

    camera = not getattr(args, "no_camera", True)
    return BodyOptions(args.world, args.seed, camera, args.gui, args.battery, args.robot or "sim", keep_truth)


def run(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent.cli import remote
    from robot_agent.client import served

    with _cancel_on_signal() as cancelled:
        if client := served(args.state):
            if any(
                (args.robot, args.world, args.keep_out, args.remap, args.floor, args.mcap, args.clock, args.detector)
            ):
                raise InputError(
                    "`serve` owns the robot of this state folder, so leave out --robot, --world, --keep-out, "
                    "--remap, --floor, --record, --clock and --detector. Or stop it, or use another --state."
                )
            return remote.run(client, args.goal, args.yes, _settings(args), args.out, _owner(terminal, cancelled))
        if args.clock and args.robot not in (None, "sim"):
            raise InputError("--clock is for the simulator. A real robot keeps real time, so leave it out.")
        terminal.progress(STARTING)
        if args.robot in (None, "sim") and not (args.no_camera or args.detector):
            from robot_agent.perception.models.sessions import open_ahead

            open_ahead("floor", "detector")
        with _importing():
            from robot_agent.commands.run import RunOptions, go_on, run_goal

        options = RunOptions(
            args.out,
            _body_options(args, bool(args.out)),
            args.keep_out,
            args.remap,
            "learn" if args.yes else "ask" if sys.stdin.isatty() and not args.json else None,
            args.mcap,
            args.detector,
            args.clock,
            args.floor,
        )
        with _desk(args) as desk:
            owner = _owner(terminal, cancelled)
            return go_on(options, desk, owner) if args.go_on else run_goal(args.goal, options, desk, owner)


def serve(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled, _desk(args) as desk:
        terminal.progress(STARTING)
        from robot_agent.commands.run import RunOptions, open_robot
        from robot_agent.commands.service import Service
        from robot_agent.console.server import Console

        options = RunOptions(
            None, _body_options(args, False), args.keep_out, args.remap, detector=args.detector, floor=args.floor
        )
        with (
            closing(Console(args.state, args.host, args.port, args.mqtt)) as server,
            open_robot(options, desk, {}) as robot,
        ):
            service = Service(robot, desk, terminal.tell)
            server.start(service)
            terminal.quiet()
            terminal.tell(f"The console is at {server.link}")
            robot.listeners.append(lambda _: service.close() if cancelled.is_set() else None)
            service.serve(args.speed)
    return {"status": "done", "message": "Stopped serving."}


def remote(args: Namespace, _: Terminal) -> Report:
    from robot_agent.cli import remote
    from robot_agent.client import served

    if not (client := served(args.state)):
        from robot_agent.commands.limits import stop_without_service

        return stop_without_service(args.state, args.order)
    return remote.order(client, args.order)


def restore(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent.client import served

    if served(args.state):
        raise InputError("`serve` has this state folder. Restore from its console, or stop it first.")
    return _plain("backup.restore", "state", "file")(args, terminal)


def probe(args: Namespace, _: Terminal) -> Report:
    from robot_agent_hardware import doctor

    return doctor.probe(args.device, args.port, args.baud)


def doctor(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent_hardware import doctor, profile

    return doctor.doctor(profile.load_profile(args.robot), args.drive, terminal.progress)


def calibrate(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent_hardware import calibrate, profile

    return calibrate.calibrate(profile.load_profile(args.robot), args.out, terminal.progress)


def emulate(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent_hardware.profile import load_profile
    from robot_agent_sim.emulators.rig import Rig

    with _cancel_on_signal() as cancelled:
        rig = Rig(load_profile(args.robot), _body_options(args, True), args.out)
        terminal.tell(f'Ready. In another terminal: robot-agent run "clean the house" --robot {rig.profile_file}')
        return {"status": "done", **rig.run(cancelled), "message": f"The true path is in {args.out / 'truth.csv'}."}


def replay(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import replay

    with _runner(args, min(len(args.files), os.cpu_count() or 1)) as runner:
        return replay.replay_all(args.files, runner)


def bench(args: Namespace, terminal: Terminal) -> Report:
    terminal.progress(STARTING)
    from robot_agent.cli.bench import bench

    with _runner(args, os.cpu_count() or 1) as runner:
        seeds = [seed for span in args.seeds for seed in span]
        return bench(args.suite, args.worlds, seeds, args.out, args.state, runner, terminal.progress)


def teach(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled, _desk(args) as desk:
        from robot_agent.commands import teach as teaching

        desk.library.database.check_writable()
        owner, physics = _owner(terminal, cancelled), None
        if args.physics:
            from robot_agent.commands.twin import check_twin, try_in_twin

            physics = partial(try_in_twin, known=check_twin(desk), owner=owner)
        options = teaching.TeachOptions(args.name, args.situation, args.yes, args.afresh, physics=physics)
        return teaching.teach(args.goal, options, desk, owner)


def train(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent.commands import train as training

    if args.rollback:
        return training.rollback(args.state)
    options = training.TrainOptions(args.seed, args.examples, args.rounds, args.mine, args.top_up, args.out)
    with _desk(args) as desk:
        return training.train(options, desk, _owner(terminal, threading.Event()))


def _plain(command: str, *argument_names: str) -> Callable[[Namespace, Terminal], Report]:
    """A handler for `commands.MODULE.FUNCTION(...)`."""
    return lambda args, _: _find(command)(*(getattr(args, name) for name in argument_names))


def _find(command: str) -> Callable[..., Report]:
    module, function = command.split(".")
    with _importing():
        return getattr(import_module(f"robot_agent.commands.{module}"), function)


def _at_desk(command: str, *argument_names: str) -> Callable[[Namespace, Terminal], Report]:
    """A handler for `commands.MODULE.FUNCTION(desk, ...)`."""

    def handler(args: Namespace, _: Terminal) -> Report:
        with _desk(args) as desk:
            return _find(command)(desk, *(getattr(args, name) for name in argument_names))

    return handler


split_map = _plain("split.split_map", "map", "out")
list_places = _plain("places.list_places", "state")
name_room = _plain("places.name_room", "state", "room", "name")
allow = _plain("places.allow", "state", "name")
see = _plain("seeing.see", "image", "detector", "out", "state")
limits = _plain("limits.set_limits", "state", "speed", "quiet_hours", "weight", "new_skills")
rehearse = _at_desk("skills.rehearse", "skill", "situation")
skills_list = _at_desk("skills.list_skills")
skills_show = _at_desk("skills.show", "skill")
skills_remove = _at_desk("skills.remove", "skill")
skills_history = _at_desk("skills.history", "skill")
skills_rollback = _at_desk("skills.rollback", "skill", "version", "situation")
skills_export = _at_desk("skills.export", "skills", "out")
skills_import = _at_desk("skills.import_file", "file", "situation")
backup = _plain("backup.backup", "state", "file")
manual = _at_desk("learning.manual")
episodes = _at_desk("learning.list_episodes", "count")
changes = _at_desk("learning.list_changes")
changes_show = _at_desk("learning.show_change", "number")
changes_decide = _at_desk("learning.decide", "action", "numbers")
schedule = _at_desk("schedules.list_schedules")
schedule_add = _at_desk("schedules.add", "goal", "at", "days")
schedule_remove = _at_desk("schedules.remove", "number")
ontology = _at_desk("ontology.show")
ontology_define = _at_desk("ontology.define", "name", "meanings")
ontology_never = _at_desk("ontology.never", "place", "during", "with_there", "power")
ontology_require = _at_desk("ontology.require", "place", "after", "battery")
ontology_forget = _at_desk("ontology.forget", "what")
ontology_import = _at_desk("ontology.import_file", "file")
ontology_export = _at_desk("ontology.export")


def practice(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled, _desk(args) as desk, _runner(args, 1, cancelled) as runner:
        from robot_agent.commands.practice import PracticeOptions, practice

        options = PracticeOptions(args.seed, args.random, args.yes)
        return practice(desk, _owner(terminal, cancelled), desk.stage(args.situation), options, runner)


def reflect(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled, _desk(args) as desk:
        from robot_agent.commands.learning import reflect

        return reflect(desk, _owner(terminal, cancelled))


def skills_edit(args: Namespace, terminal: Terminal) -> Report:
    edit = _at_desk("skills.edit", "skill", "file", "situation")
    if args.file:
        return edit(args, terminal)
    shown = skills_show(args, terminal)
    args.file = Path(tempfile.mkdtemp(prefix="robot-agent-"), f"{shown['skill']}.py")
    args.file.write_text(shown["code"], encoding="utf-8")
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "nano")
    try:
        if not (editor and shutil.which(editor[0])) or subprocess.call([*editor, args.file]):
            raise InputError("The editor didn't run to its end. Set EDITOR, or use --file.")
        report = edit(args, terminal)
    except InputError as error:
        raise InputError(f"{error} Your edit is kept in {args.file}.") from None
    shutil.rmtree(args.file.parent)
    return report


def map_log(args: Namespace, terminal: Terminal) -> Report:
    with _importing():
        from robot_agent.commands import mapping

    return mapping.map_log(args.log, args.out, lambda text: terminal.progress(f"mapping: {text}"))


def add_thing(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.place_thing(args.state, args.name, (args.x, args.y))


def remove_thing(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.place_thing(args.state, args.name, None)


def show(args: Namespace, terminal: Terminal) -> Report:
    from robot_agent.commands import seeing
    from robot_agent.perception.images import read_photo

    if args.photos:
        photos = [read_photo(path) for path in args.photos[: seeing.MAX_PHOTOS + 1]]
    elif args.robot:
        from robot_agent.body import BodyOptions
        from robot_agent.commands.robot import open_body

        body = open_body(BodyOptions(robot=args.robot))
        terminal.tell("Put it on the floor 30 cm in front of the camera, and turn it about for five seconds.")
        try:
            photos = seeing.frames_from(body)
        finally:
            body.close(None)
    else:
        raise InputError("Name some photos of the thing, or add --robot to use the robot's camera.")
    return seeing.show(args.name, photos, args.dirt, args.state)
