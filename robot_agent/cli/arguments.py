"""The command line's grammar. It imports nothing slow, so that --help is quick."""

import argparse
import math
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from robot_agent.errors import InputError

MAX_SEEDS = 10_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (math.isfinite(value := kind(text)) and low <= value <= high):
            raise argparse.ArgumentTypeError(f"must be from {low:,} to {high:,}")
        return value

    return number


def _path(text: str) -> Path:
    return Path(text).expanduser()


def floor(text: str) -> int | str:
    return text if text == "new" else int(_number(int, 1, 10**9)(text))


def _moment(text: str) -> float:
    if not 1971 <= (moment := datetime.fromisoformat(text)).year <= 9000:
        raise ValueError
    return moment.timestamp()


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,18}(-\d{1,18})?(,\d{1,18}(-\d{1,18})?)*", text):
        raise argparse.ArgumentTypeError("give numbers or spans, such as 7 or 0-9")
    spans = [range(int(span.partition("-")[0]), int(span.rpartition("-")[2]) + 1) for span in text.split(",")]
    if not all(spans) or sum(map(len, spans)) > MAX_SEEDS:
        raise argparse.ArgumentTypeError(f"a span runs upwards, over at most {MAX_SEEDS:,} seeds")
    return [seed for span in spans for seed in span]


