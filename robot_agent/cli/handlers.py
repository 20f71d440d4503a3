"""From parsed arguments to the command layer. Each handler imports only what it needs."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from robot_agent.cli.terminal import Terminal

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


def run(args: Namespace, terminal: Terminal) -> Report:
    with _cancel_on_signal() as cancelled:
        terminal.progress("starting: the first start after an install compiles for a minute")
        from robot_agent.body import BodyOptions
        from robot_agent.commands.run import RunOptions, Watcher, run_goal
        from robot_agent.planner.client import Endpoint

        body = BodyOptions(args.world, args.seed, not args.no_camera, args.gui, args.battery)
        endpoint = Endpoint.named(args.llm_url, args.model)
        options = RunOptions(args.state, args.out, args.robot, body, args.keep_out, args.remap, endpoint)
        report = run_goal(args.goal, options, Watcher(terminal.progress, terminal.tell, cancelled))
    return report | ({"picture": str(args.out / "run.png")} if args.out and "rooms" in report else {})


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
