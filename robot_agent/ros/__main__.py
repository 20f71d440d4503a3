"""Starts one node: python -m robot_agent.ros NAME."""

import importlib
import logging
import signal
import sys
import threading

import rclpy
from rclpy.signals import SignalHandlerOptions

from robot_agent.errors import InputError

NODES = ("agent", "base", "perception", "safety", "sensors", "sim")


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in NODES:
        print(f"Name a node: {', '.join(NODES)}.", file=sys.stderr)
        return 2
    # rclpy's own handler shuts the context down at once, and a node could then not publish its last stop.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robot_agent").setLevel(logging.INFO)
    closing = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda *_: closing.set())
    try:
        importlib.import_module(f"robot_agent.ros.{sys.argv[1]}").main(closing)
    except InputError as error:
        print(f"robot-agent: {error}", file=sys.stderr)
        return 2
    finally:
        rclpy.try_shutdown()
    return 0


raise SystemExit(main())
