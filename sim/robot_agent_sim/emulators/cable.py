"""A pty that stands for a serial port, behind a link that can be unplugged."""

import os
import termios
import tty
from contextlib import suppress
from pathlib import Path
from typing import Protocol


class Device(Protocol):
    """What is at the far end of a cable."""

    baud: int

    def step(self, received: bytes, now_s: float) -> bytes:
        """Take the host's bytes, and return the device's."""


class Cable:
    """A pty that can be unplugged."""

    def __init__(self, device: Device, link: Path) -> None:
        self.device, self.link = device, link
        self.muted = False
        self.noise = b""  # sent once, in the middle of the next output
        self._ends: tuple[int, int] | None = None
        self.plug()

    def plug(self) -> None:
        ends = os.openpty()
        tty.setraw(ends[1])
        os.set_blocking(ends[0], False)
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(os.ttyname(ends[1]))
        self._ends = ends

    def unplug(self) -> None:
        ends, self._ends = self._ends, None
        self.link.unlink(missing_ok=True)
        for end in ends or ():
            os.close(end)

    def step(self, now_s: float) -> None:
        received, in_tune = b"", True
        with suppress(OSError, termios.error):
            if ends := self._ends:
                # A pty carries any baud rate, but does say which one the host asked for.
                asked = termios.tcgetattr(ends[1])[5]
                in_tune = asked == getattr(termios, f"B{self.device.baud}", asked)
                received = os.read(ends[0], 4096)
        sent = self.device.step(received if in_tune else b"", now_s)
        if ends and sent and not self.muted:
            sent, self.noise = sent[: len(sent) // 2] + self.noise + sent[len(sent) // 2 :], b""
            with suppress(OSError):  # as on a wire, what nobody reads is lost
                os.write(ends[0], sent if in_tune else bytes(byte * 7 & 0xF8 for byte in sent))
