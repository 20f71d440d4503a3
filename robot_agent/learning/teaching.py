"""Teaching: from the owner's words, through a preview, to a stored skill."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from robot_agent.budget import Budget, OverBudgetError, Spending
from robot_agent.errors import SkillError
from robot_agent.learning import memory, reflection
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.rules import load_rules, rules_for
from robot_agent.library.builtin import built_in
from robot_agent.library.library import Library
from robot_agent.library.phrases import plain
from robot_agent.names import check_name
from robot_agent.owner import Owner, check_goal
from robot_agent.planner.client import CancelledError, Model, UnavailableError
from robot_agent.planner.drafts import skill_name
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.planner.loop import Planner
from robot_agent.planner.models import STATUSES, Settings
from robot_agent.rehearsal import physics
from robot_agent.rehearsal.admission import store_checked
from robot_agent.rehearsal.physics import Physics
from robot_agent.rehearsal.preview import sentences
from robot_agent.rehearsal.trial import Rehearsal, try_out
from robot_agent.reports import SkillReport
from robot_agent.rules.ontology import load_ontology
from robot_agent.store import maps
from robot_agent.store.memories import Memory

MAX_REMARKS = 6
STAND_IN_NOTE = "There is no map yet, so this was rehearsed in a stand-in home."


@dataclass(frozen=True)
class TeachOptions:
    """How one goal is to be taught."""

    name: str | None = None
    situation: Path | None = None
    yes: bool = False
    afresh: bool = False  # write a new skill even if the goal is known
    holds_to_budget: bool = True  # refuse a skill that needs more minutes or battery than the budget
    physics: Physics | None = None  # for a skill that moves freely or perceives
    always_physics: bool = False


def teach(
    goal: str,
    options: TeachOptions,
    library: Library,
    settings: Settings,
    owner: Owner,
    rehearsal: Rehearsal | None = None,
) -> SkillReport:
    goal, spending = check_goal(goal), Spending(settings.budget)
    rehearsal = rehearsal or stored_rehearsal(library, options.situation)
    try:
        report = _converse(_lesson(goal, options, library), options, library, settings, owner, rehearsal, spending)
    except (UnavailableError, OverBudgetError, SkillError, CancelledError) as error:
        report = {"status": STATUSES.get(type(error), "failed"), "message": str(error) or "Stopped."}
    if report["status"] == "unavailable":
        report["nearest"] = [{"name": s.name, "description": s.description} for s in library.nearest(goal, 3)]
    return {"goal": goal, "skill": None, **report, **spending.report()}


def _lesson(goal: str, options: TeachOptions, library: Library) -> Lesson:
    alias = check_name(options.name) if options.name is not None else None

    def taken(name: str) -> bool:
        """A skill that is known by these very words is taught anew, and keeps its name."""
        skill = library.get(name)
        return bool(skill and (name in built_in() or plain(alias or goal) not in map(plain, skill.phrases)))

    spelt = load_ontology(library.database).spell_out(goal)
    return Lesson(spelt, skill_name(alias or goal, taken), [*filter(None, [alias]), *[goal] * (spelt != goal)])


def _converse(
    lesson: Lesson,
    options: TeachOptions,
    library: Library,
    settings: Settings,
    owner: Owner,
    rehearsal: Rehearsal,
    spending: Spending,
) -> SkillReport:
    planner, models = (
        Planner(library, rehearsal, spending, owner.progress, options.physics),
        settings.models(library.database.folder, owner.cancelled),
    )
    proposal, author = (None if options.afresh else _from_library(lesson, planner, library, rehearsal)), "the library"
    rejected = first_plan = ""
    while True:
        if proposal is None:
            rules, memories = _what_applies(lesson.text, library)
            lesson = replace(lesson, hints=[*rules, *(each.text for each in memories)])
            proposal, author = _propose(lesson, planner, models, rejected)
            liked = [f"I remember: {each.text}" for each in memories if each.kind == "preference"]
            proposal = replace(proposal, notes=[*proposal.notes, *liked[:1]])
        report = _describe(proposal, rehearsal, settings.budget, options)
        if owner.cancelled.is_set():
            raise CancelledError
        if report["status"] not in ("ready", "unclear"):
            return report
        answer = (report["status"] == "ready" or None) if options.yes else owner.review(report)
        if owner.cancelled.is_set():
            raise CancelledError
        if answer is True and proposal.trial:
            store_checked(library, rehearsal, proposal.skills, lesson.text, author)
            if first_plan and lesson.remarks:
                _keep_preference(lesson, first_plan, report["preview"][0], library, planner, models[-1])
            if "physics" in report:
                physics.add_evidence(library, proposal.trial.program, report["physics"])
            phrase = (*lesson.aliases, lesson.goal)[0]
            message = f'Learned. Start it with: robot-agent run "{phrase}"'
            return report | {"status": "learned", "skill": proposal.trial.program.name, "message": message}
        if answer is False:
            return report | {"status": "refused", "message": "You said no, so nothing is stored."}
        if not isinstance(answer, str) or len(lesson.remarks) == MAX_REMARKS:
            unanswered = "Nothing is stored without your yes. Answer the preview, or add --yes."
            return report | {"status": "unclear", "message": report["message"] or unanswered}
        lesson = replace(
            lesson, remarks=[*lesson.remarks, load_ontology(library.database).spell_out(check_goal(answer))]
        )
        rejected, proposal, first_plan = proposal.code, None, first_plan or report.get("preview", [""])[0]


def _what_applies(goal: str, library: Library) -> tuple[list[str], list[Memory]]:
    database = library.database
    rules = [rule.words for rule in rules_for(goal, load_rules(database, maps.used_last(database)))]
    return rules, [each for each in memory.recollect(database, goal, time.time(), 5) if each.kind != "success"][:3]


def _keep_preference(lesson: Lesson, first: str, chosen: str, library: Library, planner: Planner, model: Model) -> None:
    """The on-board planner can't give reasons, so with it the owner's own words are the reason."""
    said, why = " ".join(lesson.remarks), ""
    if model.needs_examples:
        with suppress(UnavailableError, OverBudgetError):
            told = f'Goal: {lesson.goal}\nRejected: {first}\nThe owner said: "{said}"\nPreferred: {chosen}'
            why = reflection.explain(told, partial(planner.ask, model))
    insight = f'For "{lesson.goal}" you said: "{said}". {why}'.strip()
    memory.remember(library.database, "preference", insight, time.time(), cue=lesson.goal)


def _propose(lesson: Lesson, planner: Planner, models: list[Model], rejected: str) -> tuple[Proposal, str]:
    """With its author. A model that is unsure or unavailable hands over to the next."""
    for model in models[:-1]:
        with suppress(UnavailableError):
            if (proposal := planner.propose(lesson, model, rejected)).status != "unclear":
                return proposal, model.name
    return planner.propose(lesson, models[-1], rejected), models[-1].name


def _from_library(lesson: Lesson, planner: Planner, library: Library, rehearsal: Rehearsal) -> Proposal | None:
    """A goal that is already known needs no model. What is stored is the call, with its arguments."""
    known = library.program_for(lesson.goal, rehearsal.today)
    if known is None:
        return None
    itself = not known.arguments and known.name not in built_in() and not lesson.aliases
    if itself or lesson.name in (skill.name for skill in known.skills):
        return (
            Proposal("ready", code=known.skills[0].source, trial=try_out(known, rehearsal))
            if not known.arguments
            else None
        )
    return planner.examine(lesson, known.call)


def _describe(proposal: Proposal, rehearsal: Rehearsal, budget: Budget, options: TeachOptions) -> SkillReport:
    report: SkillReport = {"status": proposal.status, "message": proposal.message}
    if proposal.trial is None:
        return report
    today = proposal.trial.today
    report |= {
        "preview": [*sentences(proposal.trial), *proposal.notes, *([STAND_IN_NOTE] if rehearsal.stand_in else [])],
        "events": today.events,
        "code": "\n".join(skill.source for skill in proposal.skills) or proposal.code,
        "expected_minutes": round(today.minutes, 1),
        "expected_battery_percent": round(today.battery_percent, 1),
    }
    for needed, allowed, unit in (
        (today.minutes, budget.minutes, " min"),
        (today.battery_percent, budget.battery_percent, "% battery"),
    ):
        if needed > allowed and options.holds_to_budget:
            message = f"It would take {math.ceil(needed)}{unit}, and the budget is {allowed:g}{unit}."
            return report | {"status": "over_budget", "message": message}
    if options.physics and proposal.status == "ready" and (options.always_physics or proposal.trial.needs_physics):
        report["physics"] = twin = proposal.physics or options.physics(proposal.trial.program)
        report["preview"].append(physics.physics_words(twin))
        if not physics.passed(twin):
            report |= {"status": "failed", "message": f"It failed in the PyBullet twin. {twin['message']}"}
    return report
