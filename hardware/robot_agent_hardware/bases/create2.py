"""The iRobot Create 2 and Roomba Open Interface. It drives in Safe, rests in Passive, and backs off a dock in Full."""

import math
import struct
import time

import serial
from robot_agent_drivers.port import read_waiting, set_line

from robot_agent.body import USUAL_PARTS, Power
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.bases.protocol import Reading, wrapped

START, SAFE, FULL, MOTORS_PWM, DRIVE_DIRECT, STREAM, PAUSE_STREAM = 128, 131, 132, 144, 145, 148, 150
RESTART = bytes(5) + bytes((START,))  # the zeros finish any command that was cut short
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
CABLE, DOCK = 1, 2
# Main brush, side brush and vacuum.
PWM: dict[Power, tuple[int, int, int]] = {
    "off": (0, 0, 0),
    "quiet": (64, 48, 64),
    "normal": (100, 80, 100),
    "max": (127, 127, 127),
}

SILENCE_S = 0.5
RESEND_S = 0.5
MODE_CHANGE_S, MODE_SHOWS_S = 0.05, 0.2
REST_S = 20.0  # idle this long, it goes Passive, since Safe drains the battery
CLEAR_M = 0.05  # back from where Full began, the contacts are taken to be open
MAX_FULL_M, MAX_FULL_S, FULL_REST_S = 0.15, 4.0, 5.0
WAKE_EVERY_S, WAKE_PULSE_S = 60.0, 1.0  # three pulses of up to 0.5 s would select 19200 baud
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
    has = USUAL_PARTS

    def __init__(self, port: serial.Serial, config: BaseConfig) -> None:
        self._port, self._stream = port, Stream()
        self._frame: dict[int, int] = {}
        self._mode = START  # the last one asked for
        self._passive_reads = 1  # some 600-series robots report each mode one too high
        self._backed_m = 0.0  # in this mode
        self._pulse_left_s = 0.0
        self._sent = b""
        self._heard_s = self._asked_s = self._sent_s = self._mode_s = self._active_s = self._woken_s = -math.inf
        self._jams_s: list[float] = []
        self._trouble = ""
        self._trouble_until_s = self._jam_until_s = -math.inf

    def exchange(self, left_m_s: float, right_m_s: float, power: Power, now_s: float) -> list[Reading]:
        readings = []
        for frame in self._stream.feed(read_waiting(self._port)):
            # Until it is sent Start, it may be in any mode that a killed process left it in.
            if frame.keys() == set(STREAMED) and math.isfinite(self._asked_s):
                readings.append(self._read(frame, now_s))
                self._frame, self._heard_s = frame, now_s
        silent = now_s > self._heard_s + SILENCE_S
        self._keep_awake(now_s, silent)
        if silent:
            self._restart(now_s)
            return readings
        reversing = left_m_s < 0 and right_m_s < 0
        if reversing and (self._mode == FULL or self._frame[SOURCES]):
            self._guard_full(now_s)
        if self._fault(self._frame, now_s):
            left_m_s, right_m_s, power, reversing = 0.0, 0.0, "off", False
        self._choose_mode(bool(left_m_s or right_m_s or power != "off"), reversing, now_s)
        command = _drive(left_m_s, right_m_s, power)
        settled = now_s >= self._mode_s + MODE_CHANGE_S
        if self._mode != START and settled and (command != self._sent or now_s > self._sent_s + RESEND_S):
            self._port.write(command)
            self._sent, self._sent_s = command, now_s
        return readings

    def release(self) -> None:
        self._port.write(_drive(0, 0, "off") + bytes((PAUSE_STREAM, 0, START)))
        time.sleep(max(MODE_CHANGE_S, self._pulse_left_s))  # closing the port would cut a wake pulse short

    def _restart(self, now_s: float) -> None:
        if now_s > self._asked_s + SILENCE_S:
            self._port.write(RESTART)
            self._asked_s, self._mode_s, self._mode, self._sent = now_s, now_s, START, b"start"
        elif self._sent == b"start" and now_s >= self._mode_s + MODE_CHANGE_S:
            self._port.write(bytes((STREAM, len(STREAMED), *STREAMED)))
            self._sent = b""

    def _guard_full(self, now_s: float) -> None:
        """Full has no protection of its own."""
        if any(self._frame[k] for k in CLIFFS):
            self._trouble, self._trouble_until_s = "a cliff sensor sees a drop at the dock", now_s + FULL_REST_S
        elif self._mode == FULL and (self._backed_m > MAX_FULL_M or now_s > self._mode_s + MAX_FULL_S):
            self._trouble, self._trouble_until_s = "the robot can't back off its dock", now_s + FULL_REST_S

    def _choose_mode(self, active: bool, reversing: bool, now_s: float) -> None:
        reads, shown = self._frame[MODE], now_s > self._mode_s + MODE_SHOWS_S
        if active:
            self._active_s = now_s
        if self._mode == START and shown and reads in (1, 2):
            self._passive_reads = reads
        # A powered charger ends Safe at once, so only Full can leave it.
        on_charger = self._frame[SOURCES] or (self._mode == FULL and self._backed_m < CLEAR_M)
        if on_charger:
            wanted = FULL if reversing else START
        elif self._mode == START:
            # Not every cable wires the wake pin, so a resting robot is also stirred by a moment in Safe.
            wanted = SAFE if active or now_s > self._mode_s + STIR_EVERY_S else START
        else:
            wanted = START if shown and now_s > self._active_s + REST_S else SAFE
        # The robot drops to Passive by itself at a cliff or a lifted wheel.
        fell_back = active and wanted != START and shown and reads <= self._passive_reads
        # On the charger only Start is sent as a stir, since it doesn't interrupt the charge.
        stir = wanted == START and now_s > self._mode_s + STIR_EVERY_S
        if wanted != self._mode or fell_back or stir:
            self._port.write(bytes((wanted,)))
            if not wanted == self._mode == FULL:  # asking again must not renew Full's allowance
                self._mode_s, self._backed_m = now_s, 0.0
            self._mode, self._sent = wanted, b""

    def _keep_awake(self, now_s: float, silent: bool) -> None:
        """Pulse the BRC pin low, by whichever line the cable wires to it."""
        due = now_s > self._woken_s + (3.0 if silent else WAKE_EVERY_S)
        self._woken_s, pulsing = now_s if due else self._woken_s, self._pulse_left_s > 0
        self._pulse_left_s = max(self._woken_s + WAKE_PULSE_S - now_s, 0.0)
        if due or (pulsing and not self._pulse_left_s):
            for line in ("rts", "dtr"):
                set_line(self._port, line, due)

    def _fault(self, frame: dict[int, int], now_s: float) -> str | None:
        if frame[BUMPS] & 0b1100:
            return "a wheel is off the floor"
        if frame[SOURCES] & CABLE:
            return "the charger's cable is plugged in"
        return self._trouble if now_s < max(self._trouble_until_s, self._jam_until_s) else None

    def _read(self, frame: dict[int, int], now_s: float) -> Reading:
        if frame[OVERCURRENT] & 0b101 and now_s > self._jam_until_s:
            self._jams_s = [*(t for t in self._jams_s if t > now_s - JAM_WINDOW_S), now_s]
            self._trouble = f"the {'main' if frame[OVERCURRENT] & 0b100 else 'side'} brush is jammed"
            self._jam_until_s = now_s + (JAM_WINDOW_S if len(self._jams_s) >= JAMS else JAM_REST_S)
        docked = bool(frame[SOURCES] & DOCK)
        bump = {0b01: -0.9, 0b10: 0.9, 0b11: 0.0}.get(frame[BUMPS] & 0b11)
        virtual_wall = frame[WALL] or frame[IR] == VIRTUAL_WALL
        beams = frame[IR] & (RED | GREEN) if frame[IR] & 0xF0 in (160, 240) else 0
        extras = {
            "battery_percent": min(100 * frame[CHARGE] / max(frame[CAPACITY], 1), 100.0),
            "docked": docked,
            "charging": docked and self._mode == START and 1 <= frame[CHARGING] <= 4,
            "dock_beam": {GREEN: 1, RED: -1, RED | GREEN: 0}.get(beams),
            "bump_rad": 0.0 if bump is None and virtual_wall else bump,
            "cliffs": [bool(frame[k]) for k in CLIFFS],
            "dirt": frame[DIRT] / 255,
            "fault": self._fault(frame, now_s),
        }
        # After a silence the robot may have rebooted, so the counts start afresh.
        before = self._frame if now_s <= self._heard_s + SILENCE_S else frame
        left, right = (wrapped(frame[k] - before[k], 16) * M_PER_COUNT for k in (LEFT, RIGHT))
        self._backed_m -= (left + right) / 2
        return Reading(left, right, extras)


def _drive(left_m_s: float, right_m_s: float, power: Power) -> bytes:
    right, left = (round(min(max(speed * 1000, -500), 500)) for speed in (right_m_s, left_m_s))
    return struct.pack(">BhhBbbB", DRIVE_DIRECT, right, left, MOTORS_PWM, *PWM[power])
