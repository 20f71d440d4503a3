"""The agent's end of the watchdog process."""

import json
import logging
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from robot_agent_drivers.port import DeviceError

from robot_agent.body import Command, Percept, Pose
from robot_agent.perception.sync import OdometryLog
from robot_agent_hardware.bases.config import BaseConfig

START_S = 20.0
log = logging.getLogger(__name__)


class BaseLink:
    """Starts the watchdog, sends it commands and keeps its readings."""

    def __init__(self, config: BaseConfig) -> None:
        self.odometry = OdometryLog()
        self.turn_rad_s = 0.0
        self._config = config
        self._latest = Percept(0.0, Pose(), -1e9, 0.0, None, 100.0)
        self._error: str | None = None
        self._start()

    def first_reading(self) -> Percept:
        deadline = time.monotonic() + START_S
        while (percept := self.read()).odometry_time_s < 0:
            if self._error or time.monotonic() > deadline:
                raise DeviceError(self._error or "The process that drives the base didn't start.")
            time.sleep(0.02)
        return percept

    def read(self) -> Percept:
        """A percept without a scan. A bump or a cliff since the last call is in it, however brief."""
        if self._process.poll() is not None:
            log.warning("The process that drives the base ended. Starting it again.")
            self._socket.close()
            self._start()
        fields: dict[str, Any] = {}
        felt: dict[str, Any] = {}
        while message := self._receive():
            if "error" in message:
                if self._latest.odometry_time_s > 0 and not self._error:
                    log.warning("%s Trying again.", message["error"])
                self._error = message["error"]
                continue
            time_s, pose = message.pop("time_s"), self._origin.then(Pose(*message.pop("pose")))
            speed_m_s, self.turn_rad_s = message.pop("speeds")
            cliffs = message["cliffs"] = tuple(message.get("cliffs", ()))
            fields |= message | {"odometry": pose, "odometry_time_s": time_s, "speed_m_s": speed_m_s}
            self.odometry.add(time_s, pose)
            self._error = None
            if message.get("bump_rad") is not None:
                felt["bump_rad"] = message["bump_rad"]
            if any(cliffs):
                felt["cliffs"] = cliffs
        self._latest = replace(self._latest, time_s=time.monotonic(), **fields)
        return replace(self._latest, **felt) if felt else self._latest

    def send(self, command: Command) -> None:
        """`expires_s` is on the clock of time.monotonic, which all processes share."""
        with suppress(OSError):
            self._socket.send(
                json.dumps([command.speed_m_s, command.turn_rad_s, command.power, command.expires_s]).encode()
            )

    def close(self) -> None:
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(3)

    def _start(self) -> None:
        self._origin = self._latest.odometry
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.setblocking(False)
        command = [
            sys.executable,
            "-m",
            "robot_agent_hardware.watchdog",
            str(theirs.fileno()),
            self._config.model_dump_json(),
        ]
        # A session of its own, so that what kills the agent's process group spares it.
        with theirs:
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
            )

    def _receive(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._socket.recv(4096) or b"null")
        except OSError:
            return None
