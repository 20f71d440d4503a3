"""One goal's way: find the floor, find or write a skill, run it, learn from the run, and report."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from robot_agent.belief.floormap import FloorMap
from robot_agent.body import RobotProfile
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.learning import mending
from robot_agent.learning.conversation import note_job
from robot_agent.learning.episodes import Episode
from robot_agent.learning.loop import learn
from robot_agent.learning.proposals import propose_source
from robot_agent.learning.rehearsals import rehearsal_on
from robot_agent.learning.teaching import OtherRequests, TeachOptions, teach
from robot_agent.library.crashes import Crash
from robot_agent.library.interpreter import Interpreter
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.owner import Owner, answering
from robot_agent.planner.models import Settings
from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Photo, RunReport, SkillReport, Told
from robot_agent.rules import schedules
from robot_agent.rules.limits import new_skills_wait
from robot_agent.runtime.job import Job
from robot_agent.runtime.journal import Entry, Journal
from robot_agent.runtime.locating import locate
from robot_agent.runtime.report import floor_report, outcome, robot_report
from robot_agent.runtime.robot import Robot, Tick
from robot_agent.runtime.task import work
from robot_agent.runtime.twin import Twin
from robot_agent.situation import Situation

IfNew = Literal["learn", "ask", "refuse"]
SUMMED = {"llm_calls", "tokens", "money", "proposed"}
Meanwhile = Callable[[Callable[[], Any]], Any]


@dataclass
class Order:
    """A goal, and how it is to be done."""

    goal: str
    owner: Owner = field(default_factory=Owner)
    settings: Settings = field(default_factory=Settings)
    program: Program | None = None  # filled in once a skill has been found or written
    if_new: IfNew | None = None  # for a goal that no skill is known by; with None, the owner's setting decides
    out: Path | None = None
    answers: tuple[str, ...] = ()  # to the skill's questions, given ahead
    finished: tuple[tuple[str, str], ...] = ()  # steps that an interrupted run of the job got through
    other_requests: OtherRequests | None = None  # takes a goal that turns out to be no job
    reader: Callable[[Rehearsal, Owner], Told] | None = None  # in place of that and the library: reads the goal whole
    explores: bool = True  # first, if the floor isn't all mapped
    on_estimate: Callable[[float], None] | None = None  # is told the minutes that the job is expected to take

    def going_on(self, journal: Journal) -> "Order":
        """With the job that a restart cut short."""
        entry = journal.to_go_on()
        return replace(self, goal=entry.goal, program=entry.program, finished=tuple(entry.finished))

    @property
    def entry(self) -> Entry:
        assert self.program
        sources = [skill.source for skill in self.program.skills]
        return Entry(goal=self.goal, skills=sources, arguments=self.program.arguments, finished=list(self.finished))


def carry_out(order: Order, robot: Robot, library: Library, meanwhile: Meanwhile = lambda slow: slow()) -> RunReport:
    """All that is slow goes through `meanwhile`, so that a service can do it in a thread while the robot ticks."""
    robot.start_job()
    started_s = robot.percept.time_s
    report: RunReport = {"status": "done", "goal": order.goal, "llm_calls": 0, "tokens": 0, "money": 0.0}
    try:
        if (locating := locate(robot, order.owner)) and locating.status not in (None, "done"):
            report.update({"status": locating.status or "failed", "message": locating.message, "on_saved_map": False})
            return {**report, **robot_report(robot, started_s)}
        belief = robot.agent.belief
        floor_map, today = belief.floor_map.snapshot(), belief.situation()
        report["on_saved_map"] = floor_map.explored
        if not order.program and (told := meanwhile(partial(_find_program, order, library, floor_map, today))):
            report.update(told)
            report.pop("events", None)  # those of the rehearsal
            if "kind" in told and not order.program:  # it was no job, so there is no run to learn from
                return {**report, **robot_report(robot, started_s)}
        if order.program and (
            why_not := meanwhile(partial(_refusal, order, order.program, robot.profile, library, floor_map, today))
        ):
            _add(report, why_not)
            order.program = None
        facts: dict[str, Any] = {"situation": today, "outside": report.get("message", "")}
        if order.program:
            facts = _run(order, order.program, robot, library, meanwhile, report)
        report = {**report, **robot_report(robot, started_s)}
    finally:
        robot.end_job()
    crash = facts.pop("crash", None)
    if map_id := belief.floor_map.map_id:
        facts |= {"status": report["status"], "message": report.get("message", "")[:600], "ended_s": belief.now_s}
        episode = Episode(map_id=map_id, goal=order.goal, started_s=today.clock.timestamp(), **facts)
        _learn_from(episode, robot, library, meanwhile, report)
    if crash:
        floor_map = belief.floor_map.snapshot()
        _add(report, meanwhile(partial(_mend, crash, order, library, floor_map, belief.situation())))
    if order.program:
        report.update(meanwhile(floor_report(robot, report, order.out)))
        report.update(outcome(report, report.get("unreached", [])))
    return report


def write_report(report: RunReport, out: Path | None, started: float) -> RunReport:
    report["wall_seconds"] = round(time.monotonic() - started, 1)
    if out:
        (out / "report.json").write_text(json.dumps(report, indent=1))
    return {**report, "picture": str(out / "run.png")} if out and "rooms" in report else report


def _add(report: RunReport, more: RunReport) -> None:
    """Costs add up, and proposals join those that there are."""
    sums: Any = {key: report[key] + more[key] for key in report.keys() & more.keys() & SUMMED}  # type: ignore[literal-required]
    report.update(more | sums)


def _refusal(
    order: Order, program: Program, profile: RobotProfile, library: Library, floor_map: FloorMap, today: Situation
) -> RunReport | None:
    """If the robot mustn't set out."""
    if crash := mending.holding(library, program, floor_map.map_id, today):
        return {**_mend(crash, order, library, floor_map, today), "status": "refused", "skill": program.name}
    if any(primitives()[name].missing_on(profile) for name in program.primitives):
        rehearsal = rehearsal_on(library, floor_map, today)
        trace = replace(rehearsal, experience=replace(rehearsal.experience, profile=profile)).rehearse(program)
        if trace.lacking:  # the skill may need the part only on other days
            return {"status": "failed", "skill": program.name, "message": trace.message}
    return None


