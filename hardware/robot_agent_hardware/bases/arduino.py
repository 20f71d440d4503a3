"""ros_arduino_bridge, as used with diffdrive_arduino. It has two motors, two encoders and nothing else."""

import math
import re

import serial

from robot_agent.body import Power
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.bases.protocol import Lines, Reading, wrapped

LOOP_S = 0.033
ASK_EVERY_S = 0.03
HANDSHAKE_EVERY_S = 0.25
# The firmware's PID works in integers, and with its default gains ignores an error of under 3 counts a loop.
MAX_LIFT = 4  # counts a loop
LIFT_PER_COUNT = 0.1


class ArduinoBridge:
    """The protocol of ros_arduino_bridge."""

    baud = 57_600
    has = ()

    def __init__(self, port: serial.Serial, config: BaseConfig) -> None:
        self._port, self._lines, self._counts_per_m = port, Lines(port), config.counts_per_m
        self._ready = False
        self._asked_s = -math.inf
        self._moving = False
        self._counts: tuple[int, int] | None = None
        self._owed = [0.0, 0.0]  # counts that were asked for and not yet driven

    def exchange(self, left_m_s: float, right_m_s: float, power: Power, now_s: float) -> list[Reading]:
        readings = []
        for line in self._lines.read():
            self._ready |= line == str(self._port.baudrate).encode()
            if self._ready and (found := re.fullmatch(rb"(-?\d{1,10}) (-?\d{1,10})", line)):
                counts = int(found[1]), int(found[2])
                left, right = (
                    wrapped(now - before, 32) for now, before in zip(counts, self._counts or counts, strict=True)
                )
                readings.append(Reading(left / self._counts_per_m, right / self._counts_per_m))
                self._counts, self._owed = counts, [self._owed[0] - left, self._owed[1] - right]
        moving = bool(left_m_s or right_m_s)
        if not self._ready:
            # Opening the port resets an Uno or a Nano, which is then deaf for two seconds.
            if now_s > self._asked_s + HANDSHAKE_EVERY_S:
                self._port.write(b"\rb\r")
                self._asked_s = now_s
        elif now_s >= self._asked_s + ASK_EVERY_S or (self._moving and not moving):
            seconds = min(now_s - self._asked_s, 0.1)
            self._owed = self._owed if moving and self._moving else [0.0, 0.0]
            targets = self._per_loop(0, left_m_s, seconds), self._per_loop(1, right_m_s, seconds)
            self._port.write(b"m %d %d\re\r" % targets)
            self._asked_s, self._moving = now_s, moving
        return readings

    def release(self) -> None:
        self._port.write(b"\rm 0 0\r")

    def _per_loop(self, wheel: int, speed_m_s: float, seconds: float) -> int:
        """A wheel that falls behind is asked for a little more, so that a slow speed still moves it."""
        counts_per_s = speed_m_s * self._counts_per_m
        lift = min(max(LIFT_PER_COUNT * self._owed[wheel], -MAX_LIFT), MAX_LIFT)
        self._owed[wheel] = lift / LIFT_PER_COUNT + counts_per_s * seconds
        # Two zeros would cut the power, and reset the PID.
        return round(counts_per_s * LOOP_S + lift) or (speed_m_s > 0) - (speed_m_s < 0)
