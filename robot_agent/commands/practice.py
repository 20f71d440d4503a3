"""Learns new skills in rehearsal alone, on goals of its own choosing. No robot is opened."""

import time

from robot_agent.commands.desk import STATUSES, Desk, Owner, Report
from robot_agent.learning.changes import Change, Gate
from robot_agent.learning.curriculum import Curriculum
from robot_agent.planner.budget import OverBudgetError, Spending
from robot_agent.planner.client import CancelledError, UnavailableError
from robot_agent.planner.drafts import skill_name
from robot_agent.planner.lesson import Lesson
from robot_agent.planner.loop import Planner
from robot_agent.planner.trial import Stage


def practice(desk: Desk, owner: Owner, stage: Stage, seed: int, at_random: bool = False, yes: bool = False) -> Report:
    """Until the budget is spent."""
    library, spending, model = desk.library, Spending(desk.settings.budget), desk.models(owner)[0]
    planner, gate = Planner(library, stage, spending, lambda _: None), Gate(library, stage)
    curriculum, rows, status, why = Curriculum(library, stage, seed, at_random), [], "done", ""
    taken = {change.key for change in gate.all()}
    try:
        while spending.calls < spending.budget.calls and (exercise := curriculum.next_exercise()):
            owner.progress(f"practising: {exercise.goal}")
            taken.add(name := skill_name(exercise.goal, lambda n: n in taken or bool(library.get(n))))
            proposal = planner.propose(Lesson(exercise.goal, name), model)
            alone = proposal.trial and len(proposal.skills) == 1
            change = None
            if curriculum.mark(exercise, proposal.trial.program if alone and proposal.trial else None):
                edit = {"key": name, "source_after": proposal.skills[0].source, "summary": f'Add "{exercise.goal}".'}
                change = gate.propose(
                    Change(map_id=desk.map_id() or 0, kind="skill", author="practice", proposed_s=time.time(), **edit)
                )
            if change and yes and change.status == "waiting":
                change = gate.approve(change.number, time.time())
            rows.append({"goal": exercise.goal, "result": change.status if change else "missed or not new"})
    except OverBudgetError:
        pass
    except (UnavailableError, CancelledError) as error:
        status, why = STATUSES[type(error)], f" {error}".rstrip()
    learned = sum(row["result"] in ("waiting", "approved") for row in rows)
    where = "They are in the library." if yes else "`robot-agent changes` has them, for your yes."
    message = f"{learned} new skills were verified, from {len(rows)} goals. {where * bool(learned)}{why}".strip()
    return {"status": status, "practised": rows, "verified": learned, "message": message, **spending.report()}
