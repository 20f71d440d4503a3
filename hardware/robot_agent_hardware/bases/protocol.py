"""What a base driver provides."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import serial
from robot_agent_drivers.port import read_waiting

from robot_agent.body import Power
from robot_agent_hardware.bases.config import BaseConfig

MAX_LINE_BYTES = 1000


@dataclass(frozen=True)
class Reading:
    """One report from a base."""

    left_m: float  # since the last reading
    right_m: float
    extras: dict[str, Any] = field(default_factory=dict)  # fields of Percept


class Base(Protocol):
    """Register the class in the `robot_agent.bases` entry points. No method may wait for the device."""

    baud: int
    has: tuple[str, ...]  # see RobotProfile.lacks

    def __init__(self, port: serial.Serial, config: BaseConfig) -> None: ...

    def exchange(self, left_m_s: float, right_m_s: float, power: Power, now_s: float) -> list[Reading]:
        """Called about every 30 ms: send what is due, and return what has arrived."""

    def release(self) -> None:
        """Stop, and leave the base safe to be left alone."""


class Lines:
    """Whole lines from a port."""

    def __init__(self, port: serial.Serial) -> None:
        self._port, self._rest = port, b""

    def read(self) -> list[bytes]:
        *lines, rest = (self._rest + read_waiting(self._port)).split(b"\n")
        self._rest = rest[-MAX_LINE_BYTES:]
        return [line.strip() for line in lines if len(line) < MAX_LINE_BYTES]


def wrapped(difference: int, bits: int) -> int:
    """The change in a counter that wraps round, whether it is signed or not."""
    half = 1 << bits - 1
    return (difference + half) % (2 * half) - half
