"""Does one goal, from the first tick to the report."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from robot_agent.body import BodyOptions
from robot_agent.commands.desk import Desk, Owner, Report, check_goal
from robot_agent.commands.job import Job
from robot_agent.commands.lessons import propose_source
from robot_agent.commands.limits import new_skills_wait, note_real_robot
from robot_agent.commands.locating import Locating
from robot_agent.commands.report import floor_report, robot_report
from robot_agent.commands.robot import Floor, Robot, Tick, open_body
from robot_agent.commands.schedules import add_daily
from robot_agent.commands.task import work
from robot_agent.commands.teach import TeachOptions, teach
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.gridmap import read_map
from robot_agent.learning.episodes import Episode
from robot_agent.learning.loop import learn
from robot_agent.library.sandbox import Program
from robot_agent.planner.trial import Stage
from robot_agent.runtime.journal import Entry, Journal
from robot_agent.safety.zones import KeepOut

IfNew = Literal["learn", "ask", "refuse"]


@dataclass(frozen=True)
class RunOptions:
    out: Path | None = None
    body: BodyOptions = field(default_factory=BodyOptions)
    keep_out: Path | None = None
    remap: bool = False
    if_new: IfNew | None = None  # for a goal that no skill is known by; with None, the owner's setting decides
    record: Path | None = None
    detector: Path | None = None
    clock_s: float | None = None  # the date and time at the start, for a simulation
    floor: Floor = None
    finished: tuple[tuple[str, str], ...] = ()  # steps that an interrupted run of the job got through


@contextmanager
def open_robot(options: RunOptions, desk: Desk, facts: Report) -> Iterator[Robot]:
    """`facts` receives what the body reports as it closes."""
    keep_out = KeepOut(read_map(options.keep_out) if options.keep_out else None)
    for given in (options.keep_out, options.body.world):
        if given and options.out and Path(given).resolve() == (options.out / "map.yaml").resolve():
            raise InputError(f"The robot's own map would overwrite {given}. Choose another --out.")
    out = options.out and writable_folder(options.out)
    desk.library.database.check_writable()
    body = open_body(options.body)
    if options.body.robot != "sim":
        note_real_robot(desk.library.database)
    try:
        robot = Robot(
            body,
            desk.library.database,
            keep_out,
            options.remap,
            detector=options.detector,
            epoch_s=options.clock_s,
            floor=options.floor,
        )
        with closing(robot):
            yield robot
    finally:
        facts.update(body.close(out))


def run_goal(goal: str, options: RunOptions, desk: Desk, owner: Owner, program: Program | None = None) -> Report:
    started, goal = time.monotonic(), check_goal(goal)
    facts: Report = {}
    with open_robot(options, desk, facts) as robot:
        if (entry := Journal(desk.library.database).interrupted()) and not program:
            owner.tell(entry.offer)
            facts["interrupted"] = entry.offer
        report = do_goal(goal, robot, options, desk, owner, program)
    return write_report(report | facts, options.out, started)


def go_on(options: RunOptions, desk: Desk, owner: Owner) -> Report:
    entry = Journal(desk.library.database).to_go_on()
    return run_goal(entry.goal, replace(options, finished=tuple(entry.finished)), desk, owner, entry.program)


def write_report(report: Report, out: Path | None, started: float) -> Report:
    report["wall_seconds"] = round(time.monotonic() - started, 1)
    if out:
        (out / "report.json").write_text(json.dumps(report, indent=1))
    return report | ({"picture": str(out / "run.png")} if out and "rooms" in report else {})


def do_goal(
    goal: str, robot: Robot, options: RunOptions, desk: Desk, owner: Owner, program: Program | None = None,
    meanwhile: Callable[[Callable[[], Report]], Report] = lambda work: work(),
) -> Report:  # fmt: skip
    """`meanwhile` does the teaching of a new goal, and may keep the robot ticking while it does."""
    robot.start_job()
    started_s = robot.percept.time_s
    with ExitStack() as stack:
        stack.callback(robot.end_job)
        recorded: list[Entry] = []
        if options.record:
            from robot_agent.commands.recording import record

            stack.enter_context(record(options.record, robot, desk, options, recorded))
        report: Report = {"goal": goal, "llm_calls": 0, "tokens": 0, "money": 0.0, "on_saved_map": False}
        if (locating := locate(robot, owner)) and locating.status != "done":
            return report | {"status": locating.status, "message": locating.message} | robot_report(robot, started_s)
        report |= _do_on_floor(goal, robot, options, desk, owner, program, meanwhile, recorded)
    report |= robot_report(robot, started_s)
    return report | (floor_report(robot, report, options.out) if "events" in report else {})


def locate(robot: Robot, owner: Owner) -> Locating | None:
    """None if the robot knew its floor already."""
    locating = Locating(robot) if robot.agent.belief.known.provisional else None
    if locating:
        work(robot, locating, owner)
        robot.halt()
        if locating.status == "done":
            locating.decide()
    if not robot.agent.mask_applies:
        robot.notice("the keep-out mask was left off, as it belongs to another floor (--floor says otherwise)")
    return locating


def _do_on_floor(
    goal: str, robot: Robot, options: RunOptions, desk: Desk, owner: Owner, program: Program | None,
    meanwhile: Callable[[Callable[[], Report]], Report], recorded: list[Entry],
) -> Report:  # fmt: skip
    belief = robot.agent.belief
    report: Report = {"on_saved_map": belief.known.explored}
    started = belief.now_s, belief.situation()
    if not (program := program or desk.known_goal(goal, belief.situation())):
        report |= meanwhile(partial(_learn, goal, options, desk, owner, desk.stage_in(belief.known, started[1])))
        program = desk.known_goal(report["skill"], belief.situation()) if report["skill"] else None
    report.pop("events", None)  # those of the rehearsal
    facts: Report = {"situation": started[1], "outside": report.get("message", "")}
    if program:
        recorded.append(Entry.of(goal, program).model_copy(update={"finished": list(options.finished)}))
        job = _perform(recorded[0], program, robot, desk, owner)
        report |= {"status": job.status, "message": job.message, "skill": program.name, "events": job.events}
        report |= {"recharges": robot.agent.pilot.recharges, "needs_help": job.needs_help}
        report |= {"battery_used_percent": round(job.allowance.battery_used_percent, 1)}
        facts = {"skill": program.name, "arguments": program.arguments, "hash": program.hash, "crashed": job.crashed}
        disturbed = "; ".join(robot.notices) if job.status != "done" else ""
        facts |= {"situation": job.situation, "steps": job.steps, "outside": job.outside or disturbed}
        if program.name == "keep_clean" and job.status != "cancelled" and not job.crashed:
            report["message"] = f"{job.message} {add_daily(desk, goal, program.name)}".strip()
    if belief.known.map_id is not None:
        ending = {"status": report["status"], "message": report.get("message", "")[:600], "ended_s": belief.now_s}
        episode = Episode(map_id=belief.known.map_id, goal=goal, started_s=started[0], **ending, **facts)
        report |= _learn_from(episode, robot, desk)
    return report


def _learn(goal: str, options: RunOptions, desk: Desk, owner: Owner, stage: Stage) -> Report:
    if options.if_new == "refuse":
        return {"status": "refused", "skill": None, "message": "No skill is known by that goal now. Teach it again."}
    if options.if_new or not new_skills_wait(desk.library.database):
        return teach(goal, TeachOptions(yes=options.if_new != "ask", holds_to_budget=False), desk, owner, stage)
    previews: list[Report] = []
    report = teach(goal, TeachOptions(holds_to_budget=False), desk, replace(owner, review=previews.append), stage)
    if not previews or previews[0]["status"] != "ready":
        return report
    how = "Preview it in the console, or add --yes."
    with suppress(InputError):  # only a single function can wait among the changes
        if number := propose_source(previews[0]["code"], "the planner", desk, stage).get("change"):
            how = f"Approve it with `robot-agent changes approve {number}`, and give the goal again."
    return report | {"message": f"This new skill waits for your yes. {how} {report['preview'][0]}"}


def _perform(entry: Entry, program: Program, robot: Robot, desk: Desk, owner: Owner) -> Job:
    job = Job(entry.goal, program, desk, desk.settings.budget, robot.agent, owner.tell, entry.finished)
    journal, kept = Journal(desk.library.database), entry.model_copy()

    def keep_progress(_: Tick) -> None:
        if job.finished != kept.finished:
            kept.finished = list(job.finished)
            robot.checkpoint()
            with suppress(InputError):  # the checkpoint reports a disk that has failed
                journal.update(kept)

    with ExitStack() as stack:
        stack.enter_context(journal.running(kept))
        stack.callback(job.leave_evidence)
        stack.callback(robot.maps.save)
        stack.callback(robot.halt)
        robot.listeners.append(keep_progress)
        stack.callback(robot.listeners.remove, keep_progress)
        work(robot, job, owner)
        if job.status == "cancelled" and owner.shutting_down.is_set():
            journal.interrupt(kept)
    return job


def _learn_from(episode: Episode, robot: Robot, desk: Desk) -> Report:
    learned, known = learn(episode, desk.library, desk.sandbox), robot.agent.belief.known
    for room in known.rooms.all:
        if room.number in known.dirt and (days := learned.experience.gather_days.get(room.name)):
            known.dirt[room.number] = replace(known.dirt[room.number], gather_days=days)
    if learned.experience.gather_days:
        robot.maps.save()
    proposed = [f"{change.summary} See: robot-agent changes show {change.number}" for change in learned.proposed]
    return {"episode": learned.episode.number, "blame": learned.blame._asdict(), "proposed": proposed}
