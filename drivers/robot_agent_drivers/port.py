"""Opens serial ports, and says how to fix what goes wrong."""

import errno
import os
from contextlib import suppress
from pathlib import Path

import serial
from serial.tools.list_ports import comports

from robot_agent.errors import InputError

HEADER_UARTS = ("serial0", "ttyAMA0", "ttyTHS0", "ttyTHS1")  # of a Pi and a Jetson
UDEV_RULES = Path("/usr/lib/udev/rules.d")


class DeviceError(InputError):
    """The device is missing, busy, silent, or not what it should be."""


def open_port(path: str, baud: int) -> serial.Serial:
    """Reads never block."""
    if holder := _holder(path):
        raise DeviceError(f"{path} is busy: {holder} has it open. Stop that program.")
    try:
        return serial.Serial(path, baud, timeout=0, write_timeout=0.1, exclusive=True)
    except (OSError, ValueError) as error:
        fixes = {
            errno.ENOENT: f"{path} doesn't exist. Plug the device in. {ports_found()}",
            errno.EACCES: f"No permission for {path}. Run `sudo usermod -aG dialout $USER`, and log in again.",
            errno.EAGAIN: f"{path} is busy. Stop the program that has it, such as `robot-agent serve`.",
            errno.EBUSY: f"{path} is busy. Stop the program that has it, such as ModemManager.",
        }
        raise DeviceError(
            fixes.get(getattr(error, "errno", None) or 0, f"{path} is not a usable serial port.")
        ) from None


def ports() -> list[str]:
    """USB adapters and the header's UARTs. An adapter goes by a name that outlasts a reboot, if it has one."""
    devices = [port.device for port in comports() if port.vid is not None]
    devices += [os.path.realpath(path) for name in HEADER_UARTS if (path := Path("/dev", name)).exists()]
    # Cheap adapters share one serial number, and so one name by id. Then only their sockets tell them apart.
    for folder in ("by-id", "by-path"):
        names = {os.path.realpath(link): str(link) for link in Path("/dev/serial", folder).glob("*")}
        if all(device in names for device in devices if "USB" in device or "ACM" in device):
            return sorted({names.get(device, device) for device in devices})
    return sorted(set(devices))


def ports_found() -> str:
    """For a message about a missing device."""
    told = f"Ports found: {', '.join(ports()) or 'none'}."
    if any(UDEV_RULES.glob("*brltty*")):
        told += " brltty may have claimed its USB adapter: unless you use a braille display, `sudo apt remove brltty`."
    return told


def read_waiting(port: serial.Serial) -> bytes:
    return port.read(65536)


def set_line(port: serial.Serial, line: str, level: bool) -> None:
    """`line` is dtr or rts. Ptys and some UARTs have neither."""
    with suppress(OSError):
        setattr(port, line, level)


def _holder(path: str) -> str | None:
    """Two readers each get half the bytes, and most programs take no lock, so look for them."""
    device = os.path.realpath(path)
    if not device.startswith("/dev/tty"):  # the far end of a pty is rightly held open
        return None
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if str(link.readlink()) == device:
                return f"{(link.parents[1] / 'comm').read_text().strip()} (process {link.parents[1].name})"
    return None
