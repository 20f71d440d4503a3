"""The commands that open a robot, or hand a goal to the one that is served. They import the runtime only then."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import AfterValidator

from robot_agent.cli.dispatch import importing, portable
from robot_agent.cli.options import RobotFlags
from robot_agent.client import POLL_S, Client, served
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, Shown, about, operation
from robot_agent.operations.telling import exact_kind, tell
from robot_agent.owner import Question
from robot_agent.reports import Answer, QuestionView, RunReport, done

if TYPE_CHECKING:
    from robot_agent.operations.running import RunOptions

STARTING = "starting"


def _moment(moment: datetime) -> datetime:
    if not 1971 <= moment.year <= 9000:
        raise ValueError("its year is out of range")
    return moment


Moment = Annotated[datetime, AfterValidator(_moment)]


@operation("run", plans=True, cancellable=True)
def run(
    context: Context,
    goal: Annotated[Goal | None, about('in plain words, such as "clean the house"')] = None,
    *,
    go_on: Annotated[bool, about("in place of a goal: go on with the job that a restart cut short")] = False,
    flags: RobotFlags,
    out: Annotated[Path | None, about("write the report, run.png and the map here"), Shown("DIR")] = None,
    record: Annotated[Path | None, about("for Foxglove and `replay`"), Shown("FILE.mcap")] = None,
    yes: Annotated[bool, about("run a newly written skill without asking")] = False,
    clock: Annotated[Moment | None, about("the date and time, in a simulation"), Shown("2026-03-02T13:00")] = None,
    answer: Annotated[
        Sequence[Goal], about("to the skill's next question; it can be repeated"), Shown("TEXT", repeated=True)
    ] = (),
    video: Annotated[Path | None, about("film a simulated run, as .mp4, .webm or .avi"), Shown("FILE")] = None,
) -> RunReport:
    """Do a goal."""
    if (goal is None) != go_on:
        raise InputError('Give a goal, such as "clean the house", or --go-on. See `robot-agent run --help`.')
    if_new: Any = "learn" if yes else "ask" if context.owner.present else None
    if client := served(context.state):
        staged = (flags.world, flags.realism != "ideal", flags.start, flags.dock_at, clock, video)
        if any((*staged, flags.robot, flags.keep_out, flags.remap, flags.floor, flags.detector, record)):
            raise InputError(
                "`serve` owns the robot of this state folder, so leave out --robot, --keep-out, --remap, --floor, "
                "--record, --detector and the simulator's flags. Or stop it, or use another --state."
            )
        return _hand_over(context, client, goal, out, if_new, answer)
    if goal and exact_kind(goal) not in (None, "job"):
        return cast(RunReport, tell(context, goal))
    simulated = flags.robot in (None, "sim") or bool(flags.world)
    if clock and not simulated:
        raise InputError("--clock is for the simulator. A real robot keeps real time, so leave it out.")
    context.owner.progress(STARTING)
    if simulated and not (flags.no_camera or flags.detector):
        from robot_agent.perception.models.sessions import open_ahead

        open_ahead("floor", "detector")
    options = replace(_options(flags, out), if_new=if_new, record=record, clock_s=clock.timestamp() if clock else None)
    options = replace(options, answers=tuple(answer), body=replace(options.body, video=video))
    from robot_agent.operations.running import run_goal

    return run_goal(goal, options, context)


@operation("serve", plans=True, cancellable=True)
def serve(
    context: Context,
    *,
    flags: RobotFlags,
    port: Annotated[int, about("0 picks a free one", ge=0, le=65535)] = 8765,
    host: Annotated[str, about("0.0.0.0 opens it to your network, behind a token")] = "127.0.0.1",
    mqtt: Annotated[str | None, about("Home Assistant's broker"), Shown("mqtt://USER@HOST")] = None,
    speed: Annotated[float, about("of the simulator, against real time", ge=0.1, le=1000)] = 1.0,
) -> Answer:
    """Own the robot, and serve the console."""
    context.owner.progress(STARTING)
    options = _options(flags, None)
    from robot_agent.console.server import Console
    from robot_agent.operations.running import open_robot
    from robot_agent.runtime.service import Service

    with closing(Console(context.state, host, port, mqtt)) as console, open_robot(options, context, {}) as robot:
        service = Service(robot, context.library, context.settings, context.owner.tell)
        console.start(service)
        context.owner.progress("")
        context.owner.tell(f"The console is at {console.link}")
        service.watchers.append(lambda _: service.close() if context.owner.cancelled.is_set() else None)
        service.serve(speed)
    return done("Stopped serving.")


@operation("mcp")
def mcp(context: Context) -> Answer:
    """Serve an assistant over MCP, on standard input and output."""
    from robot_agent.console.assistant import make_server

    make_server(context.state).run()
    return {"status": "done"}


def _options(flags: RobotFlags, out: Path | None) -> "RunOptions":
    with importing():
        from robot_agent.operations.running import RunOptions

    body = flags.options(flags.robot, not flags.no_camera, keep_truth=bool(out))
    return RunOptions(out, body, flags.keep_out, flags.remap, detector=flags.detector, floor=flags.floor)


def _hand_over(
    context: Context, client: Client, goal: str | None, out: Path | None, if_new: str | None, answers: Sequence[str]
) -> RunReport:
    reply: Any = {}
    settings = {"settings": asdict(context.settings)}
    if goal and (exact_kind(goal) not in (None, "job") or client.status()["state"] != "idle"):
        reply = client.request("POST", "private/tell", portable({"text": goal, "yes": if_new == "learn"} | settings))
        if "job" not in reply:
            return cast(RunReport, reply)
    elif goal and if_new == "ask":  # the preview needs this terminal
        from robot_agent.operations.goals import teach_here

        if (reply := teach_here(context, goal)) and not (goal := reply["skill"]):
            return cast(RunReport, reply)
    request = {"goal": goal, "out": out, "if_new": "refuse" if if_new == "ask" else if_new, "answers": answers}
    number, told = reply.get("job") or client.request("POST", "private/submit", portable(request | settings))["job"], 0
    shown, asked = 0, (0, Question(""))
    while True:
        job = (status := client.status(number))["job"]
        for text in job["said"][told:]:
            context.owner.tell(text)
        for photo in job["photos"][shown:]:
            context.owner.show(photo)
        shown, asked = len(job["photos"]), _relay(status["question"], asked, client, context)
        if report := job["report"]:
            spent = {key: report.get(key, 0) + reply[key] for key in ("llm_calls", "tokens", "money") if key in reply}
            return cast(RunReport, report | spent)
        told = len(job["said"])
        context.owner.progress(job["progress"])
        if context.owner.cancelled.wait(POLL_S):
            client.cancel()
            time.sleep(POLL_S)


def _relay(
    now: QuestionView | None, before: tuple[int, Question], client: Client, context: Context
) -> tuple[int, Question]:
    """Puts the served robot's question to this terminal too. Whoever answers first is heard."""
    number, question = before
    if now and now["number"] == number:
        if question.reply.done():
            with suppress(InputError):
                client.request("POST", "answer", {"text": question.reply.result(), "question": number})
        return before
    question.reply.cancel()
    if now:
        context.owner.ask(question := Question(now["text"], tuple(now["options"])))
    return now["number"] if now else 0, question
