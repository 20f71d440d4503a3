"""The boards that talk in lines of text: ros_arduino_bridge, and Waveshare's two firmwares."""

import json
import math
from typing import Any

from robot_agent_sim.emulators.wheels import Wheels

STALL_PWM = 23  # of 255: a motor that is given less stands still
PID_LOOP_S = 0.033
KP, KD, KO = 20, 12, 50
MOTOR_TOP_M_S, MOTOR_LAG_S = 0.6, 0.06


class _PidMotor:
    """The firmware's PID, in its integers, on a motor with friction.

    It counts its own shaft, since the simulator's delays would make a loop this quick swing.
    """

    def __init__(self, counts_per_m: float) -> None:
        self.target: int | None = None  # counts a loop, or None with the PID off
        self.pwm = 0
        self.speed_m_s = 0.0
        self._counts_per_m, self._shaft, self._last_counts = counts_per_m, 0.0, 0

    def set_pwm(self, pwm: int) -> None:
        self.target, self.pwm, self._last_counts = None, min(max(pwm, -255), 255), 0
        self.speed_m_s *= bool(pwm)

    def loop(self) -> None:
        before, self._shaft = self._shaft, self._shaft + self.speed_m_s * PID_LOOP_S * self._counts_per_m
        if self.target is not None:
            counts = math.floor(self._shaft) - math.floor(before)
            step = math.trunc((KP * (self.target - counts) - KD * (counts - self._last_counts)) / KO)
            self.pwm, self._last_counts = min(max(self.pwm + step, -255), 255), counts
        steady_m_s = math.copysign(max(abs(self.pwm) - STALL_PWM, 0) / (255 - STALL_PWM) * MOTOR_TOP_M_S, self.pwm)
        self.speed_m_s += (steady_m_s - self.speed_m_s) * (1 - math.exp(-PID_LOOP_S / MOTOR_LAG_S))


class Arduino:
    """Emulates ros_arduino_bridge."""

    baud = 57_600

    def __init__(self, wheels: Wheels, counts_per_m: float) -> None:
        self._wheels, self._counts_per_m = wheels, counts_per_m
        self._pending = b""
        self._zero_m = (0.0, 0.0)
        self._motors = _PidMotor(counts_per_m), _PidMotor(counts_per_m)
        self._driven_s = self._looped_s = 0.0

    def step(self, received: bytes, now_s: float) -> bytes:
        *requests, self._pending = (self._pending + received.replace(b"\n", b"")).split(b"\r")
        replies = [self._obey(request.decode(errors="replace").split(), now_s) for request in requests]
        if now_s > self._driven_s + 2:
            self._set_pwm([0, 0])
        self._looped_s = max(self._looped_s, now_s - 1)
        while now_s >= self._looped_s + PID_LOOP_S:
            self._looped_s += PID_LOOP_S
            for motor in self._motors:
                motor.loop()
        self._wheels.left_m_s, self._wheels.right_m_s = (motor.speed_m_s for motor in self._motors)
        return "".join(f"{reply}\r\n" for reply in replies).encode()

    def _set_pwm(self, values: list[int]) -> None:
        for motor, pwm in zip(self._motors, values, strict=False):
            motor.set_pwm(pwm)

    def _obey(self, words: list[str], now_s: float) -> str:
        # Each byte before the first space overwrites the command.
        wheels, letter = self._wheels, words[0][-1] if words else ""
        numbers = [int(word) if word.removeprefix("-").isdecimal() else 0 for word in (*words[1:3], "0", "0")]
        if letter == "b":
            return str(self.baud)
        if letter == "e":
            travel_m = (wheels.left_m - self._zero_m[0], wheels.right_m - self._zero_m[1])
            return " ".join(str((round(m * self._counts_per_m) + 2**31) % 2**32 - 2**31) for m in travel_m)
        if letter == "r":
            self._zero_m = wheels.left_m, wheels.right_m
            self._set_pwm([0, 0])
        elif letter == "m" and any(numbers):
            self._motors[0].target, self._motors[1].target, self._driven_s = numbers[0], numbers[1], now_s
        elif letter in ("m", "o"):
            self._set_pwm(numbers)
            self._driven_s = now_s
        elif letter in ("a", "d", "p"):
            return "0"
        elif letter not in ("c", "u", "w", "x"):
            return "Invalid Command"
        return "OK"


class Waveshare:
    """Emulates Waveshare's driver boards."""

    baud = 115_200

    def __init__(self, wheels: Wheels, ros_firmware: bool, full_speed_m_s: float | None = None) -> None:
        self._wheels, self._ros, self._full_m_s = wheels, ros_firmware, full_speed_m_s
        self._settings = {131: int(ros_firmware), 142: 50, 143: int(not ros_firmware), 136: 3000}
        self._pending = b""
        self._driven_s = self._reported_s = 0.0

    def step(self, received: bytes, now_s: float) -> bytes:
        *requests, self._pending = (self._pending + received).split(b"\n")
        out, asked = [], False
        for request in requests:
            try:
                message = json.loads(request)
                out += [message] if self._settings[143] else []
                asked |= message["T"] == 130
                self._obey(message, now_s)
            except (ValueError, LookupError, TypeError):
                continue
        if now_s > self._driven_s + self._settings[136] / 1000:
            self._wheels.stop()
        if (asked or self._settings[131]) and now_s >= self._reported_s + self._settings[142] / 1000:
            self._reported_s = now_s
            out.append(self._feedback())
        return "".join(json.dumps(message, separators=(",", ":")) + "\r\n" for message in out).encode()

    def _obey(self, message: dict[str, Any], now_s: float) -> None:
        if message["T"] in self._settings:
            self._settings[message["T"]] = int(message["cmd"])
        elif message["T"] == 0 and self._ros:
            self._wheels.stop()
        elif message["T"] == 1:
            self._driven_s, speeds = now_s, [message["L"] + 0.0, message["R"] + 0.0]
            if self._full_m_s:
                pwms = [min(max(round(value * 512), -255), 255) for value in speeds]
                speeds = [pwm / 255 * self._full_m_s * (abs(pwm) >= STALL_PWM) for pwm in pwms]
            if max(map(abs, speeds)) <= 2:
                self._wheels.left_m_s, self._wheels.right_m_s = speeds

    def _feedback(self) -> dict[str, Any]:
        wheels = self._wheels
        volts = 9.9 + 0.027 * wheels.percept.battery_percent
        left, right = (round(speed / 0.1904) * 0.1904 for speed in (wheels.left_m_s, wheels.right_m_s))
        if not self._ros:
            return {
                "T": 1001,
                "L": left,
                "R": right,
                "r": 0.1,
                "p": -0.2,
                "y": "null",
                "temp": 41.0,
                "v": round(volts, 3),
            }
        imu = dict.fromkeys(("ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"), 0) | {"az": 8192}
        odometer = {"odl": 2526 + math.floor(wheels.left_m * 100), "odr": 2530 + math.floor(wheels.right_m * 100)}
        return {"T": 1001, "L": left, "R": right, **imu, **odometer, "v": round(volts * 100)}
