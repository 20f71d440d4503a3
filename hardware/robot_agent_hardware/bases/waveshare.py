"""Waveshare's UGV boards. Their two firmwares use the same keys with different units."""

import json
import math
from typing import Any

import serial
from robot_agent_drivers.port import DeviceError

from robot_agent.body import Power
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.bases.protocol import Lines, Reading

DRIVE, FEEDBACK, STREAM, HEARTBEAT, INTERVAL, ECHO = 1, 1001, 131, 136, 142, 143
HEARTBEAT_MS, INTERVAL_MS = 300, 30
SEND_EVERY_S = 0.05
SET_UP_EVERY_S = 2.0  # a board that reboots forgets its settings
WRONG_LINES = 10
ODOMETER_STEP_M = 0.01
PWM_PER_UNIT = 512  # in open loop
PULSE_SLACK_M = 0.005  # a pulse runs this far ahead, since a shorter one ends before the wheel is up to speed
RESPONSE_S = 0.1  # how fast the wheels are taken to follow a command


def feedback_in(line: bytes) -> dict[str, float] | None:
    """The numbers of a feedback line. Some boards send "null" or extra keys."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or message.get("T") != FEEDBACK:
        return None
    return {key: float(value) for key, value in message.items() if type(value) in (int, float) and abs(value) < 1e12}


class WaveshareGeneral:
    """The General Driver reports no odometry, so the commands stand in for it and the LiDAR corrects them."""

    baud = 115_200
    has = ("battery gauge",)
    volts_per_unit = 1.0
    has_odometer = False

    def __init__(self, port: serial.Serial, config: BaseConfig) -> None:
        self._port, self._lines, self._config = port, Lines(port), config
        self._set_up_s = self._sent_s = self._last_s = -math.inf
        self._wanted = self._sent = (0.0, 0.0)
        self._owed_m = [0.0, 0.0]  # what pulses have yet to make up
        self._speeds, self._travel_m, self._reported_m = [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]
        self._wrong_lines = 0

    def exchange(self, left_m_s: float, right_m_s: float, power: Power, now_s: float) -> list[Reading]:
        seconds, self._last_s = min(now_s - self._last_s, 0.1), now_s
        for wheel, sent in enumerate(self._sent):
            self._owed_m[wheel] += (self._wanted[wheel] - sent) * seconds
            self._speeds[wheel] += (sent - self._speeds[wheel]) * (1 - math.exp(-seconds / RESPONSE_S))
            self._travel_m[wheel] += self._speeds[wheel] * seconds
        readings = [r for line in self._lines.read() if (fields := feedback_in(line)) and (r := self._read(fields))]
        if now_s > self._set_up_s + SET_UP_EVERY_S:
            for kind, value in ((ECHO, 0), (HEARTBEAT, HEARTBEAT_MS), (INTERVAL, INTERVAL_MS), (STREAM, 1)):
                self._send(T=kind, cmd=value)
            self._set_up_s = now_s
        if (left_m_s, right_m_s) != self._wanted or now_s > self._sent_s + SEND_EVERY_S:
            self._wanted, self._sent_s = (left_m_s, right_m_s), now_s
            self._sent = self._pulsed(0, left_m_s), self._pulsed(1, right_m_s)
            left, right = self._sent
            if full_m_s := self._config.full_speed_m_s:
                left, right = (min(max(v / full_m_s, -1), 1) * 255 / PWM_PER_UNIT for v in self._sent)
            # Only T:1 feeds the heartbeat on both firmwares.
            self._send(T=DRIVE, L=round(left, 4), R=round(right, 4))
        return readings

    def release(self) -> None:
        self._port.write(b"\n")
        self._send(T=DRIVE, L=0, R=0)

    def _pulsed(self, wheel: int, speed_m_s: float) -> float:
        """In open loop, a speed too slow to turn the motor is driven as pulses of the slowest that does."""
        slowest_m_s = (self._config.full_speed_m_s or 0.0) * self._config.min_pwm / 255
        if not 0 < abs(speed_m_s) < slowest_m_s:
            self._owed_m[wheel] = 0.0
            return speed_m_s
        sign = math.copysign(1, speed_m_s)
        return sign * slowest_m_s * (sign * self._owed_m[wheel] >= (-PULSE_SLACK_M if self._sent[wheel] else 0))

    def _send(self, **message: Any) -> None:
        self._port.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")

    def _read(self, fields: dict[str, float]) -> Reading | None:
        if ("odl" in fields and "odr" in fields) != self.has_odometer:
            self._wrong_lines += 1
            if self._wrong_lines >= WRONG_LINES:
                other = "waveshare-general" if self.has_odometer else "waveshare-ros"
                raise DeviceError(f"The board on {self._port.port} has the other firmware. Use `driver: {other}`.")
            return None
        self._wrong_lines = 0
        if self.has_odometer:
            # It counts whole centimetres, too coarse to steer by. The commands fill in between.
            for wheel, key in enumerate(("odl", "odr")):
                middle_m, half_m = fields[key] * ODOMETER_STEP_M, ODOMETER_STEP_M / 2
                self._travel_m[wheel] = min(max(self._travel_m[wheel], middle_m - half_m), middle_m + half_m)
        left, right = (now - before for now, before in zip(self._travel_m, self._reported_m, strict=True))
        self._reported_m = list(self._travel_m)
        empty, full = self._config.battery_volts
        share = (fields["v"] * self.volts_per_unit - empty) / (full - empty) if "v" in fields else None
        return Reading(left, right, {} if share is None else {"battery_percent": 100 * min(max(share, 0), 1)})


class WaveshareRos(WaveshareGeneral):
    """Waveshare's ROS driver board."""

    volts_per_unit = 0.01
    has_odometer = True
