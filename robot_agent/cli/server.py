"""How commands reach `serve`: JSON over HTTP on loopback, with a token that only the state folder's owner can read."""

import fcntl
import hmac
import http.client
import json
import os
import secrets
import threading
import time
from dataclasses import asdict, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_agent.errors import InputError
from robot_agent.store.database import state_folder

if TYPE_CHECKING:
    from robot_agent.commands.desk import Owner, Settings
    from robot_agent.commands.service import Service

ADDRESS_FILE = "serve.json"
MAX_REQUEST_BYTES = 64_000
POLL_S = 0.2
Report = dict[str, Any]


class Server:
    """Holds a lock on the address file for as long as it lives, which tells a live address from a stale one."""

    def __init__(self, state: Path | None, port: int) -> None:
        self._file = os.fdopen(os.open(state_folder(state) / ADDRESS_FILE, os.O_RDWR | os.O_CREAT, 0o600), "r+")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise InputError(
                "Another `serve` already has this state folder. Stop it, or use another --state."
            ) from None
        self._file.truncate()
        try:
            self._http = _Http(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"Can't listen on port {port}: {error.strerror}. Choose another --port.") from None
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def start(self, service: "Service") -> None:
        self._http.service, self._http.token = service, secrets.token_urlsafe()
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        json.dump({"port": self._http.server_port, "token": self._http.token}, self._file)
        self._file.flush()

    def close(self) -> None:
        if self._http.token:
            time.sleep(2 * POLL_S)  # a waiting `run` collects its report
            self._http.shutdown()
        self._http.server_close()
        self._file.close()


class _Http(ThreadingHTTPServer):
    service: "Service"
    token = ""


class _Handler(BaseHTTPRequestHandler):
    server: _Http
    timeout = 5

    def do_GET(self) -> None:
        self._reply(*((200, {"status": "ok"}) if self.path == "/healthz" else (404, {"message": "Not found."})))

    def do_POST(self) -> None:
        if not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.server.token}".encode()
        ):
            return self._reply(401, {"message": "The token is wrong."})
        size = self.headers.get("Content-Length", "")
        if not (size.isdecimal() and len(size) < 9 and int(size) <= MAX_REQUEST_BYTES):
            return self._reply(413, {"message": f"A request may be {MAX_REQUEST_BYTES:,} bytes."})
        try:
            return self._reply(200, self._obey(self.path.lstrip("/"), json.loads(self.rfile.read(int(size)))))
        except InputError as error:
            return self._reply(409, {"message": str(error)})
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return self._reply(400, {"message": "The request is malformed. Is `serve` of the same version?"})

    def _obey(self, order: str, request: Report) -> Report:
        service, number = self.server.service, request.get("job")
        if order == "run":
            number = service.submit(request["goal"], _settings_from(request), request["out"] and Path(request["out"]))
        elif order == "cancel":
            service.cancel()
        elif order in ("stop", "resume"):
            service.emergency_stop(order == "stop")
        elif order != "status":
            raise LookupError(order)
        return service.status(number)

    def _reply(self, status: int, content: Report) -> None:
        data = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _settings_from(request: Report) -> "Settings":
    from robot_agent.commands.desk import Settings
    from robot_agent.planner.budget import Budget
    from robot_agent.planner.client import Endpoint

    record, replay = (request[key] and Path(request[key]) for key in ("record", "replay"))
    endpoint = request["endpoint"] and Endpoint(**request["endpoint"])
    return Settings(None, endpoint, record, replay, Budget(**request["budget"]), request["onboard_first"])


class Remote:
    def __init__(self, port: int, token: str) -> None:
        self._port, self._token = port, token

    @staticmethod
    def find(state: Path | None) -> "Remote | None":
        path = state_folder(state) / ADDRESS_FILE
        if not path.exists():
            return None
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                if not (address := file.read()):
                    raise InputError("`serve` is still starting. Try again in a moment.") from None
                return Remote(**json.loads(address))
        return None

    def order(self, name: str) -> Report:
        status = self._post(name)
        job, fault = status["job"], f", but {status['fault']}" if status["fault"] else ""
        doing = f' "{job["goal"]}": {job["progress"]}.' if job and not job["report"] else ""
        message = f"The robot is {status['state']}{fault}, with {status['battery_percent']:.0f}% battery.{doing}"
        return {"status": "done", **status, "message": "Cancelled." if name == "cancel" and doing else message}

    def run(self, goal: str, settings: "Settings", out: Path | None, owner: "Owner") -> Report:
        paths = {"out": out, "record": settings.record, "replay": settings.replay}
        request = asdict(replace(settings, state=None)) | {k: p and str(p.resolve()) for k, p in paths.items()}
        job, told = self._post("run", goal=goal, **request)["job"], 0
        while True:
            for text in job["said"][told:]:
                owner.tell(text)
            if job["report"]:
                return job["report"]
            told = len(job["said"])
            owner.progress(job["progress"])
            if owner.cancelled.wait(POLL_S):
                self._post("cancel")
                time.sleep(POLL_S)
            job = self._post("status", job=job["number"])["job"]

    def _post(self, order: str, **request: Any) -> Report:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=10)
        try:
            connection.request("POST", f"/{order}", json.dumps(request), {"Authorization": f"Bearer {self._token}"})
            response = connection.getresponse()
            reply = json.load(response)
        except (OSError, ValueError, http.client.HTTPException):
            raise InputError("`serve` stopped answering. See its log, and start it again.") from None
        finally:
            connection.close()
        if response.status != 200:
            raise InputError(reply["message"])
        return reply
