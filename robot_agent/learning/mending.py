"""From a crash to a proposed repair. Until one is in force, the code that crashed is not started again."""

import ast
import time
from dataclasses import replace

from robot_agent.budget import OverBudgetError, Spending
from robot_agent.errors import SkillError
from robot_agent.learning.change import Change
from robot_agent.learning.gate import Gate
from robot_agent.library import crashes
from robot_agent.library.builtin import is_built_in
from robot_agent.library.crashes import Crash, Returned
from robot_agent.library.interpreter import Interpreter
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, misuses_ask, parse_code, parse_skill, statements
from robot_agent.names import resolve
from robot_agent.owner import Owner
from robot_agent.planner import prompts
from robot_agent.planner.client import CancelledError, Model, Request, UnavailableError
from robot_agent.planner.loop import ATTEMPTS, CODE_TOKENS, RETRY_TEMPERATURE, Planner
from robot_agent.planner.models import STATUSES, Settings
from robot_agent.planner.replies import code_in
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal import physics
from robot_agent.rehearsal.physics import Physics
from robot_agent.rehearsal.trial import Rehearsal, try_out
from robot_agent.reports import Repair
from robot_agent.situation import Situation

AUTHOR = "the repair of crash"
NO_MODEL = "The on-board planner can't repair code."


def record_crash(
    library: Library, goal: str, program: Program, run: Interpreter, returned: list[Returned], map_id: int | None
) -> Crash | None:
    """None if no taught skill is to blame, as when the goal itself named a room that isn't there."""
    error, taught = run.error, [skill.name for skill in program.skills if not is_built_in(skill)]
    missing = error.name if isinstance(error, UnknownRoomError) else None
    if not (error and taught) or (missing and repr(missing) in program.call):
        return None
    inside = [name for name in reversed(error.functions) if name in taught]
    naming = [skill.name for skill in program.skills if missing and missing in skill.source and skill.name in taught]
    situation = run.began_in.model_copy(deep=True)
    for step in run.steps:
        if step.cause == "shut" and (room := situation.objects.get(step.target, step.target)) in situation.rooms:
            situation.rooms[room].closed = True
    crash = Crash(
        map_id=map_id, goal=goal, skill=program.name, arguments=program.arguments, hash=program.hash,
        culprit=[*inside, *naming, *taught][0], error=str(error), traceback=error.traceback, missing_room=missing,
        situation=situation, returned=returned,
    )  # fmt: skip
    return crashes.save(library.database, crash)


def holding(library: Library, program: Program, map_id: int | None, today: Situation) -> Crash | None:
    """The crash of this very code, with these arguments, on this floor."""
    for crash in reversed(crashes.load(library.database)):
        same = (crash.hash, crash.arguments, crash.map_id) == (program.hash, program.arguments, map_id)
        if same and not crash.released and not (crash.missing_room and resolve(crash.missing_room, today.rooms)):
            return crash
    return None


def open_crashes(library: Library, name: str) -> list[Crash]:
    """Those of the skill's present code."""
    return [
        crash
        for crash in crashes.load(library.database)
        if name in (crash.skill, crash.culprit) and (skill := library.get(crash.skill))
        if library.link(skill, {}).hash == crash.hash
    ]


def held_words(crash: Crash, repair: Repair) -> str:
    name = crash.culprit
    if "change" in repair:
        return f"{name} is held until it is mended. {repair['message']}"
    return (
        f"{name} is held, and won't be started until it is mended. {repair['message']} Use `robot-agent skills repair "
        f"{name}` with --llm-url and --model, or `skills edit {name}`. `skills release {name}` lets it run as it is."
    )


def repair(
    crash: Crash, library: Library, rehearsal: Rehearsal, settings: Settings, owner: Owner, twin: Physics
) -> Repair:
    """A model rewrites the skill until it passes the crash, every what-if and the twin. The owner has the last word."""
    gate, spending = Gate(library, rehearsal), Spending(settings.budget)
    for change in gate.all():
        if (change.status, change.key) == ("waiting", crash.culprit) and change.author.startswith(AUTHOR):
            return _proposed(change, "")
    model = settings.models(library.database.folder, owner.cancelled)[-1]
    if not model.needs_examples:
        return {"status": "unavailable", "message": NO_MODEL}
    try:
        report = _Mender(crash, library, rehearsal, twin).mend(
            model, Planner(library, rehearsal, spending, owner.progress)
        )
    except (UnavailableError, OverBudgetError, CancelledError) as error:
        report = {"status": STATUSES[type(error)], "message": f"No repair could be had. {error}".strip()}
    return {**report, **spending.report()}


