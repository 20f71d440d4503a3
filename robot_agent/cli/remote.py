"""Commands that go to `serve`, while it has the state folder."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from robot_agent.client import POLL_S, Client, Report

if TYPE_CHECKING:
    from robot_agent.commands.desk import Owner, Settings


def order(client: Client, name: str) -> Report:
    status = client.status() if name == "status" else client.request("POST", name)
    status = client.request("POST", "continue") if name == "resume" else status
    job, fault = status["job"], f", but {status['fault']}" if status["fault"] else ""
    doing = f' "{job["goal"]}": {job["progress"]}.' if job and not job["report"] else ""
    message = f"The robot is {status['state']}{fault}, with {status['battery_percent']:.0f}% battery.{doing}"
    notices = [notice["text"] for notice in status.pop("notices")]
    lines = ["Cancelled." if name == "cancel" and doing else message, *notices]
    return {"status": "done", **status, "message": "\n".join(lines)}


def run(client: Client, goal: str | None, yes: bool, settings: "Settings", out: Path | None, owner: "Owner") -> Report:
    """With no goal, the job that a restart cut short goes on."""
    paths = {"out": out, "record": settings.record, "replay": settings.replay}
    request = asdict(replace(settings, state=None)) | {key: path and str(path.resolve()) for key, path in paths.items()}
    number, told = client.request("POST", "private/run", {"goal": goal, "yes": yes, **request})["job"], 0
    while True:
        job = client.status(number)["job"]
        for text in job["said"][told:]:
            owner.tell(text)
        if job["report"]:
            return dict(job["report"])
        told = len(job["said"])
        owner.progress(job["progress"])
        if owner.cancelled.wait(POLL_S):
            client.cancel()
            time.sleep(POLL_S)