def _add_common(parser: argparse.ArgumentParser) -> None:
    """These may come before or after the command."""
    unset = argparse.SUPPRESS
    parser.add_argument("--json", action="store_true", default=unset, help="print one JSON object, and nothing else")
    parser.add_argument("--state", type=_path, default=unset, metavar="DIR", help="where maps and skills are kept")
    parser.add_argument("--llm-url", default=unset, metavar="URL", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", default=unset, help="the model at that endpoint")


def _add_planning(parser: argparse.ArgumentParser) -> None:
    amount, count = _number(float, 0, 10**9), _number(int, 0, 10**9)
    group = parser.add_argument_group("budget for this goal")
    group.add_argument("--max-calls", type=count, dest="calls", metavar="N", help="model calls; by default 24")
    group.add_argument("--max-tokens", type=count, dest="tokens", metavar="N", help="by default 100,000")
    group.add_argument("--max-money", type=amount, dest="money", metavar="SUM", help="needs the two prices")
    group.add_argument("--price-in", type=amount, metavar="SUM", help="for a million prompt tokens")
    group.add_argument("--price-out", type=amount, metavar="SUM", help="for a million reply tokens")
    group.add_argument("--max-minutes", type=amount, dest="minutes", metavar="N", help="of the robot's time")
    group.add_argument("--max-battery", type=amount, dest="battery_percent", metavar="PERCENT")
    parser.add_argument(
        "--onboard-first", action="store_true", help="ask the named model only when the on-board planner is unsure"
    )
    tape = parser.add_mutually_exclusive_group()
    tape.add_argument(
        "--record-llm", dest="record", type=_path, metavar="FILE", help="answer model calls from FILE, and add new ones"
    )
    tape.add_argument(
        "--replay-llm", dest="replay", type=_path, metavar="FILE", help="answer model calls from FILE alone"
    )


def _add_runner(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument("--jobs", type=_number(int, 1, 256), metavar="N", help="run on this many local processes")
    workers.add_argument("--ray", metavar="ADDRESS", help="run on a Ray cluster: HOST:PORT, or auto")
    return parser


def _add_situation(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--situation", type=_path, metavar="FILE", help="rehearse in this what-if, not the saved home")
    return parser


def _command(group: Any, name: str, summary: str, handler: str | None = None) -> argparse.ArgumentParser:
    parser = group.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(handler=handler or name)
    _add_common(parser)
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser("robot-agent", description="Tell a home robot what you want.", allow_abbrev=False)
    _add_common(parser)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_run(commands)
    _add_teaching(commands)
    _add_skills(commands)
    _add_learning(commands)
    _add_house_rules(commands)
    _add_places(commands)
    _add_robots(commands)
    _add_seeing(commands)
    _add_measuring(commands)
    return parser.parse_args(argv, argparse.Namespace(json=False, state=None, llm_url=None, model=None))


def _add_world(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--world", help="flat (the default), studio, upstairs, family, a world file or a map_server YAML file"
    )
    parser.add_argument("--seed", type=_number(int, 0, 2**63), default=0, help="for the simulator's noise")
    parser.add_argument("--battery", type=_number(float, 1, 100), default=100.0, help="simulated charge at the start")
    parser.add_argument("--gui", action="store_true", help="open PyBullet's window")


def _add_body(parser: argparse.ArgumentParser) -> None:
    _add_world(parser)
    parser.add_argument("--robot", help="a robot profile, by name or file; by default the simulator")
    parser.add_argument("--keep-out", type=_path, metavar="MASK.yaml", help="never touch this mask's black cells")
    parser.add_argument("--no-camera", action="store_true", help="leave the camera off")
    parser.add_argument("--detector", type=_path, metavar="YOLO.onnx", help="your own detector, in place of DETR")
    parser.add_argument("--remap", action="store_true", help="map the home afresh, keeping rooms, keep-outs and cliffs")
    parser.add_argument("--floor", type=floor, metavar="N", help="the stored floor that the robot is on, or new")


def _add_robots(commands: Any) -> None:
    serve = _command(commands, "serve", "own the robot, and serve the console")
    _add_body(serve)
    serve.add_argument("--port", type=_number(int, 0, 65535), default=8765, help="0 picks a free one")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network, behind a token")
    serve.add_argument("--mqtt", metavar="mqtt://USER@HOST", help="Home Assistant's broker")
    serve.add_argument(
        "--speed", type=_number(float, 0.1, 1000), default=1.0, help="of the simulator, against real time"
    )
    _add_planning(serve)
    for name, summary in (
        ("status", "what the served robot is doing"),
        ("cancel", "end the served robot's job"),
        ("pause", "hold the served robot's job, until `resume`"),
        ("stop", "emergency stop, which holds until `resume`"),
        ("resume", "clear the emergency stop, or end a pause"),
    ):
        _command(commands, name, summary, "remote").set_defaults(order=name)

    setup = _command(commands, "setup", "in a ROS workspace, install the Python dependencies beside ROS's own")
    setup.add_argument("--no-sim", action="store_true", help="leave out PyBullet, which may have to compile")
    _command(commands, "mcp", "serve an assistant over MCP, on standard input and output")
    _command(commands, "backup", "write maps, skills and memory to one file").add_argument("file", type=_path)
    _command(commands, "restore", "put a backup in place of the state folder's").add_argument("file", type=_path)
    probe = _command(commands, "probe", "print one reading from a device")
    probe.add_argument("device", help="such as ld19, rplidar-a1, create2, arduino, waveshare-ros or v4l2")
    probe.add_argument("port")
    probe.add_argument("--baud", type=_number(int, 300, 4_000_000))
    doctor = _command(commands, "doctor", "check a profile against what is plugged in")
    doctor.add_argument("--drive", action="store_true", help="also check the wheels, by a short drive")
    calibrate = _command(commands, "calibrate", "find wheel scale, track and LiDAR yaw from a short drive")
    calibrate.add_argument("--out", type=_path, required=True, metavar="PROFILE.yaml", help="for the tuned profile")
    emulate = _command(commands, "emulate", "put a profile's devices on ptys, backed by the simulator")
    emulate.add_argument("--out", type=_path, required=True, metavar="DIR", help="for the ports and their profile")
    _add_world(emulate)
    for parser in (doctor, calibrate, emulate):
        parser.add_argument("--robot", required=True, help="a robot profile, by name or file")


def _add_measuring(commands: Any) -> None:
    replay = _add_runner(_command(commands, "replay", "run the agent again on recordings"))
    replay.add_argument("files", type=_path, nargs="+", metavar="FILE.mcap")
    bench = _add_runner(_command(commands, "bench", "run a suite of goals over simulated worlds and seeds"))
    bench.add_argument("suite", nargs="?", default="clean", help="clean (the default), map, camera or a YAML file")
    bench.add_argument("--worlds", nargs="+", default=["studio"], metavar="WORLD", help="as for --world, or folders")
    bench.add_argument("--seeds", type=_seeds, nargs="+", default=[[0]], metavar="0-9")
    bench.add_argument("--out", type=_path, metavar="DIR", help="keep results here, and skip those that it has")


def _add_run(commands: Any) -> None:
    run = _command(commands, "run", "do a goal")
    what = run.add_mutually_exclusive_group(required=True)
    what.add_argument("goal", nargs="?", help='in plain words, such as "clean the house"')
    what.add_argument("--go-on", action="store_true", help="go on with the job that a crash or a restart cut short")
    _add_body(run)
    run.add_argument("--out", type=_path, metavar="DIR", help="write the report, run.png and the map here")
    run.add_argument("--record", type=_path, dest="mcap", metavar="FILE.mcap", help="for Foxglove and `replay`")
    run.add_argument("--yes", action="store_true", help="run a newly written skill without asking")
    run.add_argument("--clock", type=_moment, metavar="2026-03-02T13:00", help="the date and time, in a simulation")
    _add_planning(run)


def _add_teaching(commands: Any) -> None:
    teach = _add_situation(_command(commands, "teach", "write, rehearse and store a skill"))
    teach.add_argument("goal")
    teach.add_argument("--name", metavar="PHRASE", help="a short phrase to start it by")
    teach.add_argument("--yes", action="store_true", help="store it without asking, if it passes every check")
    teach.add_argument("--afresh", action="store_true", help="write it anew even if the goal is known")
    teach.add_argument("--physics", action="store_true", help="also try it in a PyBullet twin of the saved map")
    _add_planning(teach)
    rehearse = _add_situation(_command(commands, "rehearse", "show what a stored skill would do"))
    rehearse.add_argument("skill", help="its name or a phrase")
    train = _command(commands, "train", "rebuild the on-board planner's adapter; needs torch")
    train.add_argument("--mine", action="store_true", help="add the skills that you accepted or corrected")
    train.add_argument("--top-up", action="store_true", help="go on from the adapter in use: minutes, not an hour")
    train.add_argument("--seed", type=_number(int, 0, 2**63 - 1), default=0)
    train.add_argument("--examples", type=_number(int, 1, 10**6), metavar="N", help="by default 24,000")
    train.add_argument("--rounds", type=_number(int, 0, 20), metavar="N", help="of self-training; by default 2")
    train.add_argument("--out", type=_path, metavar="FILE", help="also write the new adapter here, whatever it scores")
    train.add_argument("--rollback", action="store_true", help="go back to the adapter before")


def _add_skills(commands: Any) -> None:
    skills = _command(commands, "skills", "look after the library", "skills_list").add_subparsers(metavar="ACTION")

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        parser = _command(skills, name, summary, f"skills_{name}")
        if name not in ("list", "export", "import"):
            parser.add_argument("skill", help="its name or a phrase")
        return parser

    action("list", "list every skill")
    action("show", "show a skill's code and evidence")
    _add_situation(action("edit", "change a skill in $EDITOR")).add_argument(
        "--file", type=_path, help="or from this file"
    )
    action("remove", "remove a skill, keeping its history")
    action("history", "list a skill's versions")
    rollback = _add_situation(action("rollback", "go back to an earlier version"))
    rollback.add_argument("version", type=_number(int, 1, 10**9), nargs="?", help="by default the one before")
    export = action("export", "write skills as one Python file")
    export.add_argument("skills", nargs="*", help="by default all that were taught")
    export.add_argument("--out", type=_path, metavar="FILE.py", help="by default standard output")
    _add_situation(action("import", "check and store a Python file's skills")).add_argument("file", type=_path)


def _add_learning(commands: Any) -> None:
    _command(commands, "manual", "print what the robot has learned of this home, as Markdown")
    _command(commands, "episodes", "list past runs").add_argument("--count", type=_number(int, 1, 10_000), default=20)
    changes = _command(commands, "changes", "what learning has proposed").add_subparsers(metavar="ACTION")
    _command(changes, "list", "list the proposed changes", "changes")
    number = _number(int, 1, 10**9)
    _command(changes, "show", "show one, with the runs behind it", "changes_show").add_argument("number", type=number)
    for action, summary in (
        ("approve", "put changes in force"),
        ("reject", "turn changes down"),
        ("rollback", "undo them"),
    ):
        parser = _command(changes, action, summary, "changes_decide")
        parser.set_defaults(action=action)
        if action == "rollback":
            parser.add_argument("numbers", type=number, nargs="+")
        else:
            parser.add_argument("numbers", type=number, nargs="*", help="by default all that are waiting")
    practice = _add_situation(_command(commands, "practice", "learn new skills in rehearsal, on goals of its own"))
    practice.add_argument("--seed", type=_number(int, 0, 2**63), default=0)
    practice.add_argument("--random", action="store_true", help="draw goals at random, with no curriculum")
    practice.add_argument("--yes", action="store_true", help="approve each skill that is verified")
    _add_planning(_add_runner(practice))
    _add_planning(_command(commands, "reflect", "have a named model add to the manual"))

    schedule = _command(commands, "schedule", "goals that start by themselves").add_subparsers(metavar="ACTION")
    _command(schedule, "list", "list the schedules", "schedule")
    add = _command(schedule, "add", "start a known goal at a set time", "schedule_add")
    add.add_argument("goal")
    add.add_argument("--at", required=True, metavar="09:30")
    add.add_argument("--days", default="daily", help="daily, weekdays, weekends, mon-fri or tue,sat")
    _command(schedule, "remove", "remove a schedule", "schedule_remove").add_argument("number", type=number)


def _add_house_rules(commands: Any) -> None:
    ontology = _command(commands, "ontology", "your own words and house rules").add_subparsers(metavar="ACTION")

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        return _command(ontology, name, summary, f"ontology_{name}")

    define = action("define", "give a word a meaning")
    define.add_argument("name")
    define.add_argument("meanings", nargs="+", help="a span such as 13-15, one name, or several rooms")
    never, require = action("never", "forbid a place"), action("require", "say what must hold before a clean")
    for parser in (never, require):
        parser.add_argument("place", help="a room, a group, or everywhere")
    never.add_argument("--during", metavar="TIME", help="a span, or a word for one")
    never.add_argument("--with", dest="with_there", metavar="THING", help="only while it is in the room")
    never.add_argument("--power", choices=("normal", "max"), help="only this power and above")
    require.add_argument("--after", metavar="PLACE")
    require.add_argument("--battery", type=_number(float, 1, 100), metavar="PERCENT")
    action("forget", "remove a word, or a rule by its number").add_argument("what")
    action("import", "add the contents of a YAML file").add_argument("file", type=_path)
    action("export", "print it all as YAML")


def _add_places(commands: Any) -> None:
    mapping = _command(commands, "map", "make a map from a recorded log", "map_log")
    mapping.add_argument("log", type=_path, help="a CARMEN log, a ROS 1 or ROS 2 bag, or an MCAP file")
    mapping.add_argument("--out", type=_path, required=True, metavar="DIR")

    rooms = _command(commands, "rooms", "list, name or find rooms", "list_places").add_subparsers(metavar="ACTION")
    _command(rooms, "list", "list the rooms and things of the map used last", "list_places")
    name = _command(rooms, "name", "give a room a name", "name_room")
    name.add_argument("room", help="its number or present name")
    name.add_argument("name")
    split = _command(rooms, "split", "split a map_server map into rooms", "split_map")
    split.add_argument("map", type=_path, metavar="MAP.yaml")
    split.add_argument("--out", type=_path, required=True, metavar="DIR")

    things = _command(commands, "things", "say where things are", "list_places").add_subparsers(metavar="ACTION")
    _command(things, "list", "list the rooms and things of the map used last", "list_places")
    add = _command(things, "add", "name a point of the map", "add_thing")
    add.add_argument("name")
    for axis in "xy":
        add.add_argument(axis, type=_number(float, -(10**7), 10**7), help="metres")
    _command(things, "remove", "forget a thing", "remove_thing").add_argument("name")
    _command(things, "allow", "lift a keep-out from a thing", "allow").add_argument("name")
    _command(rooms, "allow", "lift a keep-out from a room", "allow").add_argument("name")


def _add_seeing(commands: Any) -> None:
    see = _command(commands, "see", "find people, pets and things in a photo")
    see.add_argument("image", type=_path)
    see.add_argument("--detector", type=_path, metavar="YOLO.onnx", help="your own detector, in place of DETR")
    see.add_argument("--out", type=_path, metavar="PICTURE", help="draw the result")
    show = _command(commands, "show", "name a thing from a few views of it")
    show.add_argument("name")
    show.add_argument(
        "photos", type=_path, nargs="*", help="with the thing in the middle; by default, use the robot's camera"
    )
    show.add_argument("--robot", help="a robot profile, by name or file")
    show.add_argument("--dirt", action="store_true", help="it is a kind of dirt, to be vacuumed and not avoided")
    limits = _command(commands, "limits", "show or set speed, quiet hours and the utility's weights")
    limits.add_argument("--speed", type=_number(float, 0.05, 1), metavar="M_S")
    limits.add_argument("--quiet-hours", metavar="22-7", help="only quiet suction then; or none")
    limits.add_argument("--new-skills", choices=("ask", "run"), help="whether newly written code waits for your yes")
    limits.add_argument(
        "--weight", action="append", default=[], metavar="NAME=VALUE", help="progress, time, energy, noise or risk"
    )
