"""From parsed arguments to the command layer. Each handler imports only what it needs."""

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
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_agent.cli.terminal import Terminal
from robot_agent.errors import InputError

if TYPE_CHECKING:
    from robot_agent.commands.desk import Desk, Owner

Report = dict[str, Any]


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


def _desk(args: Namespace) -> "AbstractContextManager[Desk]":
    from robot_agent.commands.desk import Settings, open_desk
    from robot_agent.planner.budget import Budget
    from robot_agent.planner.client import Endpoint

    if "replay" not in args:
        return open_desk(Settings(args.state))
    limits = {field.name: value for field in fields(Budget) if (value := getattr(args, field.name)) is not None}
    endpoint = None if args.replay else Endpoint.named(args.llm_url, args.model)
    return open_desk(Settings(args.state, endpoint, args.record, args.replay, Budget(**limits)))


def _owner(terminal: Terminal, cancelled: threading.Event) -> "Owner":
    from robot_agent.commands.desk import Owner

    return Owner(terminal.progress, terminal.tell, lambda report: terminal.review(report, cancelled), cancelled)


def run(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled:
        terminal.progress("starting: the first start after an install compiles for a minute")
        from robot_agent.body import BodyOptions
        from robot_agent.commands.run import RunOptions, run_goal

        body = BodyOptions(args.world, args.seed, not args.no_camera, args.gui, args.battery)
        confirm = sys.stdin.isatty() and not (args.yes or args.json)
        options = RunOptions(args.out, args.robot, body, args.keep_out, args.remap, confirm)
        with _desk(args) as desk:
            report = run_goal(args.goal, options, desk, _owner(terminal, cancelled))
    return report | ({"picture": str(args.out / "run.png")} if args.out and "rooms" in report else {})


def teach(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled, _desk(args) as desk:
        from robot_agent.commands import teach as teaching

        owner, physics = _owner(terminal, cancelled), None
        if args.physics:
            from robot_agent.commands.twin import check_twin, try_in_twin

            physics = partial(try_in_twin, known=check_twin(desk), owner=owner)
        options = teaching.TeachOptions(args.name, args.situation, args.yes, args.afresh, physics=physics)
        return teaching.teach(args.goal, options, desk, owner)


def _on_library(command: str, *argument_names: str) -> Callable[[Namespace, Terminal], Report]:
    def handler(args: Namespace, _: Terminal) -> Report:
        from robot_agent.commands import skills

        with _desk(args) as desk:
            return getattr(skills, command)(desk, *(getattr(args, name) for name in argument_names))

    return handler


rehearse = _on_library("rehearse", "skill", "situation")
skills_list = _on_library("list_skills")
skills_show = _on_library("show", "skill")
skills_remove = _on_library("remove", "skill")
skills_history = _on_library("history", "skill")
skills_rollback = _on_library("rollback", "skill", "version", "situation")
skills_export = _on_library("export", "skills", "out")
skills_import = _on_library("import_file", "file", "situation")


def skills_edit(args: Namespace, terminal: Terminal) -> Report:
    edit = _on_library("edit", "skill", "file", "situation")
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
    from robot_agent.commands import mapping

    return mapping.map_log(args.log, args.out, lambda text: terminal.progress(f"mapping: {text}"))


def split_map(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.split_map(args.map, args.out)


def list_places(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.list_places(args.state)


def name_room(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.name_room(args.state, args.room, args.name)


def add_thing(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.place_thing(args.state, args.name, (args.x, args.y))


def remove_thing(args: Namespace, _: Terminal) -> Report:
    from robot_agent.commands import places

    return places.place_thing(args.state, args.name, None)
