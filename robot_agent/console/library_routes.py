"""Routes for teaching, skills, the manual, changes, schedules and past runs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from robot_agent.commands import learning, lessons, schedules, skills
from robot_agent.commands.desk import Report
from robot_agent.console import shapes
from robot_agent.console.home_routes import Number
from robot_agent.console.hub import Hub
from robot_agent.errors import InputError


def routes(hub: Hub) -> APIRouter:
    api, desk = APIRouter(tags=["skills"]), hub.desk

    @api.post("/lessons")
    def teach(request: shapes.Teaching) -> Report:
        """Starts a lesson. Its preview or question appears in /status."""
        return hub.teach(request.goal, request.name)

    @api.post("/lessons/{number}/answer")
    def answer(number: Number, request: shapes.Answer) -> Report:
        if hub.lesson is None or hub.lesson.shown["number"] != number:
            raise InputError("That lesson is over.")
        hub.lesson.answer(request.answer)
        return {}

    @api.post("/proposals")
    def propose(request: shapes.Proposal) -> Report:
        """A skill that waits among the changes for the owner's yes."""
        report = lessons.propose(request.goal, request.source, request.name, desk, hub.stage())
        if report["status"] == "waiting":
            hub.service.notices.add("proposed", "An assistant proposes a skill.")
        return report

    @api.get("/skills")
    def list_skills() -> Report:
        return skills.list_skills(desk)

    @api.get("/skills/{name}")
    def show_skill(name: str) -> Report:
        """Its code, evidence and versions."""
        shown = skills.show(desk, name)
        return shown | {"versions": skills.history(desk, name)["versions"] if shown["version"] else []}

    @api.post("/skills/{name}/rollback/{number}")
    def roll_skill_back(name: str, number: Number) -> Report:
        return skills.rollback(desk, name, number, None)

    @api.delete("/skills/{name}")
    def remove_skill(name: str) -> Report:
        return skills.remove(desk, name)

    @api.get("/manual")
    def manual() -> Report:
        return learning.manual(desk)

    @api.get("/changes")
    def list_changes() -> Report:
        return learning.list_changes(desk)

    @api.get("/changes/{number}")
    def show_change(number: Number) -> Report:
        """With the runs behind it, and what replay found."""
        return learning.show_change(desk, number)

    @api.post("/changes/{number}/{action}")
    def decide(number: Number, action: Literal["approve", "reject", "rollback"]) -> Report:
        return learning.decide(desk, action, [number])

    @api.get("/schedules")
    def list_schedules() -> Report:
        return schedules.list_schedules(desk)

    @api.post("/schedules")
    def add_schedule(request: shapes.Schedule) -> Report:
        return schedules.add(desk, request.goal, request.at, request.days)

    @api.delete("/schedules/{number}")
    def remove_schedule(number: Number) -> Report:
        return schedules.remove(desk, number)

    @api.get("/runs")
    def list_runs(count: Annotated[int, Query(ge=1, le=500)] = 30) -> Report:
        return learning.list_episodes(desk, count)

    return api