def _proposed(change: Change, tried: str) -> Repair:
    how = f"See it with `robot-agent changes show {change.number}`, and then `changes approve {change.number}`."
    message = " ".join(filter(None, ["A repair waits for your yes.", tried, how]))
    return {"status": "done", "change": change.number, "message": message}


class _Mender:
    def __init__(self, crash: Crash, library: Library, rehearsal: Rehearsal, twin: Physics) -> None:
        self._crash, self._library, self._twin = crash, library, twin
        self._rehearsal = replace(rehearsal, crashes=crashes.load(library.database))
        started, broken = library.get(crash.skill), library.get(crash.culprit)
        assert started and broken
        self._started, self._broken = started, broken

    def mend(self, model: Model, planner: Planner) -> Repair:
        crash, last = self._crash, None
        offer = prompts.Offer.of(self._library, self._rehearsal.experience.profile)
        others = [s for s in self._library.link(self._started, {}).skills if s != self._broken and not is_built_in(s)]
        for attempt in range(ATTEMPTS):
            messages = prompts.repairing(offer, self._broken, others, crash, last)
            tokens = CODE_TOKENS + len(self._broken.source) // 2
            reply, code = planner.ask(model, Request(messages, tokens, RETRY_TEMPERATURE * bool(attempt), attempt)), ""
            try:
                return self._propose(self._rewritten(code := code_in(reply)), model.name)
            except SkillError as error:
                last = code, f"{error}\n{error.traceback}".strip()
        why = last[1].partition("\n")[0] if last else ""
        return {"status": "failed", "message": f"The model found no repair in {ATTEMPTS} attempts. {why}"}

    def _rewritten(self, code: str) -> Skill:
        """It keeps its name, parameters and docstring, so that its phrases and its callers go on working."""
        [old], body = parse_code(self._broken.source).body, statements(parse_code(code))
        assert isinstance(old, ast.FunctionDef)
        functions = [node for node in body if isinstance(node, ast.FunctionDef)]
        if new := next((f for f in functions if f.name == old.name), functions[0] if len(functions) == 1 else None):
            body = [*(f for f in functions if f is not new), *new.body[ast.get_docstring(new) is not None :]]
        old.body = [*old.body[: ast.get_docstring(old) is not None], *(body or [ast.Pass()])]
        skill = parse_skill(ast.unparse(old))
        if warning := misuses_ask(skill):
            raise SkillError(warning)
        return skill

    def _propose(self, skill: Skill, author: str) -> Repair:
        crash, library, rehearsal = self._crash, self._library, self._rehearsal
        program = library.link(skill if skill.name == crash.skill else self._started, crash.arguments, [skill])
        trial = try_out(program, rehearsal)
        if not any(trace.events or trace.remembered for trace in trial.traces.values()):
            raise SkillError("It does nothing at all now. It must still do what it was written for.")
        for caller in filter(None, map(library.get, library.callers([skill.name]))):
            try_out(library.link(caller, {}, [skill]), rehearsal)
        if not physics.passed(twin := self._twin(program, crash)):
            if twin["status"] == "cancelled":
                raise CancelledError
            raise SkillError(f"It failed in the PyBullet twin. {twin['message']}")
        change = Gate(library, rehearsal).propose(
            Change(
                map_id=crash.map_id or 0, kind="skill", key=skill.name, author=f"{AUTHOR} {crash.number}, by {author}",
                summary=f"Mend {skill.name}. {crash.error[:200].rstrip('.')}. {physics.physics_words(twin)}",
                proposed_s=time.time(), source_before=self._broken.source, source_after=skill.source,
            )
        )  # fmt: skip
        if change is None or change.status != "waiting":
            raise SkillError(str(change.replay) if change else "The owner has turned that repair down before.")
        physics.add_evidence(library, program, twin)
        return _proposed(change, physics.physics_words(twin))
