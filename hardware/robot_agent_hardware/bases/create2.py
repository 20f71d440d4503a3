"""The iRobot Create 2 and Roomba Open Interface. It uses Safe and Passive mode, and never Full."""

import math
import struct
import time

import serial
from robot_agent_drivers.port import read_waiting, set_line

from robot_agent.body import Power
from robot_agent_hardware.bases.protocol import Reading, wrapped
from robot_agent_hardware.profile import BaseConfig

START, SAFE, MOTORS_PWM, DRIVE_DIRECT, STREAM, PAUSE_STREAM = 128, 131, 144, 145, 148, 150
FRAME_HEADER = 19
BUMPS, WALL, OVERCURRENT, DIRT, IR, CHARGING, CHARGE, CAPACITY, SOURCES, MODE, LEFT, RIGHT = (
    7,
    13,
    14,
    15,
    17,
    21,
    25,
    26,
    34,
    35,
    43,
    44,
)
CLIFFS = (9, 10, 11, 12)
STREAMED = (BUMPS, *CLIFFS, WALL, OVERCURRENT, DIRT, IR, CHARGING, CHARGE, CAPACITY, SOURCES, MODE, LEFT, RIGHT)
TWO_BYTES = {19, 20, 22, 23, *range(25, 32), 33, *range(39, 45), *range(46, 52), *range(54, 58)}
M_PER_COUNT = 0.072 * math.pi / 508.8
VIRTUAL_WALL, RED, GREEN = 162, 8, 4
# Main brush, side brush and vacuum.
PWM: dict[Power, tuple[int, int, int]] = {
    "off": (0, 0, 0),
    "quiet": (64, 48, 64),
    "normal": (100, 80, 100),
    "max": (127, 127, 127),
}

SILENCE_S = 0.5
RESEND_S = 0.5
MODE_CHANGE_S = 0.05
REST_DOCKED_S, REST_AWAY_S = 0.5, 20.0  # idle this long, it goes Passive: Safe never charges, and drains the battery
WAKE_EVERY_S, WAKE_PULSE_S = 60.0, 0.5
STIR_EVERY_S = 240.0
JAM_REST_S, JAMS, JAM_WINDOW_S = 5.0, 3, 120.0


