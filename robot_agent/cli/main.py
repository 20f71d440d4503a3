"""The entry point: parse, run one operation, print its report, and choose the exit status."""

import atexit
import gc
import json
import logging
import os
import sys
import traceback
from typing import Any

from robot_agent import environment
from robot_agent.cli.arguments import find_command
from robot_agent.errors import InputError

EXIT_STATUS = {"done": 0, "learned": 0, "answered": 0, "error": 2}


def main() -> int:
    atexit.register(gc.freeze)  # or the last collection spends 0.2 s on numba's objects
    argv = sys.argv[1:]
    # These threads cost more than they save on arrays this small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robot_agent").setLevel(logging.INFO)
    try:
        command, args, parser, words = find_command(argv)
        if command.words == "setup":
            parser.add_argument(
                "--no-sim", action="store_true", help="only install a ROS workspace's dependencies, less PyBullet"
            )
            if "--no-sim" in words or (set(words) <= {"-h", "--help"} and environment.lacks_something()):
                message = environment.install(not parser.parse_args(words).no_sim)
                print(json.dumps({"status": "done", "message": message}) if args.json else message)
                return 0
        # In a colcon workspace this is ROS's Python, which lacks the dependencies.
        if (python := environment.find_python()) != sys.executable:
            os.execv(python, [python, "-m", "robot_agent.cli", *argv])
        from robot_agent.cli import dispatch

        operation, request, context = dispatch.prepare(command, args, parser, words)
    except InputError as error:
        return _refuse(str(error), "--json" in argv, sys.stdout)
    if command.words == "mcp":  # standard output is its wire
        return EXIT_STATUS[operation.function(context)["status"]]
    # Libraries print from C, so standard output is kept aside for the report alone.
    # A file gets UTF-8 in any locale, or `skills export > skills.py` would lose letters.
    with os.fdopen(os.dup(1), "w", encoding=None if os.isatty(1) else "utf-8", errors="replace") as stdout:
        os.dup2(2, 1)
        try:
            report = dispatch.run(operation, request, context, args.json)
        except InputError as error:
            return _refuse(str(error), args.json, stdout)
        except OSError as error:
            return _refuse(f"Can't use {error.filename or 'a file'}: {error.strerror or error}.", args.json, stdout)
        except KeyboardInterrupt:
            report = {"status": "cancelled", "message": "Stopped."}
        except Exception as error:
            traceback.print_exc()
            report = {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
        if args.json:
            print(json.dumps(report), file=stdout)
        else:
            from robot_agent.cli.terminal import show

            show(report, stdout)
    return EXIT_STATUS.get(report["status"], 1)


def _refuse(message: str, as_json: bool, stdout: Any) -> int:
    print("".join(c if c.isprintable() else " " for c in f"robot-agent: {message}"), file=sys.stderr)
    if as_json:
        print(json.dumps({"status": "error", "message": message}), file=stdout)
    return EXIT_STATUS["error"]
