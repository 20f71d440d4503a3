"""Teaching for the ways in that can't wait at a prompt. One lesson at a time, in a thread of its own."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from robot_agent.commands.desk import Desk, Owner, Report, check_goal
from robot_agent.commands.teach import TeachOptions, teach
from robot_agent.errors import InputError
from robot_agent.learning.change import Change
from robot_agent.learning.gate import Gate
from robot_agent.library.library import built_in
from robot_agent.library.skill import SkillError, parse_skills
from robot_agent.names import check_name
from robot_agent.planner.trial import Stage, try_out

MAX_WAITING = 50
log = logging.getLogger(__name__)


class Lesson:
    """`shown` is what a page displays. Its `status` is thinking, or one of `teach`'s, with ready for a preview."""

    def __init__(
        self, number: int, goal: str, name: str | None, desk: Desk, stage: Stage, then: Callable[[Report], object]
    ) -> None:
        self._facts: Report = {"number": number, "goal": check_goal(goal)}
        self._options = TeachOptions(name and check_name(name))
        self._answers: queue.Queue[bool | str] = queue.Queue(1)
        self.cancelled = threading.Event()
        self.shown: Report = self._facts | {"status": "thinking", "open": True}
        self._thread = threading.Thread(target=self._run, args=(desk, stage, then), daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Python aborts if it exits with a thread inside onnxruntime."""
        self.cancelled.set()
        self._thread.join(10)

    def answer(self, answer: bool | str) -> None:
        if answer is False:
            self.cancelled.set()
        elif self.shown["status"] in ("ready", "unclear") and self.shown["open"]:
            with suppress(queue.Full):
                self._answers.put_nowait(answer if answer is True else check_goal(answer))
        else:
            raise InputError("There is no preview or question to answer.")

    def _run(self, desk: Desk, stage: Stage, then: Callable[[Report], object]) -> None:
        owner = Owner(review=self._review, cancelled=self.cancelled)
        try:
            report = teach(self._facts["goal"], self._options, desk, owner, stage)
            if report["status"] == "learned":
                then(report)
        except InputError as error:
            report = {"status": "error", "message": str(error)}
        except Exception as error:  # the page must not wait for ever
            log.exception("The lesson failed")
            report = {"status": "failed", "message": f"This is a bug in robot_agent: {error!r}"}
        self.shown = report | self._facts | {"open": False}

    def _review(self, report: Report) -> bool | str | None:
        self.shown = report | self._facts | {"open": True}
        while not self.cancelled.is_set():
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=0.1)
                self.shown = self._facts | {"status": "thinking", "open": True}
                return answer
        return None


def propose(goal: str | None, source: str | None, name: str | None, desk: Desk, stage: Stage) -> Report:
    """For an assistant. The skill is checked as any other, and then waits for the owner's yes."""
    report: Report = {}
    if source is None:
        previews: list[Report] = []
        report = teach(goal or "", TeachOptions(name), desk, Owner(review=previews.append), stage)
        if not previews or previews[0]["status"] != "ready":
            return report
        source = previews[0]["code"]
    proposal = propose_source(source, "an assistant", desk, stage)
    return proposal | ({"preview": report.get("preview", [])} if "change" in proposal else {})


def propose_source(source: str, author: str, desk: Desk, stage: Stage) -> Report:
    gate = Gate(desk.library, stage)
    if sum(change.status == "waiting" for change in gate.all()) >= MAX_WAITING:
        raise InputError(f"{MAX_WAITING} changes are waiting already. The owner must look at those first.")
    try:
        if len(skills := parse_skills(source)) != 1 or skills[0].name in built_in():
            raise SkillError("A proposal is one function, with a name that no built-in skill has.")
        try_out(desk.library.link(skills[0], {}, skills), stage)
    except SkillError as error:
        raise InputError(str(error)) from None
    [skill], old = skills, desk.library.get(skills[0].name)
    summary = f"{'Replace' if old else 'Add'} the skill {skill.name}: {skill.description[:200]}"
    sources = {"source_before": old.source if old else None, "source_after": skill.source}
    common = {"map_id": desk.map_id() or 0, "author": author, "proposed_s": time.time()}
    change = gate.propose(Change(kind="skill", key=skill.name, summary=summary, **common, **sources))
    if change is None or change.status != "waiting":
        return {"status": "refused", "message": str(change.replay) if change else "That has been proposed before."}
    message = f"It is change {change.number}, and waits for the owner's yes."
    return {"status": "waiting", "change": change.number, "message": message}