def _mend(crash: Crash, order: Order, library: Library, floor_map: FloorMap, today: Situation) -> RunReport:
    twin = Twin(library.database, order.owner, floor_map=floor_map)
    repair = mending.repair(crash, library, rehearsal_on(library, floor_map, today), order.settings, order.owner, twin)
    message = f"{crash.error.rstrip('.')}. {mending.held_words(crash, repair)}"
    report: RunReport = {"status": "failed", "held": True, "message": message}
    if "change" in repair:
        report["proposed"] = [f"Mend {crash.culprit}. See: robot-agent changes show {repair['change']}"]
    return {
        **report,
        "llm_calls": repair.get("llm_calls", 0),
        "tokens": repair.get("tokens", 0),
        "money": repair.get("money", 0),
    }


def _find_program(order: Order, library: Library, floor_map: FloorMap, today: Situation) -> SkillReport | None:
    """Fills in the order's program, and its whole goal if the words were a correction."""
    if not order.reader and (known := library.program_for(order.goal, today)):
        order.program = known
        return None
    if order.reader:
        report: SkillReport = order.reader(rehearsal_on(library, floor_map, today), order.owner)
    else:
        report = _write_skill(order, library, floor_map, today)
    if report["status"] == "learned":
        order.goal = report["goal"] if "kind" in report else order.goal
        order.program = library.program_for(report["skill"] or "", today) if "code" in report else None
        order.program = order.program or library.program_for(order.goal, today)
    return report


def _write_skill(order: Order, library: Library, floor_map: FloorMap, today: Situation) -> SkillReport:
    if order.if_new == "refuse":
        return {"status": "refused", "skill": None, "message": "No skill is known by that goal now. Teach it again."}
    waits, previews = order.if_new is None and new_skills_wait(library.database), list[SkillReport]()
    rehearsal, twin = rehearsal_on(library, floor_map, today), Twin(library.database, order.owner, floor_map=floor_map)
    options = TeachOptions(yes=not waits and order.if_new != "ask", holds_to_budget=False, physics=twin)
    options = replace(options, other_requests=order.other_requests)
    owner = replace(order.owner, review=previews.append) if waits else order.owner
    report = teach(order.goal, options, library, order.settings, owner, rehearsal)
    if not previews or previews[0]["status"] != "ready":
        return report
    how = "Preview it in the console, or add --yes."
    with suppress(InputError):  # only a single function can wait among the changes
        if (
            change := propose_source(report["code"], "the planner", library, rehearsal, twin)
        ) and change.status == "waiting":
            how = f"Approve it with `robot-agent changes approve {change.number}`, and give the goal again."
    return {**report, "message": f"This new skill waits for your yes. {how} {report['preview'][0]}"}


