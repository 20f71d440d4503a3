"""Stopping, pausing and watching the robot."""

from typing import Annotated

from pydantic import Field

from robot_agent.errors import InputError
from robot_agent.operations.context import NOT_SERVING, Context
from robot_agent.operations.declaration import about, operation
from robot_agent.reports import Answer, Kind, RobotStatus, Told
from robot_agent.runtime.stop import STOPPED, StopLatch

_READINGS = {"stop": "I will end the job.", "pause": "I will hold the job.", "resume": "I will go on with the job."}


@operation("status", route="GET /status", on_robot=True, urgent=True)
def status(
    context: Context, *, job: Annotated[int | None, about("a job's number; by default the newest")] = None
) -> RobotStatus:
    """What the served robot is doing, with its notices and the lesson under way."""
    if not context.served:
        if not StopLatch(context.database).on:
            raise InputError(f"The emergency stop is off. {NOT_SERVING}")
        return {"status": "done", "state": "stopped", "message": "The emergency stop is on, until `resume`."}
    now = context.served.status(job)
    shown, fault = now["job"], f", but {now['fault']}" if now["fault"] else ""
    doing = f' "{shown["goal"]}": {shown["progress"]}.' if shown and not shown["report"] else ""
    message = f"The robot is {now['state']}{fault}, with {now['battery_percent']:.0f}% battery.{doing}"
    if question := now["question"]:
        options = f" ({' / '.join(question['options'])})" if question["options"] else ""
        message += f"\nIt asks: {question['text']}{options} Reply with `robot-agent answer`."
    return {**now, "message": "\n".join([message, *(notice["text"] for notice in now["notices"])])}


@operation("stop", route="POST /stop", on_robot=True, urgent=True)
def stop(context: Context) -> RobotStatus:
    """Emergency stop, which holds until `resume`."""
    if context.served:
        context.served.stop.press()
        context.served.cancel()
    _latch(context).set(True)
    return status(context)


@operation(route="POST /resume")
def clear_stop(context: Context) -> RobotStatus:
    """Clear the emergency stop."""
    _latch(context).set(False)
    return status(context) if context.served else {"status": "done", "message": "The emergency stop is off."}


@operation("resume", on_robot=True)
def resume(context: Context) -> RobotStatus:
    """Clear the emergency stop, or end a pause."""
    if context.served:
        context.served.pause(False)
    return clear_stop(context)


@operation("pause", route="POST /pause", on_robot=True, urgent=True)
def pause(context: Context) -> RobotStatus:
    """Hold the served robot's job, until `resume`."""
    context.service.pause(True)
    return status(context)


@operation(route="POST /continue", urgent=True)
def end_pause(context: Context) -> RobotStatus:
    """End a pause."""
    context.service.pause(False)
    return status(context)


@operation("cancel", route="POST /cancel", on_robot=True, urgent=True)
def cancel(context: Context) -> RobotStatus:
    """End the served robot's job."""
    busy = context.service.status()["state"] in ("working", "paused")
    context.service.cancel()
    return {**status(context), "message": "Cancelled."} if busy else status(context)


@operation(route="POST /drive", urgent=True)
def drive(
    context: Context, speed_m_s: Annotated[float, Field(ge=-1, le=1)], turn_rad_s: Annotated[float, Field(ge=-4, le=4)]
) -> Answer:
    """Drive by hand, through the safety filter. It lapses after 0.35 s."""
    context.service.drive(speed_m_s, turn_rad_s)
    return {"status": "done"}


@operation(route="DELETE /notices/{number}")
def dismiss(context: Context, number: int) -> Answer:
    """Dismiss a notice."""
    if context.service.notices.dismiss(number) == "interrupted":
        context.service.journal.forget()
    return {"status": "done"}


def obey(context: Context, kind: Kind, dry_run: bool) -> Told:
    """A stop, a pause or a resume in words. None of them touches the emergency stop."""
    told: Told = {"status": "done", "kind": kind, "reading": _READINGS[kind], "message": _READINGS[kind]}
    if dry_run:
        return told
    service = context.served
    state = service.status()["state"] if service else "idle"
    if service and kind == "stop":
        service.cancel()
    elif service:
        service.pause(kind == "pause")
    if state == "stopped" and kind == "resume":
        return told | {"status": "refused", "message": STOPPED}
    idle = "No job is running." if service else NOT_SERVING
    return told if state in ("working", "paused") else told | {"message": idle}


def _latch(context: Context) -> StopLatch:
    """A `run`, or ROS with no console, follows the stored one."""
    return context.served.stop if context.served else StopLatch(context.database)
