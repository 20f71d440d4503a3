"""Slamtec RPLIDAR A1, A2 and C1, in standard scan mode."""

import struct
import time
from functools import reduce
from itertools import pairwise
from operator import xor

import serial

from robot_agent_drivers.port import DeviceError, read_waiting, set_line

STOP, RESET, SCAN, INFO, HEALTH, MOTOR = 0x25, 0x40, 0x20, 0x50, 0x52, 0xF0
INFO_DESCRIPTOR = bytes.fromhex("a55a1400000004")
HEALTH_DESCRIPTOR = bytes.fromhex("a55a0300000006")
BAUDS = (115_200, 256_000, 460_800)
NODE = struct.Struct("<BHH")
SYNC_NODES = 8  # there is no checksum, and a quarter of wrong offsets pass the check bits
MAX_STEP_DEG = 15.0
REPLY_S = 1.0


def request(command: int, payload: bytes = b"") -> bytes:
    if not payload:
        return bytes((0xA5, command))
    message = bytes((0xA5, command, len(payload))) + payload
    return message + bytes((reduce(xor, message),))


def decode_node(data: bytes, at: int = 0) -> tuple[float, float] | None:
    flags, angle, distance = NODE.unpack_from(data, at)
    if flags & 3 not in (1, 2) or not angle & 1 or angle >> 1 > 360 * 64:
        return None
    return (angle >> 1) / 64, distance / 4000


def _steps_deg(nodes: list[tuple[float, float]]) -> list[float]:
    return [(b[0] - a[0] + 180) % 360 - 180 for a, b in pairwise(nodes)]


class RplidarA1:
    """The protocol of the RPLIDAR A1."""

    baud = 115_200
    samples_per_s = 2000
    motor_pwm = 0

    def __init__(self) -> None:
        self._buffer = b""
        self._held: tuple[float, float] | None = None  # the newest node, until the next shows it was whole
        self._greeted = False

    def start(self, port: serial.Serial) -> None:
        # To a Roomba, stop and health are presses of Clean and Spot. Info is harmless, so it has to be answered first.
        self._ask(port, INFO, INFO_DESCRIPTOR, 1)
        self._greeted = True
        port.write(request(STOP))
        time.sleep(0.1)
        if self._health(port)[0] == 2:
            port.write(request(RESET))
            time.sleep(2)
            status, code = self._health(port)
            if status == 2:
                raise DeviceError(f"The RPLIDAR on {port.port} reports fault {code}. Check its power supply.")
        set_line(port, "dtr", False)
        if self.motor_pwm:
            port.write(request(MOTOR, struct.pack("<H", self.motor_pwm)))
        port.write(request(SCAN))

    def stop(self, port: serial.Serial) -> None:
        if not self._greeted:
            return
        port.write(request(STOP))
        if self.motor_pwm:
            time.sleep(0.01)
            port.write(request(MOTOR, bytes(2)))
        set_line(port, "dtr", True)

    def feed(self, data: bytes) -> list[tuple[float, float]]:
        buffer, at, samples = self._buffer + data, 0, []
        while at + NODE.size * (1 if self._held else SYNC_NODES) <= len(buffer):
            node = decode_node(buffer, at)
            if self._held and node and abs(_steps_deg([self._held, node])[0]) < MAX_STEP_DEG:
                samples.append(self._held)
            elif self._held or not (node and _in_step(buffer, at)):
                at += self._held is None
                self._held = None
                continue
            self._held, at = node, at + NODE.size
        self._buffer = buffer[at:]
        return samples

    def _health(self, port: serial.Serial) -> tuple[int, int]:
        body = self._ask(port, HEALTH, HEALTH_DESCRIPTOR, 3)
        return body[0], int.from_bytes(body[1:3], "little")

    def _ask(self, port: serial.Serial, command: int, descriptor: bytes, size: int) -> bytes:
        read_waiting(port)
        port.write(request(command))
        reply, deadline = b"", time.monotonic() + REPLY_S
        while len(body := reply.partition(descriptor)[2]) < size:
            if time.monotonic() > deadline:
                if command == INFO and _is_scanning(reply):  # since an unclean exit
                    return b""
                raise DeviceError(f"No RPLIDAR answers on {port.port} at {port.baudrate} baud.")
            time.sleep(0.01)
            reply += read_waiting(port)
        return body


def _is_scanning(data: bytes) -> bool:
    return len(RplidarA1().feed(data)) > 100


def _in_step(buffer: bytes, at: int) -> bool:
    nodes = [node for k in range(SYNC_NODES) if (node := decode_node(buffer, at + k * NODE.size))]
    steps = _steps_deg(nodes)
    return len(nodes) == SYNC_NODES and max(map(abs, steps)) < MAX_STEP_DEG and 1 < sum(steps) < 25


class RplidarA2(RplidarA1):
    """The A2M8. The A2M7 and A2M12 need `baud: 256000`."""

    motor_pwm = 660


class RplidarC1(RplidarA1):
    """The RPLIDAR C1."""

    baud = 460_800
    samples_per_s = 5000
