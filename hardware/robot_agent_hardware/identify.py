"""Tells which device is on a port, with no byte that could move any of the bases that we know.

It listens first, and then asks in an order that matters: a Roomba reads every byte as a command, so it has to
have answered before anything meant for another device is sent. No question can spell the Arduino bridge's `m` or
`o`, nor a Waveshare's drive command, and no LiDAR is told to scan.
"""

import re
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

import serial
from robot_agent_drivers import rplidar
from robot_agent_drivers.ld19 import Ld19
from robot_agent_drivers.port import open_port, read_waiting

from robot_agent_hardware.bases import create2, waveshare
from robot_agent_hardware.bases.arduino import ArduinoBridge

REPLY_S = 0.3
BOOT_S = 2.2  # opening the port resets an Arduino, and wakes a Roomba
RPLIDAR_MODELS = {1: "rplidar-a1", 2: "rplidar-a2", 3: "rplidar-a2", 4: "rplidar-c1"}  # by the high four bits


class Found(NamedTuple):
    """A device, by its section of a profile."""

    kind: Literal["base", "lidar"]
    driver: str
    port: str
    baud: int


class Question(NamedTuple):
    """`driver_in` reads the reply."""

    kind: Literal["base", "lidar"]
    baud: int
    request: bytes
    driver_in: Callable[[bytes], str | None]


def _ld19(reply: bytes) -> str | None:
    return "ld19" if len(Ld19().feed(reply)) > 100 else None


def _roomba(reply: bytes) -> str | None:
    frames = create2.Stream().feed(reply)
    return "create2" if sum(create2.MODE in frame for frame in frames) > 1 else None


def _waveshare(reply: bytes) -> str | None:
    lines = [fields for line in reply.split(b"\n") if (fields := waveshare.feedback_in(line))]
    return ("waveshare-ros" if "odl" in lines[0] else "waveshare-general") if lines else None


def _arduino(reply: bytes) -> str | None:
    return "arduino" if re.search(rb"(?m)^%d\r$" % ArduinoBridge.baud, reply) else None


def _rplidar(reply: bytes) -> str | None:
    info = reply.partition(rplidar.INFO_DESCRIPTOR)[2]
    return RPLIDAR_MODELS.get(info[0] >> 4) if info else None


LISTEN = Question("lidar", Ld19.baud, b"", _ld19)
QUESTIONS = (
    Question("base", create2.Create2.baud, create2.RESTART, lambda _: None),
    Question("base", create2.Create2.baud, bytes((create2.STREAM, 1, create2.MODE)), _roomba),
    Question("base", waveshare.WaveshareGeneral.baud, b'\n{"T":130}\n', _waveshare),
    Question("base", ArduinoBridge.baud, b"\rb\r", _arduino),
    *(Question("lidar", baud, rplidar.request(rplidar.INFO), _rplidar) for baud in rplidar.BAUDS),
)


def identify(path: str) -> Found | None:
    with open_port(path, LISTEN.baud) as port:
        for question in (LISTEN, *QUESTIONS):
            if driver := _ask(port, question, REPLY_S if question.request else BOOT_S):
                if driver == "create2":
                    port.write(bytes((create2.PAUSE_STREAM, 0)))
                return Found(question.kind, driver, path, question.baud)
    return None


def _ask(port: serial.Serial, question: Question, seconds: float) -> str | None:
    port.baudrate = question.baud
    read_waiting(port)
    port.write(question.request)
    reply, deadline_s = b"", time.monotonic() + seconds
    while not (driver := question.driver_in(reply)) and time.monotonic() < deadline_s:
        time.sleep(0.05)
        reply += read_waiting(port)
    return driver
