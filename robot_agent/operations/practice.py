"""Learns new skills in rehearsal and in the PyBullet twin, on goals of its own choosing. No robot is opened."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from robot_agent.belief.experience import Experience
from robot_agent.budget import Budget, OverBudgetError, Spending
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.learning.behaviours import Behaviours
from robot_agent.learning.change import Change
from robot_agent.learning.curriculum import Curriculum, Exercise
from robot_agent.learning.gate import Gate
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Jobs, Ray, Seed, SituationFile, about, operation
from robot_agent.operations.storing import twin_of
from robot_agent.planner.client import CancelledError, UnavailableError
from robot_agent.planner.drafts import skill_name
from robot_agent.planner.lesson import Lesson
from robot_agent.planner.loop import Planner
from robot_agent.planner.models import STATUSES, Settings
from robot_agent.planner.onboard.adapter import own_adapters
from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal import physics
from robot_agent.rehearsal.physics import Physics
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
    """Each goal with its result, and how many gave a skill that behaves like no other."""

    practised: list[dict[str, str]]
    verified: int


@operation("practice", plans=True, cancellable=True)
def practice(
    context: Context,
    *,
    seed: Seed = 0,
    random: Annotated[bool, about("draw goals at random, with no curriculum")] = False,
    no_library: Annotated[bool, about("hide the taught skills from the planner, to measure what they add")] = False,
    yes: Annotated[bool, about("approve each skill that is verified")] = False,
    situation: SituationFile = None,
    jobs: Jobs = None,
    ray: Ray = None,
) -> Practised:
    """Learn new skills on goals of its own, until the budget is spent."""
    library, owner = context.library, context.owner
    rehearsal, spending = stored_rehearsal(library, situation), Spending(context.settings.budget)
    keeper = _Keeper(context, rehearsal, yes, twin_of(context, situation))
    named = context.settings.models(context.database.folder, owner.cancelled)[0].needs_examples
    curriculum = Curriculum(library, rehearsal, keeper.known, seed, named)
    rows, ending = list[dict[str, str]](), None
    with closing(Runner(jobs or 1, ray, owner.cancelled)) as runner:
        while not ending and (exercises := _next_round(partial(curriculum.next_exercise, random), spending)):
            owner.progress(f"practising: {exercises[0].goal}")
            attempt = partial(_attempt, context)
            if no_library or not runner.in_process:
                attempt = partial(_attempt_away, context.settings, _pack(context, not no_library))
            budget, today = spending.share(len(exercises)), rehearsal.today
            lessons = [Lesson(e.goal, keeper.name(e.goal), parts={} if no_library else e.parts) for e in exercises]
            tasks = [_Task(lesson, budget, today.model_copy(deep=True), rehearsal.experience) for lesson in lessons]
            programs, ending = _collect(runner.each(attempt, tasks), spending)
            # Only now, so that every goal of the round was tried against the same library.
            for index, program in sorted(programs.items()):
                rows.append({"goal": exercises[index].goal, "result": keeper.judge(exercises[index], program)})
            ending = CancelledError() if owner.cancelled.is_set() else ending
    return _report(rows, ending, yes, spending)


class _Keeper:
    """Decides what is kept of each attempt."""

    def __init__(self, context: Context, rehearsal: Rehearsal, yes: bool, twin: Physics) -> None:
        self._library, self._yes, self._twin = context.library, yes, twin
        self._gate, self.known = Gate(context.library, rehearsal), Behaviours(context.library, rehearsal)
        self._taken = {change.key for change in self._gate.all()}
        for change in self._gate.all():
            if change.status == "waiting" and change.source_after:
                self.known.add(parse_skill(change.source_after))

    def name(self, goal: str) -> str:
        self._taken.add(name := skill_name(goal, lambda n: n in self._taken or bool(self._library.get(n))))
        return name

    def judge(self, exercise: Exercise, program: Program | None) -> str:
        if not (program and self.known.same(program, exercise.reference)):
            return "missed"
        if call := self.known.known_call(exercise.reference):
            if not (self._yes and self._library.get(call.name)):
                return f"the same as {call.name}"
            self._library.add_phrase(exercise.goal, call)
            return f"a new phrase for {call.name}"
        trial = self._twin(program)
        if not physics.passed(trial):
            return "failed in PyBullet"
        summary = f'Add "{exercise.goal}". {physics.physics_words(trial)}'
        change = self._gate.propose(
            Change(
                map_id=maps.used_last(self._library.database) or 0, kind="skill", key=program.name, author="practice",
                proposed_s=time.time(), source_after=program.skills[0].source, summary=summary,
            )
        )  # fmt: skip
        if not change or change.status != "waiting":
            return "stopped"
        self.known.add(program.skills[0])
        if trial["status"] != "unavailable" or any(primitives()[name].needs_physics for name in program.primitives):
            physics.add_evidence(self._library, program, trial)
        return (self._gate.approve(change.number, time.time()) if self._yes else change).status


def _report(rows: list[dict[str, str]], ending: Exception | None, yes: bool, spending: Spending) -> Practised:
    learned = sum(row["result"] in ("waiting", "approved") for row in rows)
    where = "They are in the library." if yes else "`robot-agent changes` has them, for your yes."
    spent = ending is None or (isinstance(ending, OverBudgetError) and rows)
    status, why = STATUSES.get(type(None if spent else ending), "done"), "" if spent else ending
    message = f"{learned} new skills were verified, from {len(rows)} goals. {where * bool(learned)} {why}".strip()
    return {"status": status, "practised": rows, "verified": learned, "message": message, **spending.report()}


def _next_round(draw: Callable[[], Exercise | None], spending: Spending) -> list[Exercise]:
    left = spending.share(1)
    price = max(left.price_in, left.price_out) / 1e6
    tokens = min(left.tokens, left.money / price) if price else left.tokens
    size = min(max(min(left.calls // CALLS_EACH, int(tokens / TOKENS_EACH)), 1), MAX_ROUND, left.calls)
    return [exercise for _ in range(size) if (exercise := draw())]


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


def _pack(context: Context, with_library: bool) -> dict[Path, bytes]:
    """What a worker needs of the state folder, by relative path."""
    if context.settings.record or context.settings.replay:
        raise InputError("Workers can't share a recording of model calls. Leave out --jobs, --ray and --no-library.")
    state = context.database.path
    files = {Path(state.name): context.database.to_bytes()} if with_library else {}
    return files | {path.relative_to(state.parent): path.read_bytes() for path in own_adapters(state.parent)[-1:]}


def _attempt_away(settings: Settings, files: dict[Path, bytes], task: _Task) -> _Attempt:
    with tempfile.TemporaryDirectory() as folder:
        for path, content in files.items():
            (make_folder(folder / path.parent) / path.name).write_bytes(content)
        with Context(Path(folder), settings) as context:
            return _attempt(context, task)
