"""The process that owns the base's port. It outlives the agent, since a Roomba has no watchdog of its own.

It stops the wheels when a command expires, and releases the base when the agent's end of the socket closes.
"""

import json
import math
import select
import signal
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from robot_agent_drivers.port import DeviceError, open_port

from robot_agent.body import Command, Pose
from robot_agent.plugins import plugin
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.bases.protocol import Base, Reading

CYCLE_S = 0.03  # waking up is most of this process's work
MAX_COMMAND_S = 0.25
FIRST_READING_S = 5.0
SILENCE_S = 3.0
DEAF_S = 0.25  # with no readings for this long, the wheels stop whatever the agent wants
RETRY_S = 0.3
MAX_WHEEL_M_S = 1.0


class Odometer:
    """Between wheels and the body's motion, in both directions."""

    def __init__(self, config: BaseConfig) -> None:
        self.pose = Pose()
        self._config = config
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=4)  # time, metres and radians in all

    def to_wheels(self, command: Command) -> tuple[float, float]:
        spin_m_s = command.turn_rad_s * self._config.track_m / 2
        left, right = self._rewired(command.speed_m_s - spin_m_s, command.speed_m_s + spin_m_s)
        return left / self._config.wheel_scale, right / self._config.wheel_scale

    def add(self, reading: Reading, now_s: float) -> None:
        last_s, metres, radians = self._recent[-1] if self._recent else (now_s, 0.0, 0.0)
        left, right = (m * self._config.wheel_scale for m in self._rewired(reading.left_m, reading.right_m))
        # A mangled number or a rebooted board must not move the pose.
        if max(abs(left), abs(right)) > MAX_WHEEL_M_S * min(now_s - last_s, 0.5) + 0.025:
            left = right = 0.0
        forward, turn = (left + right) / 2, (right - left) / self._config.track_m
        self.pose = self.pose.then(Pose(forward * math.cos(turn / 2), forward * math.sin(turn / 2), turn))
        if self._recent and now_s == last_s:
            self._recent.pop()
        self._recent.append((now_s, metres + forward, radians + turn))

    def speeds(self) -> tuple[float, float]:
        seconds, metres, radians = (new - old for new, old in zip(self._recent[-1], self._recent[0], strict=True))
        return metres / max(seconds, 0.03), radians / max(seconds, 0.03)

    def _rewired(self, left: float, right: float) -> tuple[float, float]:
        sign = -1 if self._config.reverse_wheels else 1
        return (sign * right, sign * left) if self._config.swap_wheels else (sign * left, sign * right)


class Watchdog:
    """Passes commands on, and stops the wheels when they stop coming."""

    def __init__(self, link: socket.socket, config: BaseConfig) -> None:
        self.closing = threading.Event()
        self._link, self._config = link, config
        self._odometer = Odometer(config)
        self._command = Command()

    def run(self) -> None:
        kind = plugin("bases", self._config.driver)
        while not self.closing.is_set():
            try:
                with open_port(self._config.port, self._config.baud or kind.baud) as port:
                    base = kind(port, self._config)
                    try:
                        self._keep(base, port.baudrate)
                    finally:
                        with suppress(OSError):
                            base.release()
            except (OSError, DeviceError) as error:
                self._tell(
                    {"error": str(error) if isinstance(error, DeviceError) else f"{self._config.port} was unplugged."}
                )
                retry_s = time.monotonic() + RETRY_S
                while time.monotonic() < retry_s and not self.closing.is_set():
                    self._listen()

    def _keep(self, base: Base, baud: int) -> None:
        heard_s, deadline_s = -math.inf, time.monotonic() + FIRST_READING_S
        while not self.closing.is_set():
            self._listen()
            now_s = time.monotonic()
            live = now_s < self._command.expires_s and now_s < heard_s + DEAF_S
            command = self._command if live else Command()
            power = command.power if self._config.vacuum else "off"
            readings = base.exchange(*self._odometer.to_wheels(command), power, now_s)
            for reading, later in zip_longest(readings, readings[1:]):
                self._odometer.add(reading, now_s)
                if later is None or later.extras != reading.extras:
                    motion = {"time_s": now_s, "pose": self._odometer.pose, "speeds": self._odometer.speeds()}
                    self._tell(motion | reading.extras)
                heard_s, deadline_s = now_s, now_s + SILENCE_S
            if now_s > deadline_s:
                raise DeviceError(f"No {self._config.driver} answers on {self._config.port} at {baud} baud.")

    def _listen(self) -> None:
        left_s = self._command.expires_s - time.monotonic()
        wait_s = left_s if 0 < left_s < CYCLE_S else CYCLE_S
        while select.select([self._link], [], [], wait_s)[0]:
            try:
                message = self._link.recv(4096)
            except OSError:
                message = b""
            if not message:
                self.closing.set()
                return
            speed, turn, power, expires_s = json.loads(message)
            sound = math.isfinite(speed + turn + expires_s)
            self._command = (
                Command(speed, turn, power, min(expires_s, time.monotonic() + MAX_COMMAND_S)) if sound else Command()
            )
            wait_s = 0.0

    def _tell(self, message: dict[str, Any]) -> None:
        with suppress(OSError):  # a hung agent must not hold this process up
            self._link.send(json.dumps(message).encode())


def main() -> None:
    link = socket.socket(fileno=int(sys.argv[1]))
    link.setblocking(False)
    watchdog = Watchdog(link, BaseConfig.model_validate_json(sys.argv[2]))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: watchdog.closing.set())
    watchdog.run()


if __name__ == "__main__":
    main()
