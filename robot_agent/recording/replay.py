"""Runs the agent again on a recording's percepts, and says whether it gives the same commands."""

import io
import json
import math
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from pydantic import TypeAdapter

from robot_agent.background import Background
from robot_agent.body import Briefing, Command, Percept, Pose, RobotProfile, Scan
from robot_agent.budget import Budget
from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.gridmap import Frame, GridMap
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import parse_skill
from robot_agent.owner import Owner, Question
from robot_agent.perception import images
from robot_agent.recording.recorder import BEAMS_TOPIC, FORMAT, FRAME_TOPIC, TICK_TOPIC, TYPES
from robot_agent.reports import Answer, Status
from robot_agent.runner import Runner
from robot_agent.runtime.job import Job
from robot_agent.runtime.locating import locate
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.task import work
from robot_agent.safety.zones import KeepOut
from robot_agent.steps import Event
from robot_agent.store import views
from robot_agent.store.database import Database

TOLERANCE = 1e-6
MAX_SENT_BYTES = 1_000_000_000


class Replayed(Answer, total=False):
    """Of one recording, or with `replays` of several."""

    ticks: int
    events: list[Event]
    replays: list["Replayed"]


def replay_all(paths: list[Path], runner: Runner) -> Replayed:
    if len(paths) == 1 and not runner.on_cluster:
        return replay(paths[0])
    tasks = [(path, read_bytes(path, MAX_SENT_BYTES) if runner.on_cluster else None) for path in paths]
    reports = runner.map(_replay_task, tasks)
    if len(reports) == 1:
        return reports[0]
    status: Status = "done" if all(report["status"] == "done" for report in reports) else "failed"
    lines = [f"{path}: {report['message']}" for path, report in zip(paths, reports, strict=True)]
    return {"status": status, "replays": reports, "message": "\n".join(lines)}


def _replay_task(task: tuple[Path, bytes | None]) -> Replayed:
    try:
        return replay(*task)
    except (InputError, OSError) as error:  # one bad file must not lose the others' results
        return {"status": "error", "message": str(error)}


def replay(path: Path, content: bytes | None = None) -> Replayed:
    """`content` is for a machine that can't see the file."""
    with path.open("rb") if content is None else io.BytesIO(content) as file, tempfile.TemporaryDirectory() as state:
        try:
            reader = make_reader(file)
            attached = {attachment.name: attachment.data for attachment in reader.iter_attachments()}
            start = json.loads(attached["start.json"])
            if start["format"] > FORMAT:
                raise InputError(f"{path} was recorded by a newer robot_agent. Upgrade this one.")
            program = Program(tuple(map(parse_skill, start["skills"])), start["arguments"])
            cells = np.load(io.BytesIO(attached["keep_out.npz"]))["cells"] > 0
            frame = Frame(Pose(*start["keep_out_frame"]["origin"]), start["keep_out_frame"]["cell_m"], cells.shape)
            Path(state, "state.db").write_bytes(attached["state.db"])
            if "views.zip" in attached:
                views.unpack(attached["views.zip"], Path(state))
            tape = _Tape(start, _ticks(reader))
        except InputError:
            raise
        except Exception:  # a damaged file fails in many ways, deep in the reader
            raise InputError(f"{path} is not a whole recording from `robot-agent run --record`.") from None
        with closing(Database(Path(state))) as database, closing(Sandbox()) as sandbox:
            keep_out = KeepOut(GridMap(frame, ~cells, cells))
            robot = Robot(
                tape,
                database,
                keep_out,
                start["remap"],
                background=tape,
                epoch_s=start["epoch_s"],
                detector=start["detector"] and Path(start["detector"]),
                floor=start.get("floor"),
            )
            with closing(robot):
                if "floor" not in start and robot.agent.belief.floor_map.provisional:
                    # Older releases began a new floor without a look.
                    robot.settle(robot.floors.find([], robot.percept, chosen=True))
                robot.start_job()
                locate(robot, tape.owner)
                finished = [(do, target) for do, target in start.get("finished", ())]
                budget = Budget(**start["budget"])
                job = Job(start["goal"], program, robot, Library(database, sandbox), budget, tape.owner, finished)
                work(robot, job, tape.owner)
            drives_on = tape.drives_on()
    status: Status = "done"
    message = f"The same commands on all {tape.count:,} ticks."
    if tape.differs_at:
        status, message = "failed", f"Tick {tape.differs_at:,} gives another command."
    elif drives_on:
        status, message = (
            "failed",
            f"The job ended at tick {tape.count:,}, and the recorded one drove on. {job.message}",
        )
    return {"status": status, "message": message, "ticks": tape.count, "events": job.run.events}


