"""Reads one sentence in the light of the last, and acts on the reading."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from robot_agent.budget import OverBudgetError
from robot_agent.errors import InputError, SkillError
from robot_agent.learning.conversation import Turn, keep_turn, last_turn
from robot_agent.learning.rehearsals import rehearsal_on, stored_rehearsal
from robot_agent.learning.teaching import MAX_REMARKS, Teacher, TeachOptions
from robot_agent.operations import control, lessons
from robot_agent.operations.answers import Answers
from robot_agent.operations.arrangements import Arranger
from robot_agent.operations.context import Context
from robot_agent.operations.storing import twin_of
from robot_agent.owner import MAX_GOAL_CHARS, yes_or_no
from robot_agent.planner.agreement import ASK_AGAIN, UNSURE
from robot_agent.planner.client import CancelledError, UnavailableError
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.planner.models import STATUSES
from robot_agent.rehearsal.preview import plan_words
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Kind, SkillReport, Status, Told
from robot_agent.rules.limits import new_skills_wait
from robot_agent.runtime.goal import Order
from robot_agent.store import schedules as stored

ASK_YES = 'Say "yes" to confirm, or "no".'
NOT_STARTED = "No robot is being served, so it has not started. Start it with: robot-agent run"
SHORT_WORDS = 4  # a job this short, after a question, is taken as its answer
_HOMING = {"dock", "charge"}


@dataclass(frozen=True)
class Dialogue:
    """One sentence's way from words to a reply."""

    context: Context
    rehearsal: Rehearsal
    situation: Path | None = None
    dry_run: bool = False
    yes: bool = False
    preview: bool = False
    by_owner: bool = True
    in_a_job: bool = False  # the robot has been handed the sentence as a goal, and runs any skill that comes of it

    @staticmethod
    def open(
        context: Context, situation: Path | None = None, dry_run: bool = False, yes: bool = False, preview: bool = False
    ) -> "Dialogue":
        if context.served and not situation and not context.served.view.provisional:
            now = context.served.read_map()
            rehearsal = rehearsal_on(context.library, now.floor_map, now.situation)
        else:
            rehearsal = stored_rehearsal(context.library, situation)
        return Dialogue(context, rehearsal, situation, dry_run, yes, preview)

    def reply_to(self, text: str) -> Told:
        try:
            told = self._reply_to(text)
        except (UnavailableError, OverBudgetError, SkillError, CancelledError) as error:
            told = _told(STATUSES.get(type(error), "failed"), "unclear", str(error) or "Stopped.")
        return cast(Told, told | self._teacher.spending.report())

    def act(self, lesson: Lesson, proposal: Proposal) -> Told:
        """On a sentence that has been read."""
        turn = Turn(goal=lesson.goal, remarks=list(lesson.remarks))
        if proposal.kind != "correction":
            return self._act(turn, lesson, proposal)
        if not (last := self._last) or len(last.remarks) >= MAX_REMARKS:
            return _told("unclear", "correction", "That sounds like a correction, but there is nothing to correct.")
        told = self._amend(last, lesson.goal)
        return told if told["kind"] in ("unclear", "refused") else told | {"kind": "correction"}

    @cached_property
    def _teacher(self) -> Teacher:
        context = self.context
        # Nobody waits for a trial in physics unless the skill is to be kept.
        options = TeachOptions(
            holds_to_budget=False, physics=None if self.dry_run else twin_of(context, self.situation)
        )
        return Teacher(options, context.library, context.settings, context.owner, self.rehearsal)

    @cached_property
    def _last(self) -> Turn | None:
        job = self.context.served and not self.in_a_job and self.context.served.status()["job"]
        return last_turn(self.context.database, job["goal"] if job and not job["report"] else None)

    def _reply_to(self, text: str) -> Told:
        teacher, last = self._teacher, self._last
        waiting, agrees = last if last and last.waits_for and self.by_owner else None, yes_or_no(text)
        if waiting and agrees is False:
            self._keep(None)
            return _told("done", "correction", "Then nothing changes.")
        if waiting and agrees and waiting.code:
            lesson = teacher.lesson(waiting.goal, waiting.remarks)
            return replace(self, yes=True)._act(waiting, lesson, teacher.examine(lesson, waiting.code))
        if agrees and not waiting:
            return _told("unclear", "unclear", "Nothing is waiting for a yes.")
        proposal = teacher.propose(lesson := teacher.lesson(text), as_stored=True)
        may_answer = proposal.kind in ("unclear", "refused") or (
            proposal.kind == "job" and len(text.split()) <= SHORT_WORDS
        )
        if waiting and waiting.waits_for == "answer" and may_answer and len(waiting.remarks) < MAX_REMARKS:
            amended = teacher.propose(answered := teacher.lesson(waiting.goal, [*waiting.remarks, text]))
            if amended.status == "ready" or proposal.kind == "unclear":
                return self._act(waiting.model_copy(update={"remarks": list(answered.remarks)}), answered, amended)
        return self.act(lesson, proposal)

    def _amend(self, last: Turn, remark: str) -> Told:
        turn = last.model_copy(update={"remarks": [*last.remarks, remark]})
        lesson = self._teacher.lesson(turn.goal, turn.remarks)
        return self._act(turn, lesson, self._teacher.propose(lesson, rejected=last.code))

    def _act(self, turn: Turn, lesson: Lesson, proposal: Proposal) -> Told:
        turn, kind = turn.model_copy(update={"code": proposal.code, "waits_for": None}), proposal.kind
        if self.context.owner.cancelled.is_set():
            raise CancelledError
        if kind in ("unclear", "correction"):
            guess = f"Did you mean: {plan_words(proposal.trial)}?" if proposal.trial and not proposal.intents else ""
            return self._ask(turn.model_copy(update={"code": turn.code if guess else ""}), proposal.message, guess)
        if kind == "refused":
            return _told(proposal.status, kind, proposal.message)
        if kind in ("stop", "pause", "resume"):
            return control.obey(self.context, kind, self.dry_run or self.in_a_job)
        if kind == "question":
            return self._answer(proposal)
        return self._do_job(turn, lesson, proposal) if kind == "job" else self._arrange(turn, lesson, proposal)

    def _ask(self, turn: Turn, question: str, guess: str = "") -> Told:
        # Asked to put it another way, the owner starts afresh.
        waits_for = "yes" if guess else None if question.startswith(UNSURE) else "answer"
        self._keep(turn.model_copy(update={"waits_for": waits_for}))
        question = question or "What should I do instead?"
        return _told("unclear", "unclear", guess or question) | {
            "message": f"{question.removesuffix(ASK_AGAIN).strip()} {guess}" if guess else question
        }

    def _answer(self, proposal: Proposal) -> Told:
        if proposal.trial:
            said = [event["text"] for event in proposal.trial.today.events]
            answer = ", ".join(said) or "None."
        else:
            answers = Answers(
                self.context, self.rehearsal, bool(self.context.served or self.situation or self.in_a_job)
            )
            answer = " ".join(map(answers.to, proposal.intents))
        reading = "That is a question, so I answer it without moving."
        return _told("answered", "question", reading) | {"answer": answer, "message": answer}

    def _do_job(self, turn: Turn, lesson: Lesson, proposal: Proposal) -> Told:
        assert proposal.trial
        context, teacher, program = self.context, self._teacher, proposal.trial.program
        homing = program.primitives <= _HOMING
        instead, is_new = homing or bool(lesson.remarks), bool(proposal.skills)
        if context.served and not (self.dry_run or instead or self.in_a_job or (self.preview and is_new)):
            context.served.check_idle()
        report: SkillReport = teacher.describe(proposal) if is_new else {"status": "ready"}
        # A known goal may name a room that the robot has yet to find.
        plan = f'do "{lesson.goal}"' if proposal.trial.today.error else plan_words(proposal.trial)
        told = cast(Told, report) | _told("done", "job", f"I will {plan}.")
        told |= {"goal": turn.text[:MAX_GOAL_CHARS], "events": proposal.trial.today.events}
        if report["status"] != "ready":
            return told | {"status": report["status"], "message": report["message"]}
        if self.dry_run:
            return told
        if is_new and not self.by_owner:
            return told | cast(Told, lessons.propose(context, source=report["code"]))
        if is_new and not (homing or self.yes):
            if self.preview and context.served:
                number = lessons.open_lesson(context, lesson, self.rehearsal, proposal, instead)
                return told | {"status": "waiting", "lesson": number}
            if new_skills_wait(context.database) and not self._confirmed(turn, told):
                return told | {"status": "waiting", "message": f"{told['reading']} {ASK_YES}"}
        if is_new:
            teacher.store(lesson, proposal, report)
        self._keep(turn.model_copy(update={"rules": [], "schedules": []}))
        told["skill"] = program.name
        if self.in_a_job or not context.served:
            words = program.name if is_new else lesson.goal
            note = "" if self.in_a_job else f' {NOT_STARTED} "{words}"'
            return told | {"status": "learned", "message": told["reading"] + note}
        return told | {"job": context.served.submit(Order(told["goal"], program=program), instead)}

    def _arrange(self, turn: Turn, lesson: Lesson, proposal: Proposal) -> Told:
        context, trial = self.context, proposal.trial
        now = self.rehearsal.today.clock if self.dry_run and self.situation else datetime.now()
        arranger = Arranger(context, self.rehearsal, now)
        if starts := trial if proposal.kind != "rule" else None:
            arranger = replace(
                arranger, skill=starts.program.name, doing=plan_words(starts), predicate=proposal.skills[-1].name
            )
        try:
            planned = [arranger.arrange(intent) for intent in proposal.requests]
        except InputError as error:
            return self._ask(turn.model_copy(update={"code": ""}), str(error))
        facts: Any = planned[0].facts
        told = _told("done", proposal.kind, f"{'; '.join(each.words for each in planned)}.") | facts
        if self.dry_run:
            return told
        loosens = bool(turn.rules) or any(each.loosens for each in planned)
        if not self.by_owner and (loosens or starts):
            return told | {"status": "refused", "message": f"Only the owner can arrange that. {told['reading']}"}
        waits = loosens or (starts and new_skills_wait(context.database))
        if waits and not self._confirmed(turn, told):
            return told | {"status": "waiting", "message": f"{told['reading']} {ASK_YES}"}
        if starts:
            if (report := self._teacher.describe(proposal))["status"] != "ready":
                return told | {"status": report["status"], "message": report["message"]}
            self._teacher.store(lesson, proposal, report)
        for intent in turn.rules:
            arranger.undo(intent)
        for number in turn.schedules:
            stored.remove(context.database, number)
        numbers = [made for each in planned if isinstance(made := each.make(), int)]
        rules = [each for each in proposal.requests if each.kind == "rule" and each.name != "allow"]
        self._keep(turn.model_copy(update={"rules": rules, "schedules": numbers}))
        idle = " That needs `robot-agent serve` to be running." if numbers and not context.served else ""
        return told | {"message": told["reading"] + idle}

    def _confirmed(self, turn: Turn, told: Told) -> bool:
        """By --yes, or at the terminal. If not, the turn is kept for a yes in the next sentence."""
        owner = self.context.owner
        if self.yes or (owner.present and owner.confirm(told["reading"])):
            return True
        self._keep(turn.model_copy(update={"waits_for": "yes"}))
        return False

    def _keep(self, turn: Turn | None) -> None:
        if not self.dry_run and (self.by_owner or not (turn and turn.waits_for)):
            keep_turn(self.context.database, turn)


def _told(status: Status, kind: Kind, reading: str) -> Told:
    return {"status": status, "kind": kind, "reading": reading, "message": reading}
