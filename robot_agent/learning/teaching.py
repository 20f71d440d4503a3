"""Teaching: from the owner's words, through a preview, to a stored skill."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from robot_agent.budget import Budget, OverBudgetError, Spending
from robot_agent.errors import SkillError
from robot_agent.learning import memory, reflection
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.rules import load_rules, rules_for
from robot_agent.library.builtin import built_in, is_built_in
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
from robot_agent.rehearsal.trial import Rehearsal, Trial, try_out
from robot_agent.rehearsal.whatifs import TODAY
from robot_agent.reports import SkillReport
from robot_agent.rules.ontology import load_ontology
from robot_agent.store import maps
from robot_agent.store.memories import Memory

MAX_REMARKS = 6
OtherRequests = Callable[[Lesson, Proposal, Rehearsal], SkillReport]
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
    only_skills: bool = False  # see `Lesson`
    other_requests: OtherRequests | None = None  # takes what is no job. By default that is refused


def teach(
    goal: str,
    options: TeachOptions,
    library: Library,
    settings: Settings,
    owner: Owner,
    rehearsal: Rehearsal | None = None,
) -> SkillReport:
    teacher = Teacher(options, library, settings, owner, rehearsal or stored_rehearsal(library, options.situation))
    return teacher.teach(teacher.lesson(check_goal(goal)))


class Teacher:
    """The steps of teaching one goal, within one budget."""

    def __init__(
        self, options: TeachOptions, library: Library, settings: Settings, owner: Owner, rehearsal: Rehearsal
    ) -> None:
        self.spending = Spending(settings.budget)
        self._options, self._library, self._settings = options, library, settings
        self._owner, self._rehearsal = owner, rehearsal
        self._planner = Planner(library, rehearsal, self.spending, owner.progress, options.physics)

    def lesson(self, goal: str, remarks: Sequence[str] = (), owns_goal: bool | None = None) -> Lesson:
        """By default the goal's words start the skill only if there are no remarks."""
        library, owns_goal = self._library, not remarks if owns_goal is None else owns_goal
        alias = check_name(self._options.name) if self._options.name is not None else None
        known_by = alias or (goal if owns_goal else ", ".join([goal, *remarks]))

        def taken(name: str) -> bool:
            """A skill that is known by these very words is taught anew, and keeps its name."""
            skill = library.get(name)
            return bool(skill and (name in built_in() or plain(known_by) not in map(plain, skill.phrases)))

        spelt, *spelt_remarks = map(load_ontology(library.database).spell_out, (goal, *remarks))
        aliases = [*filter(None, [alias]), *[goal] * (spelt != goal and owns_goal)]
        name, only_skills = skill_name(known_by, taken), self._options.only_skills
        return Lesson(spelt, name, aliases, spelt_remarks, owns_goal=owns_goal, only_skills=only_skills)

    def teach(self, lesson: Lesson, proposal: Proposal | None = None) -> SkillReport:
        """Through previews and remarks, to a stored skill. `proposal` is the first, if it has been made."""
        try:
            report = self._converse(lesson, proposal or self.propose(lesson))
        except (UnavailableError, OverBudgetError, SkillError, CancelledError) as error:
            report = {"status": STATUSES.get(type(error), "failed"), "message": str(error) or "Stopped."}
        if report["status"] == "unavailable":
            nearest = self._library.nearest(lesson.goal, 3)
            report["nearest"] = [{"name": skill.name, "description": skill.description} for skill in nearest]
        return {"goal": lesson.goal, "skill": None, **report, **self.spending.report()}

    def propose(self, lesson: Lesson, rejected: str = "", as_stored: bool = False) -> Proposal:
        """With `as_stored`, a goal that is known gets no skill of its own."""
        if not (lesson.remarks or self._options.afresh) and (known := self._from_library(lesson, as_stored)):
            return replace(known, author="the library")
        rules, memories = _what_applies(lesson.text, self._library)
        lesson = replace(lesson, hints=[*rules, *(each.text for each in memories)])
        proposal = _propose(lesson, self._planner, self._models, rejected)
        liked = [f"I remember: {each.text}" for each in memories if each.kind == "preference"]
        return replace(proposal, notes=[*proposal.notes, *liked[:1]])

    def examine(self, lesson: Lesson, code: str) -> Proposal:
        """Code that the owner has agreed to."""
        proposal = replace(self._planner.examine(lesson, code), author="the planner")
        return replace(proposal, status="ready") if proposal.trial else proposal

    def describe(self, proposal: Proposal) -> SkillReport:
        return _describe(proposal, self._rehearsal, self._settings.budget, self._options)

    def store(self, lesson: Lesson, proposal: Proposal, report: SkillReport) -> None:
        assert proposal.trial
        store_checked(self._library, self._rehearsal, proposal.skills, lesson.text, proposal.author)
        if "physics" in report:
            physics.add_evidence(self._library, proposal.trial.program, report["physics"])

    @cached_property
    def _models(self) -> list[Model]:
        return self._settings.models(self._library.database.folder, self._owner.cancelled)

    def _converse(self, lesson: Lesson, proposal: Proposal) -> SkillReport:
        options, owner, goal, first_plan = self._options, self._owner, lesson.goal, ""
        while True:
            if proposal.intents and proposal.status == "ready":
                return (options.other_requests or no_skill)(lesson, proposal, self._rehearsal)
            report = self._with_any_clash(lesson, proposal, self.describe(proposal))
            if owner.cancelled.is_set():
                raise CancelledError
            if report["status"] not in ("ready", "unclear"):
                return report
            answer = (report["status"] == "ready" or None) if options.yes else owner.review(report)
            if owner.cancelled.is_set():
                raise CancelledError
            if answer is True and proposal.trial and not proposal.intents:
                self.store(lesson, proposal, report)
                if first_plan and lesson.remarks:
                    chosen = report["preview"][0]
                    _keep_preference(lesson, first_plan, chosen, self._library, self._planner, self._models[-1])
                said = lesson.goal if lesson.owns_goal else ", ".join([lesson.goal, *lesson.remarks])
                message = f'Learned. Start it with: robot-agent run "{(*lesson.aliases, said)[0]}"'
                return report | {"status": "learned", "skill": proposal.trial.program.name, "message": message}
            if answer is False:
                return report | {"status": "refused", "message": "You said no, so nothing is stored."}
            if not isinstance(answer, str) or len(lesson.remarks) == MAX_REMARKS:
                unanswered = "Nothing is stored without your yes. Answer the preview, or add --yes."
                return report | {"status": "unclear", "message": report["message"] or unanswered}
            # Words that meant nothing until the owner explained them can be given to the skill.
            lesson = self.lesson(goal, [*lesson.remarks, check_goal(answer)], lesson.owns_goal and not proposal.trial)
            first_plan = first_plan or report.get("preview", [""])[0]
            proposal = self.propose(lesson, proposal.code)

    def _with_any_clash(self, lesson: Lesson, proposal: Proposal, report: SkillReport) -> SkillReport:
        """A name that already starts something else needs the owner's own yes, or --afresh."""
        name, today = self._options.name, self._rehearsal.today
        if not (name and proposal.trial and (old := self._library.program_for(name, today))):
            return report
        skill = old.skills[0]
        if not is_built_in(skill) and plain(skill.description) == plain(lesson.goal):
            return report
        clash = f'"{name}" already starts {old.name} ({skill.description.rstrip(".")}), and this would replace that.'
        report["preview"].append(clash)
        if self._options.afresh or report["status"] != "ready":
            return report
        return report | {"status": "unclear", "message": f"{clash} Choose another name, or accept it, or add --afresh."}

    def _from_library(self, lesson: Lesson, as_stored: bool) -> Proposal | None:
        """A goal that is already known needs no model. What is stored is the call, with its arguments."""
        if (known := self._library.program_for(lesson.goal, self._rehearsal.today)) is None:
            return None
        if as_stored:
            return Proposal("ready", code=known.call, trial=Trial(known, {TODAY: self._rehearsal.rehearse(known)}))
        itself = not known.arguments and known.name not in built_in() and not lesson.aliases
        if not (itself or lesson.name in (skill.name for skill in known.skills)):
            return self._planner.examine(lesson, known.call)
        if known.arguments:
            return None
        return Proposal("ready", code=known.skills[0].source, trial=try_out(known, self._rehearsal))


def no_skill(_lesson: Lesson, proposal: Proposal, _rehearsal: Rehearsal) -> SkillReport:
    return {
        "status": "refused",
        "message": f"That is a {proposal.kind}, and not a skill. Say it with `robot-agent tell`.",
    }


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


def _propose(lesson: Lesson, planner: Planner, models: list[Model], rejected: str) -> Proposal:
    """A model that is unsure or unavailable hands over to the next."""
    for model in models[:-1]:
        with suppress(UnavailableError):
            if (proposal := planner.propose(lesson, model, rejected)).status != "unclear":
                return replace(proposal, author=model.name)
    return replace(planner.propose(lesson, models[-1], rejected), author=models[-1].name)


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
