"""What the robot has learned, for the owner to read and to rule on."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import NotRequired, TypedDict

from robot_agent.budget import OverBudgetError, Spending
from robot_agent.errors import InputError
from robot_agent.learning import episodes, memory, reflection
from robot_agent.learning.change import Change
from robot_agent.learning.formulator import formulate
from robot_agent.learning.gate import Gate
from robot_agent.learning.loop import rule_edit
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.rules import load_rules, put_rule
from robot_agent.library import crashes
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import NotFoundError, Number, about, operation
from robot_agent.planner.client import CancelledError, UnavailableError
from robot_agent.planner.loop import Planner
from robot_agent.planner.models import STATUSES
from robot_agent.reports import Answer, RunReport, SkillReport, Status
from robot_agent.runtime.plan import Plan
from robot_agent.store import maps, memories, runs

REFLECTED_AT_ONCE = 10


Numbers = Annotated[Sequence[Number], about("by default all that are waiting")]


class Manual(Answer):
    """What the robot has learned of this home."""

    markdown: str


class Episodes(Answer):
    """Each with its number, time, minutes and outcome. For a change to a skill, also its code."""

    episodes: list[dict[str, int | float | str]]
    code: NotRequired[str]


class RunDetails(TypedDict):
    """The plan has the run's path."""

    report: RunReport
    plan: Plan


class Changes(Answer):
    """Each with its number, status and summary."""

    changes: list[dict[str, int | str]]


@operation("manual", route="GET /manual")
def manual(context: Context) -> Manual:
    """Print what the robot has learned of this home, as Markdown."""
    database, map_id, rehearsal = context.database, maps.used_last(context.database), stored_rehearsal(context.library)
    home = rehearsal.today.model_copy(update={"rooms": {}}) if rehearsal.stand_in else rehearsal.today
    waiting = [c for c in Gate(context.library, rehearsal).all() if c.status == "waiting" and c.map_id == map_id]
    liked = [each.text for each in memories.of_kind(database, "preference")[:10]]
    past, rules = episodes.recent(database, map_id), load_rules(database, map_id)
    return {
        "status": "done",
        "markdown": formulate(past, home, rehearsal.experience, rules, waiting, liked),
    }


@operation("episodes")
def list_episodes(context: Context, *, count: Annotated[int, Field(ge=1, le=10_000)] = 30) -> Episodes:
    """List past runs."""
    rows = list(map(_episode_row, reversed(episodes.recent(context.database, None, count))))
    return {"status": "done", "episodes": rows, "message": "" if rows else "There have been no runs yet."}


@operation(route="GET /runs")
def list_runs(context: Context, *, count: Annotated[int, Field(ge=1, le=10_000)] = 30) -> Episodes:
    """Past runs, each with its goal and status too."""
    past = reversed(episodes.recent(context.database, None, count))
    rows = [_episode_row(episode) | {"goal": episode.goal, "status": episode.status} for episode in past]
    return {"status": "done", "episodes": rows, "message": "" if rows else "There have been no runs yet."}


@operation(route="GET /runs/{number}")
def show_run(context: Context, number: Number) -> RunDetails:
    """The report and the map of one of the last runs of a served robot."""
    if not (details := runs.load(context.database, number)):
        raise NotFoundError(f"Details are kept of the last {runs.KEPT} runs that were made with the console running.")
    return {"report": details["report"], "plan": details["plan"]}


@operation("changes", "changes list", route="GET /changes")
def list_changes(context: Context) -> Changes:
    """List what learning has proposed."""
    changes = [
        change
        for change in Gate(context.library, stored_rehearsal(context.library)).all()
        if change.status != "outdated"
    ]
    rows: list[dict[str, int | str]] = [
        {"number": c.number, "status": c.status, "change": c.summary} for c in reversed(changes)
    ]
    return {"status": "done", "changes": rows, "message": "" if rows else "Nothing has been proposed."}


@operation("changes show", route="GET /changes/{number}")
def show_change(context: Context, number: Number) -> Episodes:
    """Show a change, with the runs behind it and what replay found."""
    change = Gate(context.library, stored_rehearsal(context.library)).get(number)
    behind = episodes.numbered(context.database, change.evidence[-20:])
    day = datetime.fromtimestamp(change.proposed_s).date()
    message = f"{change.summary}\nProposed by {change.author} on {day}, and now {change.status}. {change.replay}"
    shown: Episodes = {"status": "done", "episodes": list(map(_episode_row, behind)), "message": message}
    return {**shown, "code": change.source_after} if change.source_after else shown


