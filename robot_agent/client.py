"""The Python API: a served robot, from another program.

from robot_agent.client import Client
Client.find().run("clean the kitchen")
"""

import fcntl
import http.client
import json
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from robot_agent.errors import InputError
from robot_agent.store.database import state_folder

__all__ = ["Client", "InputError"]

ADDRESS_FILE = "serve.json"
POLL_S = 0.2
TIMEOUT_S = 330.0  # a proposal may wait for a model
Report = dict[str, Any]  # an answer as JSON. /openapi.json has each one's schema


class Client:
    """Whatever the robot refuses raises `InputError`, with the reason."""

    def __init__(self, url: str = "http://127.0.0.1:8765", token: str = "") -> None:
        self._address, self._token = urlsplit(url), token

    @staticmethod
    def find(state: Path | None = None) -> "Client":
        """The `serve` that has this state folder."""
        if client := served(state):
            return client
        raise InputError("Nothing is serving this state folder. Start `robot-agent serve`.")

    def status(self, job: int | None = None) -> Report:
        return self.request("GET", "status" + (f"?job={job}" if job else ""))

    def home(self) -> Report:
        return self.request("GET", "home")

    def start(self, goal: str, known_only: bool = False) -> int:
        """Returns the job's number."""
        return int(self.request("POST", "goals", {"goal": goal, "if_new": "refuse" if known_only else "learn"})["job"])

    def run(self, goal: str) -> Report:
        """Waits for the job's report."""
        job = self.start(goal)
        while not (report := self.status(job)["job"]["report"]):
            time.sleep(POLL_S)
        return dict(report)

    def answer(self, text: str) -> Report:
        """To the question in `status()["question"]`."""
        return self.request("POST", "answer", {"text": text})

    def cancel(self) -> Report:
        return self.request("POST", "cancel")

    def stop(self) -> Report:
        """The emergency stop."""
        return self.request("POST", "stop")

    def request(self, method: str, path: str, content: Report | None = None) -> Report:
        """Any route of the HTTP API, by its path after /api/."""
        kind = http.client.HTTPSConnection if self._address.scheme == "https" else http.client.HTTPConnection
        connection = kind(self._address.hostname or "", self._address.port, timeout=TIMEOUT_S)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        try:
            connection.request(method, f"/api/{path}", None if content is None else json.dumps(content), headers)
            response = connection.getresponse()
            reply = json.load(response)
        except (OSError, ValueError, http.client.HTTPException):
            raise InputError("`serve` is not answering. See its log, and start it again.") from None
        finally:
            connection.close()
        if response.status != 200:
            raise InputError(reply["message"])
        return dict(reply)


def served(state: Path | None) -> Client | None:
    """`serve` holds a lock on the address file, which tells a live address from a stale one."""
    path = state_folder(state) / ADDRESS_FILE
    if path.exists():
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                if not (address := file.read()):
                    raise InputError("`serve` is still starting. Try again in a moment.") from None
                return Client(**json.loads(address))
    return None