class Stream:
    """Splits sensor frames out of bytes that also carry noise and the robot's own text."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> list[dict[int, int]]:
        buffer, at, frames = self._buffer + data, 0, []
        while (at := buffer.find(FRAME_HEADER, at)) >= 0 and at + 3 <= len(buffer):
            end = at + buffer[at + 1] + 3
            plausible = 2 <= buffer[at + 1] <= 169 and 7 <= buffer[at + 2] <= 58
            if plausible and end > len(buffer):
                break
            if plausible and not sum(buffer[at:end]) & 0xFF and (values := _by_id(buffer[at + 2 : end - 1])):
                frames.append(values)
                at = end
            else:
                at += 1
        self._buffer = buffer[at:] if at >= 0 else b""
        return frames


def _by_id(body: bytes) -> dict[int, int] | None:
    values, at = {}, 0
    while at < len(body):
        end = at + 2 + (body[at] in TWO_BYTES)
        if not 7 <= body[at] <= 58 or end > len(body):
            return None
        values[body[at]], at = int.from_bytes(body[at + 1 : end], "big"), end
    return values


class Create2:
    """The Open Interface of a Create 2 or a Roomba."""

    baud = 115_200
    has = ("cliff sensors", "bumper", "dock", "vacuum", "battery gauge")

    def __init__(self, port: serial.Serial, config: BaseConfig) -> None:
        self._port, self._stream = port, Stream()
        self._frame: dict[int, int] = {}
        self._safe = False  # whether Safe was the last mode asked for
        self._safe_reads = 2  # some 600-series robots report each mode one too high
        self._sent = b""
        self._heard_s = self._asked_s = self._sent_s = self._mode_s = self._active_s = self._woken_s = -math.inf
        self._pulsing = False
        self._jams_s: list[float] = []
        self._jam = ""
        self._jam_until_s = -math.inf

    def exchange(self, left_m_s: float, right_m_s: float, power: Power, now_s: float) -> list[Reading]:
        readings = []
        for frame in self._stream.feed(read_waiting(self._port)):
            if frame.keys() == set(STREAMED):
                readings.append(self._read(frame, now_s))
                self._frame, self._heard_s = frame, now_s
        silent = now_s > self._heard_s + SILENCE_S
        self._keep_awake(now_s, silent)
        if silent:
            self._restart(now_s)
            return readings
        if self._fault(self._frame, now_s):
            left_m_s, right_m_s, power = 0.0, 0.0, "off"
        self._choose_mode(bool(left_m_s or right_m_s or power != "off"), now_s)
        command = _drive(left_m_s, right_m_s, power)
        settled = now_s >= self._mode_s + MODE_CHANGE_S
        if self._safe and settled and (command != self._sent or now_s > self._sent_s + RESEND_S):
            self._port.write(command)
            self._sent, self._sent_s = command, now_s
        return readings

    def release(self) -> None:
        self._port.write(_drive(0, 0, "off") + bytes((PAUSE_STREAM, 0, START)))
        time.sleep(MODE_CHANGE_S)

    def _restart(self, now_s: float) -> None:
        if now_s > self._asked_s + SILENCE_S:
            # The zeros finish any command that was cut short, which would swallow what follows.
            self._port.write(bytes(5) + bytes((START,)))
            self._asked_s, self._mode_s, self._safe, self._sent = now_s, now_s, False, b"start"
        elif self._sent == b"start" and now_s >= self._mode_s + MODE_CHANGE_S:
            self._port.write(bytes((STREAM, len(STREAMED), *STREAMED)))
            self._sent = b""

    def _choose_mode(self, active: bool, now_s: float) -> None:
        mode = self._frame[MODE]
        if active:
            self._active_s = now_s
        if self._safe and now_s > self._mode_s + MODE_CHANGE_S:
            self._safe_reads = max(self._safe_reads, mode)
        # The robot drops to Passive by itself at a cliff, a lifted wheel or the charger.
        fell_back = mode < self._safe_reads and now_s > self._mode_s + 0.2
        rest_s = REST_DOCKED_S if self._frame[SOURCES] else REST_AWAY_S
        # Not every cable wires the wake pin, so a resting robot is also stirred by a moment in Safe.
        stir = not self._safe and now_s > self._mode_s + STIR_EVERY_S
        if stir or (active and (not self._safe or fell_back)):
            self._set_mode(SAFE, now_s)
        elif self._safe and now_s > max(self._active_s + rest_s, self._mode_s + 0.1):
            self._set_mode(START, now_s)

    def _set_mode(self, opcode: int, now_s: float) -> None:
        self._port.write(bytes((opcode,)))
        self._safe, self._mode_s, self._sent = opcode == SAFE, now_s, b""

    def _keep_awake(self, now_s: float, silent: bool) -> None:
        """Pulse the BRC pin low, by whichever line the cable wires to it. Quick pulses would change the baud rate."""
        due = now_s > self._woken_s + (3.0 if silent else WAKE_EVERY_S)
        if due or (self._pulsing and now_s > self._woken_s + WAKE_PULSE_S):
            self._pulsing, self._woken_s = due, now_s if due else self._woken_s
            for line in ("rts", "dtr"):
                set_line(self._port, line, due)

    def _fault(self, frame: dict[int, int], now_s: float) -> str | None:
        return "a wheel is off the floor" if frame[BUMPS] & 0b1100 else self._jam if now_s < self._jam_until_s else None

    def _read(self, frame: dict[int, int], now_s: float) -> Reading:
        if frame[OVERCURRENT] & 0b101 and now_s > self._jam_until_s:
            self._jams_s = [*(t for t in self._jams_s if t > now_s - JAM_WINDOW_S), now_s]
            self._jam = f"the {'main' if frame[OVERCURRENT] & 0b100 else 'side'} brush is jammed"
            self._jam_until_s = now_s + (JAM_WINDOW_S if len(self._jams_s) >= JAMS else JAM_REST_S)
        docked = bool(frame[SOURCES] & 0b10)
        bump = {0b01: -0.9, 0b10: 0.9, 0b11: 0.0}.get(frame[BUMPS] & 0b11)
        virtual_wall = frame[WALL] or frame[IR] == VIRTUAL_WALL
        beams = frame[IR] & (RED | GREEN) if frame[IR] & 0xF0 in (160, 240) else 0
        extras = {
            "battery_percent": min(100 * frame[CHARGE] / max(frame[CAPACITY], 1), 100.0),
            "docked": docked,
            "charging": docked and not self._safe and 1 <= frame[CHARGING] <= 4,
            "dock_beam": {GREEN: 1, RED: -1, RED | GREEN: 0}.get(beams),
            "bump_rad": 0.0 if bump is None and virtual_wall else bump,
            "cliffs": [bool(frame[k]) for k in CLIFFS],
            "dirt": frame[DIRT] / 255,
            "fault": self._fault(frame, now_s),
        }
        # After a silence the robot may have rebooted, so the counts start afresh.
        before = self._frame if now_s <= self._heard_s + SILENCE_S else frame
        left, right = (wrapped(frame[k] - before[k], 16) * M_PER_COUNT for k in (LEFT, RIGHT))
        return Reading(left, right, extras)


def _drive(left_m_s: float, right_m_s: float, power: Power) -> bytes:
    right, left = (round(min(max(speed * 1000, -500), 500)) for speed in (right_m_s, left_m_s))
    return struct.pack(">BhhBbbB", DRIVE_DIRECT, right, left, MOTORS_PWM, *PWM[power])