def _run(
    order: Order, program: Program, robot: Robot, library: Library, meanwhile: Meanwhile, report: RunReport
) -> dict[str, Any]:
    """Adds to the report, and returns the facts for the episode."""
    job = Job(
        order.goal,
        program,
        robot,
        library,
        order.settings.budget,
        answering(order.owner, order.answers),
        order.finished,
    )
    job.world.explores = order.explores
    if order.on_estimate and robot.agent.belief.floor_map.explored:
        order.on_estimate(meanwhile(partial(job.world.foresee, program, job.world.situation()))[0])
    run, journal, entry = job.run, Journal(library.database), order.entry

    robot.threads.write(partial(note_job, library.database, order.goal))

    def keep_progress(_: Tick) -> None:
        if run.finished != entry.finished:
            entry.finished = list(run.finished)
            robot.checkpoint()
            robot.threads.write(partial(journal.update, entry))

    def save_map() -> None:
        while not meanwhile(robot.write_map().result):
            pass

    with ExitStack() as stack:
        stack.enter_context(journal.running(entry))
        stack.callback(save_map)
        stack.callback(robot.halt)
        robot.listeners.append(keep_progress)
        stack.callback(robot.listeners.remove, keep_progress)
        work(robot, job, order.owner)
        if job.status == "cancelled" and order.owner.shutting_down.is_set():
            journal.interrupt(entry)
    # A cancel, a shut door or a stuck robot says nothing about the skill.
    if job.status == "done" or run.error:
        meanwhile(partial(library.add_evidence, program, "run", int(not run.error), int(bool(run.error))))
    message = job.message
    if program.skills[0].daily and job.status != "cancelled" and not run.error:
        message = f"{message} {meanwhile(partial(_repeat_daily, order.goal, program, run, library))}".strip()
    report.update({"status": job.status or "failed", "message": message, "skill": program.name, "events": run.events})
    report.update({"recharges": robot.agent.pilot.recharges, "needs_help": job.needs_help})
    report["battery_used_percent"] = round(run.allowance.battery_used_percent, 1)
    if photos := job.world.actions.photos:
        report["photos"] = meanwhile(partial(_copied, photos, order.out))
    outside = job.outside or ("; ".join(robot.notices) if job.status != "done" else "")
    facts = {"skill": program.name, "arguments": program.arguments, "hash": program.hash, "crashed": bool(run.error)}
    if run.error:
        map_id = robot.agent.belief.floor_map.map_id
        facts["crash"] = meanwhile(
            partial(mending.record_crash, library, order.goal, program, run, job.world.returned, map_id)
        )
    return facts | {"situation": run.began_in, "steps": run.steps, "outside": outside}


def _copied(photos: list[Photo], out: Path | None) -> list[Photo]:
    if not out:
        return photos
    return [{**photo, "file": str(shutil.copy(photo["file"], make_folder(out / "photos")))} for photo in photos]


def _repeat_daily(goal: str, program: Program, run: Interpreter, library: Library) -> str:
    def same_skill(other: str) -> bool:
        return (found := library.program_for(other, run.began_in)) is not None and found.name == program.name

    return schedules.add_daily(library.database, goal, same_skill)


def _learn_from(episode: Episode, robot: Robot, library: Library, meanwhile: Meanwhile, report: RunReport) -> None:
    learned, floor_map = meanwhile(partial(learn, episode, library, library.sandbox)), robot.agent.belief.floor_map
    for room in floor_map.rooms.all:
        if room.number in floor_map.dirt and (days := learned.experience.gather_days.get(room.name)):
            floor_map.dirt[room.number] = replace(floor_map.dirt[room.number], gather_days=days)
    if learned.experience.gather_days:
        meanwhile(robot.write_map().result)
    proposed = [f"{change.summary} See: robot-agent changes show {change.number}" for change in learned.proposed]
    report.update({"episode": learned.episode.number, "blame": learned.blame._asdict(), "proposed": proposed})