@operation("changes approve")
def approve_changes(context: Context, numbers: Numbers = ()) -> Answer:
    """Put changes in force."""
    return _decide(context, partial(Gate.approve, now_s=time.time()), numbers)


@operation("changes reject")
def reject_changes(context: Context, numbers: Numbers = ()) -> Answer:
    """Turn changes down."""
    return _decide(context, Gate.reject, numbers)


@operation("changes rollback")
def roll_changes_back(context: Context, numbers: Sequence[Number]) -> Answer:
    """Undo changes."""
    return _decide(context, Gate.roll_back, numbers)


@operation(route="POST /changes/{number}/{action}")
def decide_change(context: Context, number: Number, action: Literal["approve", "reject", "rollback"]) -> Answer:
    """Rule on one change."""
    return {"approve": approve_changes, "reject": reject_changes, "rollback": roll_changes_back}[action](
        context, [number]
    )


def _decide(context: Context, act: Callable[[Gate, int], Change], numbers: Sequence[int]) -> Answer:
    gate = Gate(context.library, stored_rehearsal(context.library))
    with context.database.writing():
        ruled = [act(gate, number) for number in numbers or [c.number for c in gate.all() if c.status == "waiting"]]
    lines = [f"{c.number} is {c.status}. {c.replay if c.status == 'stopped' else c.summary}" for c in ruled]
    status: Status = "failed" if any(change.status == "stopped" for change in ruled) else "done"
    return {"status": status, "message": "\n".join(lines) or "Nothing is waiting."}


@operation("reflect", plans=True, cancellable=True)
def reflect(context: Context) -> SkillReport:
    """Have a named model add to the manual. It reads the runs that did not go straight."""
    owner = context.owner
    model, database, map_id = (
        context.settings.models(context.database.folder, owner.cancelled)[-1],
        context.database,
        maps.used_last(context.database),
    )
    if not model.needs_examples:
        raise InputError("Reflection needs a model that writes prose. Add --llm-url and --model.")
    spending, rehearsal, proposed = Spending(context.settings.budget), stored_rehearsal(context.library), []
    gate, ask = (
        Gate(context.library, rehearsal),
        partial(Planner(context.library, rehearsal, spending, owner.progress).ask, model),
    )
    rules, last = load_rules(database, map_id), int(database.setting("reflected") or 0)
    unread = [
        e for e in episodes.recent(database, map_id) if e.number > last and not e.outside and e.outcome != "success"
    ]

    def propose(edits: list[reflection.Edit], evidence: list[int]) -> None:
        for before, after in edits:
            edit = rule_edit(before, after, model.name, evidence)
            proposed.append(gate.propose(Change(map_id=map_id or 0, proposed_s=time.time(), **edit)))

    try:
        for episode in unread[-REFLECTED_AT_ONCE:]:
            owner.progress(f"reflecting: run {episode.number}")
            propose(reflection.build(episode, rules, ask), [episode.number])
            database.set_setting("reflected", str(episode.number))
        propose(reflection.consolidate(rules, ask), [])
        for number, _, text, *_ in memories.of_kind(database, "ranking"):
            if why := reflection.explain(f"The new plan was preferred, by its utility in replay. {text}", ask):
                with database.writing():
                    memories.remove(database, number)
                    memory.remember(database, "preference", why, time.time(), cue=text)
        report: SkillReport = {
            "status": "done",
            "message": f"{sum(map(bool, proposed))} changes proposed. See `robot-agent changes`.",
        }
    except (UnavailableError, OverBudgetError, CancelledError) as error:
        report = {"status": STATUSES[type(error)], "message": str(error) or "Stopped."}
    return {**report, **spending.report()}


def follow_renaming(context: Context, map_id: int, old: str, new: str) -> None:
    database, gate = context.database, Gate(context.library, stored_rehearsal(context.library))
    episodes.rename_room(database, map_id, old, new)
    crashes.rename_room(database, map_id, old, new)
    for rule in load_rules(database, map_id):
        if rule.room == old:
            put_rule(database, map_id, rule.key, rule.model_copy(update={"room": new}))
    for change in (change for change in gate.all() if change.map_id == map_id):
        for rule in (rule for rule in (change.rule_before, change.rule_after) if rule and rule.room == old):
            words, rule.room = rule.words, new
            change.key, change.summary = rule.key, change.summary.replace(words, rule.words)
            gate.save(change)


def _episode_row(episode: episodes.Episode) -> dict[str, int | float | str]:
    when = f"{datetime.fromtimestamp(episode.started_s):%Y-%m-%d %H:%M}"
    minutes = round((episode.ended_s - episode.started_s) / 60, 1)
    return {"number": episode.number, "when": when, "minutes": minutes, "outcome": episode.summary}
