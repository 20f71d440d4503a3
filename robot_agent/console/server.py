"""Runs the HTTP server in a thread, and tells the state folder where it is."""

import fcntl
import json
import os
import re
import secrets
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import uvicorn

from robot_agent.client import ADDRESS_FILE, POLL_S
from robot_agent.console.access import LOOPBACK, AccessControl
from robot_agent.console.app import make_app
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.runtime.service import Service
from robot_agent.store.database import state_folder

MAX_CONNECTIONS = 400
MAX_MESSAGE_BYTES = 1000
SWITCH_S = 0.0005  # Python's usual 5 ms would let a busy page hold up the tick, which yields at each NumPy call


class Console:
    """Holds a lock on the address file for as long as it lives."""

    def __init__(self, state: Path | None, host: str, port: int, mqtt_url: str | None = None) -> None:
        self._folder = folder = state_folder(state)
        self._stack = ExitStack()
        self._file = os.fdopen(os.open(folder / ADDRESS_FILE, os.O_RDWR | os.O_CREAT, 0o600), "r+")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise InputError(
                "Another `serve` already has this state folder. Stop it, or use another --state."
            ) from None
        self._file.truncate()
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise InputError(
                f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._token, self._on_loopback = _token(folder), host in LOOPBACK
        own = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        port = self._socket.getsockname()[1]
        self._url = f"http://{f'[{own}]' if ':' in own else own}:{port}"
        outer = self._url if own == host else f"http://{socket.gethostname()}:{port}"
        self.link = self._url if self._on_loopback else f"{outer}/#token={self._token}"
        self._broker = None
        if mqtt_url:
            from robot_agent.console.mqtt import Broker

            self._broker = Broker.named(mqtt_url)

    def start(self, service: Service) -> None:
        sys.setswitchinterval(SWITCH_S)
        # A context of its own, so that no request holds the lock on the tick's database.
        context = self._stack.enter_context(Context(self._folder, service.settings, served=service))
        _ = context.library  # opened now, and not by two requests at once
        config = uvicorn.Config(
            AccessControl(make_app(context), self._token, self._on_loopback),
            log_level="error", lifespan="off", limit_concurrency=MAX_CONNECTIONS, ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False, timeout_graceful_shutdown=1, proxy_headers=False, log_config=None,
        )  # fmt: skip
        server = uvicorn.Server(config)

        def stop() -> None:
            time.sleep(2 * POLL_S)  # a waiting `run` collects its report
            server.should_exit = True

        service.threads.start("http", lambda: server.run([self._socket]), stop)
        if self._broker:
            from robot_agent.console.mqtt import HomeAssistant

            bridge = HomeAssistant(self._broker, context)
            service.threads.start("mqtt", bridge.run, bridge.closing.set)
        json.dump({"url": self._url, "token": self._token}, self._file)
        self._file.flush()

    def close(self) -> None:
        self._stack.close()
        self._socket.close()
        self._file.close()


def _token(folder: Path) -> str:
    """It outlasts a restart, so that a phone stays signed in. Deleting the file signs everyone out."""
    if not (token := os.environ.get("ROBOT_AGENT_TOKEN")):
        with os.fdopen(os.open(folder / "token", os.O_RDWR | os.O_CREAT, 0o600), "r+") as file:
            if not (token := file.read().strip()):
                file.write(token := secrets.token_urlsafe())
    if not re.fullmatch(r"[\w-]{16,200}", token, re.ASCII):
        raise InputError("The token must be 16 to 200 letters, digits and dashes. Change ROBOT_AGENT_TOKEN.")
    return token