def _ticks(reader: Any) -> Iterator[tuple[Percept, dict[str, Any]]]:
    beams, frame = np.empty(0), None
    for schema, channel, message in reader.iter_messages([BEAMS_TOPIC, FRAME_TOPIC, TICK_TOPIC], log_time_order=False):
        content: Any = TYPES.deserialize_cdr(message.data, schema.name)
        if channel.topic == BEAMS_TOPIC:
            beams = content.data
            continue
        if channel.topic == FRAME_TOPIC:
            frame = images.decode(content.data.tobytes())
            continue
        tick = json.loads(content.data)
        percept, frame = Percept(**tick["percept"] | {"frame": frame}), None
        scan = None if tick["scan_time_s"] is None else Scan(tick["scan_time_s"], *np.split(beams.copy(), 2))
        poses: Any = {"odometry": Pose(*percept.odometry), "map_pose": percept.map_pose and Pose(*percept.map_pose)}
        yield replace(percept, scan=scan, cliffs=tuple(percept.cliffs), **poses), tick


class _Tape(Background):
    """Both the body, and the background whose work arrives on the ticks that it first did."""

    def __init__(self, start: dict[str, Any], ticks: Iterator[tuple[Percept, dict[str, Any]]]) -> None:
        super().__init__(lockstep=True)
        self.profile, briefing = (
            TypeAdapter(RobotProfile).validate_python(start["profile"]),
            Briefing(**start["briefing"]),
        )
        self.lockstep = start["lockstep"]
        self.briefing = replace(briefing, dock=briefing.dock and Pose(*briefing.dock))
        self.owner = Owner(ask=self._ask)
        self._answers: list[tuple[float, str]] = start.get("answers", [])
        self._question: Question | None = None
        self.count = 0
        self.differs_at: int | None = None
        self._ticks = ticks
        self._percept, self._tick = next(ticks)
        self._arrived: list[int] = []

    def sense(self) -> Percept:
        return self._percept

    def act(self, command: Command) -> None:
        self.count += 1
        recorded, self._arrived = Command(**self._tick["command"]), self._tick["arrived"]
        if (command.power, command.actuators) != (recorded.power, recorded.actuators) or not math.dist(
            (command.speed_m_s, command.turn_rad_s), (recorded.speed_m_s, recorded.turn_rad_s)
        ) <= TOLERANCE:
            self.differs_at = self.count
        following = next(self._ticks, None)
        if following is None or self.differs_at:
            self.owner.cancelled.set()
        else:
            self._percept, self._tick = following
            self._answer()

    def _ask(self, question: Question) -> None:
        self._question = question
        self._answer()

    def _answer(self) -> None:
        due = self._answers and self._answers[0][0] <= self._percept.time_s
        if due and self._question and not self._question.reply.done():
            self._question.reply.set_result(self._answers.pop(0)[1])

    def drives_on(self) -> bool:
        """Whether the robot still moves in what is left of the recording."""
        return any(tick["command"]["speed_m_s"] or tick["command"]["turn_rad_s"] for _, tick in self._ticks)

    def between_ticks(self, only: Collection[int] | None = None) -> list[int]:
        return super().between_ticks(self._arrived)

    def close(self, out: Path | None = None) -> Any:
        super().close()
        return {}
