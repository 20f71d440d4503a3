"""Routes that command the robot."""

import asyncio

from fastapi import APIRouter

from robot_agent.commands import mapedit
from robot_agent.commands.desk import Report
from robot_agent.console import shapes
from robot_agent.console.hub import Hub


def routes(hub: Hub) -> APIRouter:
    api, service = APIRouter(tags=["robot"]), hub.service

    @api.get("/status")
    async def status(job: int | None = None) -> Report:
        """The robot, the notices, the lesson under way, and the newest job or else that one."""
        return hub.status(job)

    @api.post("/stop")
    async def stop() -> Report:
        """The emergency stop. It holds until /resume."""
        service.robot.stop.press()  # at once, even with every worker thread busy
        await asyncio.to_thread(service.emergency_stop, True)
        return hub.status()

    @api.post("/resume")
    def resume() -> Report:
        """Clears the emergency stop."""
        service.emergency_stop(False)
        return hub.status()

    @api.post("/pause")
    async def pause() -> Report:
        service.pause(True)
        return hub.status()

    @api.post("/continue")
    async def go_on() -> Report:
        """Ends a pause."""
        service.pause(False)
        return hub.status()

    @api.post("/go-on")
    def go_on_after_restart() -> Report:
        """Takes up the job that a restart cut short, less the cleaning that it had finished."""
        return {"job": service.go_on()}

    @api.post("/cancel")
    async def cancel() -> Report:
        service.cancel()
        return hub.status()

    @api.post("/dock")
    def dock() -> Report:
        """Ends any job, and goes home."""
        return hub.dock()

    @api.post("/goals")
    def give_goal(request: shapes.Goal) -> Report:
        """Returns the number of the `job`, or of the `lesson` if it is to be previewed."""
        return hub.give_goal(request.goal, request.if_new)

    @api.post("/clean")
    def clean_rooms(request: shapes.Cleaning) -> Report:
        return hub.clean_rooms(request.rooms, request.passes, request.power)

    @api.post("/clean-zone")
    def clean_zone(request: shapes.TwoPoints) -> Report:
        return {"job": mapedit.clean_zone(service, request.start, request.end)}

    @api.post("/go")
    def go_to_point(request: shapes.Place) -> Report:
        return {"job": mapedit.go_to_point(service, request.at)}

    @api.post("/drive")
    async def drive(request: shapes.Drive) -> Report:
        """By hand, through the safety filter. It lapses after 0.35 s."""
        service.drive(request.speed_m_s, request.turn_rad_s)
        return {}

    @api.delete("/notices/{number}")
    def dismiss(number: int) -> Report:
        service.dismiss(number)
        return {}

    return api
