"""Learns new skills in rehearsal alone, on goals of its own choosing. No robot is opened."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from robot_agent.belief.experience import Experience
from robot_agent.budget import Budget, OverBudgetError, Spending
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.learning.change import Change
from robot_agent.learning.curriculum import Curriculum, Exercise
from robot_agent.learning.gate import Gate
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.sandbox import Program
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Jobs, Ray, Seed, SituationFile, about, operation
from robot_agent.planner.client import CancelledError, UnavailableError
from robot_agent.planner.drafts import skill_name
from robot_agent.planner.lesson import Lesson
from robot_agent.planner.loop import Planner
from robot_agent.planner.models import STATUSES, Settings
from robot_agent.planner.onboard.adapter import own_adapters
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Answer, Cost
from robot_agent.runner import Runner
from robot_agent.situation import Situation
from robot_agent.store import maps

# A round's size follows from the budget and not from the workers, so any runner gives the same results.
MAX_ROUND = 16
CALLS_EACH, TOKENS_EACH = 6, 10_000


class _Task(NamedTuple):
    lesson: Lesson
    budget: Budget
    today: Situation
    experience: Experience


class _Attempt(NamedTuple):
    spent: Spending
    program: Program | None = None
    ending: Exception | None = None  # what stopped the planner


class Practised(Answer, Cost):
    """Each goal with its result, and how many gave a new skill."""

    practised: list[dict[str, str]]
    verified: int


@operation("practice", plans=True, cancellable=True)
def practice(
    context: Context,
    *,
    seed: Seed = 0,
    random: Annotated[bool, about("draw goals at random, with no curriculum")] = False,
    yes: Annotated[bool, about("approve each skill that is verified")] = False,
    situation: SituationFile = None,
    jobs: Jobs = None,
    ray: Ray = None,
) -> Practised:
    """Learn new skills in rehearsal, on goals of its own, until the budget is spent."""
    rehearsal = stored_rehearsal(context.library, situation)
    with closing(Runner(jobs or 1, ray, context.owner.cancelled)) as runner:
        return _in_rounds(context, Curriculum(context.library, rehearsal, seed, random), rehearsal, yes, runner)


def _in_rounds(context: Context, curriculum: Curriculum, rehearsal: Rehearsal, yes: bool, runner: Runner) -> Practised:
    owner = context.owner
    library, spending, rows = context.library, Spending(context.settings.budget), list[dict[str, str]]()
    gate, attempt = Gate(library, rehearsal), partial(_attempt, context)
    if not runner.in_process:
        attempt = partial(_attempt_away, context.settings, _pack(context))
    taken, proposed = {change.key for change in gate.all()}, list[tuple[dict[str, str], Change]]()
    ending: Exception | None = None
    while not ending and (exercises := _next_round(curriculum, spending)):
        owner.progress(f"practising: {exercises[0].goal}")
        tasks = []
        for exercise in exercises:
            taken.add(name := skill_name(exercise.goal, lambda n: n in taken or bool(library.get(n))))
            today = rehearsal.today.model_copy(deep=True)
            tasks.append(
                _Task(Lesson(exercise.goal, name), spending.share(len(exercises)), today, rehearsal.experience)
            )
        programs, ending = _collect(runner.each(attempt, tasks), spending)
        for index, program in sorted(programs.items()):
            rows.append({"goal": exercises[index].goal, "result": "missed or not new"})
            is_new = curriculum.mark(exercises[index], program)
            if is_new and program and (change := gate.propose(_addition(context, exercises[index], program))):
                proposed.append((rows[-1], change))
        ending = CancelledError() if owner.cancelled.is_set() else ending
    # Only now, so that every goal was tried against the library that the workers were given.
    for row, change in proposed:
        approving = yes and change.status == "waiting"
        row["result"] = (gate.approve(change.number, time.time()) if approving else change).status
    learned = sum(row["result"] in ("waiting", "approved") for row in rows)
    where = "They are in the library." if yes else "`robot-agent changes` has them, for your yes."
    spent = ending is None or (isinstance(ending, OverBudgetError) and rows)
    status, why = STATUSES.get(type(None if spent else ending), "done"), "" if spent else ending
    message = f"{learned} new skills were verified, from {len(rows)} goals. {where * bool(learned)} {why}".strip()
    return {"status": status, "practised": rows, "verified": learned, "message": message, **spending.report()}


def _next_round(curriculum: Curriculum, spending: Spending) -> list[Exercise]:
    left = spending.share(1)
    price = max(left.price_in, left.price_out) / 1e6
    tokens = min(left.tokens, left.money / price) if price else left.tokens
    size = min(max(min(left.calls // CALLS_EACH, int(tokens / TOKENS_EACH)), 1), MAX_ROUND, left.calls)
    return [exercise for _ in range(size) if (exercise := curriculum.next_exercise())]


def _collect(
    attempts: Iterator[tuple[int, _Attempt]], spending: Spending
) -> tuple[dict[int, Program | None], Exception | None]:
    """What was written for each goal, and why practice must end, if it must."""
    programs: dict[int, Program | None] = {}
    ending = None
    for index, (spent, program, stopped_by) in attempts:
        spending.add(spent)
        if isinstance(stopped_by, UnavailableError | CancelledError):
            return programs, stopped_by
        if stopped_by and not spent.calls:
            ending = stopped_by
        else:
            programs[index] = program
    return programs, ending


def _addition(context: Context, exercise: Exercise, program: Program) -> Change:
    edit = {"key": program.name, "source_after": program.skills[0].source, "summary": f'Add "{exercise.goal}".'}
    return Change(
        map_id=maps.used_last(context.database) or 0, kind="skill", author="practice", proposed_s=time.time(), **edit
    )


def _attempt(context: Context, task: _Task) -> _Attempt:
    spending = Spending(task.budget)
    planner = Planner(
        context.library, Rehearsal(task.today, context.library.sandbox, task.experience), spending, lambda _: None
    )
    try:
        proposal = planner.propose(
            task.lesson, context.settings.models(context.database.folder, context.owner.cancelled)[0]
        )
    except (OverBudgetError, UnavailableError, CancelledError) as error:
        return _Attempt(spending, ending=error)
    return _Attempt(spending, proposal.trial.program if proposal.trial and len(proposal.skills) == 1 else None)


def _pack(context: Context) -> dict[Path, bytes]:
    """What a worker needs of the state folder, by relative path."""
    if context.settings.record or context.settings.replay:
        raise InputError("Workers can't share a recording of model calls. Leave out --jobs and --ray.")
    state = context.database.path
    files = {Path(state.name): context.database.to_bytes()}
    return files | {path.relative_to(state.parent): path.read_bytes() for path in own_adapters(state.parent)[-1:]}


def _attempt_away(settings: Settings, files: dict[Path, bytes], task: _Task) -> _Attempt:
    with tempfile.TemporaryDirectory() as folder:
        for path, content in files.items():
            (make_folder(folder / path.parent) / path.name).write_bytes(content)
        with Context(Path(folder), settings) as context:
            return _attempt(context, task)
