"""Keeps a serial LiDAR running in a thread, and holds its last full circle."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import chain
from typing import Protocol

import numpy as np
import serial

from robot_agent.perception.sync import Beams
from robot_agent.plugins import plugin
from robot_agent_drivers.port import DeviceError, open_port, read_waiting

POLL_S = 0.035
SPIN_UP_S = 5.0
SILENCE_S = 1.0
RETRY_S = 0.3
MAX_TURN_S = 0.5
log = logging.getLogger(__name__)


class LidarProtocol(Protocol):
    """Register the class in the `robot_agent.lidars` entry points."""

    baud: int
    samples_per_s: int

    def start(self, port: serial.Serial) -> None: ...

    def stop(self, port: serial.Serial) -> None: ...

    def feed(self, data: bytes) -> list[tuple[float, float]]:
        """The samples that these bytes complete: degrees clockwise, and metres or 0."""


class Lidar:
    """Any serial LiDAR, by its driver's name."""

    def __init__(self, driver: str, path: str, baud: int | None = None) -> None:
        self._kind = plugin("lidars", driver)
        self._path, self._baud = path, baud or self._kind.baud
        self._window = np.empty((0, 3))  # degrees turned in all, metres, seconds
        self._arrived: deque[tuple[list[tuple[float, float]], float]] = deque(maxlen=round(MAX_TURN_S / POLL_S))
        self._error: DeviceError | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def beams(self) -> Beams | None:
        """The last 360 degrees, ending with the newest sample, so that silence shows at once."""
        if self._arrived:
            self._add([self._arrived.popleft() for _ in range(len(self._arrived))])
        turned_deg, ranges_m, times_s = self._window.T
        if len(turned_deg) < 2 or turned_deg[-1] - turned_deg[0] < 345:
            return None
        return Beams(np.radians(-turned_deg % 360), np.where(ranges_m > 0, ranges_m, np.inf), times_s)

    def first_beams(self) -> Beams:
        deadline = time.monotonic() + SPIN_UP_S + 4
        while (beams := self.beams()) is None:
            if self._error or time.monotonic() > deadline:
                raise self._error or DeviceError(f"The LiDAR on {self._path} doesn't turn. Check its motor and power.")
            time.sleep(POLL_S)
        return beams

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _keep_running(self) -> None:
        while not self._closing.is_set():
            protocol: LidarProtocol = self._kind()
            try:
                with open_port(self._path, self._baud) as port:
                    try:
                        protocol.start(port)
                        self._stream(port, protocol)
                    finally:
                        with suppress(OSError):
                            protocol.stop(port)
            except (OSError, DeviceError) as error:
                if len(self._window) and not self._error:
                    log.warning("Lost the LiDAR on %s. Trying again.", self._path)
                self._error = error if isinstance(error, DeviceError) else DeviceError(f"{self._path} was unplugged.")
                self._closing.wait(RETRY_S)

    def _stream(self, port: serial.Serial, protocol: LidarProtocol) -> None:
        deadline, received = time.monotonic() + SPIN_UP_S, 0
        while not self._closing.is_set():
            time.sleep(POLL_S)
            data, now_s = read_waiting(port), time.monotonic()
            received += len(data)
            if samples := protocol.feed(data):
                self._arrived.append((samples, now_s))
                deadline, self._error = now_s + SILENCE_S, None
            elif now_s > deadline:
                what = "bytes that make no sense" if received > 100 else "nothing"
                raise DeviceError(f"The LiDAR on {self._path} sends {what} at {self._baud} baud.")

    def _add(self, batches: list[tuple[list[tuple[float, float]], float]]) -> None:
        """Adds the batches to the window together, as numpy's overhead is most of the work."""
        degrees, ranges_m = np.fromiter(chain(*(chain(*samples) for samples, _ in batches)), float).reshape(-1, 2).T
        rate = self._kind.samples_per_s
        times_s = np.concatenate([now_s - np.arange(len(samples) - 1, -1, -1) / rate for samples, now_s in batches])
        old = self._window[self._window[:, 2] > times_s[0] - MAX_TURN_S]
        last_deg = old[-1, 0] if len(old) else degrees[0]
        # Angles can step backwards a little, so only a larger fall is the next turn.
        steps_deg = (degrees - np.append(last_deg, degrees[:-1]) + 20) % 360 - 20
        window = np.concatenate([old, np.column_stack([last_deg + steps_deg.cumsum(), ranges_m, times_s])])
        window = window[window[:, 2] > times_s[-1] - MAX_TURN_S]
        self._window = window[window[:, 0] > window[-1, 0] - 360]
