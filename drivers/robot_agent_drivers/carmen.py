"""Reads CARMEN laser logs: plain, .gz or .bz2."""

import bz2
import gzip
import math
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent.perception.logs import Clock, Log
from robot_agent.perception.sync import Beams, Mount

MAX_LINE_CHARS = 200_000
MAX_LINES = 5_000_000
MAX_BEAMS = 10_000
MAX_LINE_S = 0.4


class _Line(NamedTuple):
    beams: Beams
    odometry: Pose
    stamp_s: float
    mount: Pose | None


def read_log(path: Path) -> Log:
    """A logger may write each scan in several forms. The most complete is taken."""
    forms: dict[str, list[_Line]] = {"ROBOTLASER1": [], "FLASER": [], "RAWLASER1": []}
    mount, odometry, damaged = Pose(), Pose(), list[int]()
    for number, words in _lines(path, notes := list[str]()):
        try:
            if words[:2] == ["PARAM", "robot_frontlaser_offset"]:
                mount = Pose(_finite(words[2:3], 1)[0])
            elif words[0] == "ODOM":
                odometry = Pose(*_finite(words[1:4], 3))
            elif words[0] in forms:
                forms[words[0]].append(_parse_flaser(words) if words[0] == "FLASER" else _parse_laser(words, odometry))
        except (ValueError, IndexError):
            damaged.append(number)
    most = max(map(len, forms.values()))
    if not most:
        where = f" Line {damaged[0]} is damaged." if damaged else ""
        raise InputError(f"{path} has no readable {' or '.join(forms)} lines, so it is not a CARMEN laser log.{where}")
    if damaged:
        notes.append(f"Skipped {len(damaged):,} damaged lines, the first being line {damaged[0]}.")
    scans, poses, stamps_s, mounts = zip(*next(lines for lines in forms.values() if len(lines) > most / 2), strict=True)
    # Each line has its own odometry, and stamps may run backwards, so the lines' order is the clock.
    times_s = np.arange(len(scans)) * min(np.ptp(stamps_s) / len(scans) or MAX_LINE_S, MAX_LINE_S)
    return Log(
        list(scans), np.array(stamps_s), np.array(poses), [Clock(times_s, times_s)], Mount(mounts[0] or mount), notes
    )


def _parse_flaser(words: list[str]) -> _Line:
    ranges_m, rest = _counted(words[1:])
    if len(rest) > 9:
        raise ValueError("wrong beam count")
    x, y, yaw, stamp_s = _finite(rest[3:7], 4)
    return _Line(_beams(_angles(len(ranges_m)), ranges_m), Pose(x, y, yaw), stamp_s, None)


def _parse_laser(words: list[str], odometry: Pose) -> _Line:
    first_rad, _, step_rad, max_m = _finite(words[2:6], 4)
    ranges_m, rest = _counted(words[8:])
    _, rest = _counted(rest)  # remissions
    ranges_m[ranges_m >= (max_m or np.inf)] = np.inf
    beams, [stamp_s] = _beams(first_rad + step_rad * np.arange(len(ranges_m)), ranges_m), _finite(rest[-3:-2], 1)
    if words[0] == "RAWLASER1":
        return _Line(beams, odometry, stamp_s, None)
    poses = _finite(rest[:-3][:6], 6)
    return _Line(beams, Pose(*poses[3:]), stamp_s, Pose(*poses[3:]).to(Pose(*poses[:3])))


def _counted(words: list[str]) -> tuple[Array, list[str]]:
    """As many numbers as the first word says, and the words after them."""
    if not 0 <= (count := int(words[0])) <= MAX_BEAMS:
        raise ValueError("wrong beam count")
    return np.fromiter(map(float, words[1 : count + 1]), float, count), words[count + 1 :]


def _beams(angles_rad: Array, ranges_m: Array) -> Beams:
    return Beams(angles_rad, ranges_m, _at_once(len(ranges_m)))


@lru_cache(1)
def _at_once(count: int) -> Array:
    return np.broadcast_to(0.0, count)


@lru_cache(1)
def _angles(count: int) -> Array:
    """The beams cover the front half. An even count leaves out the last one, at +90 degrees."""
    return np.linspace(-math.pi / 2, math.pi / 2, count, endpoint=count % 2 == 1)


def _finite(words: list[str], count: int) -> list[float]:
    numbers = [float(word) for word in words]
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError("not finite numbers")
    return numbers


def _open(path: Path) -> IO[str]:
    with path.open("rb") as file:
        magic = file.read(3)
    if magic == b"BZh":
        return bz2.open(path, "rt", encoding="utf-8-sig", errors="replace")
    if magic[:2] == b"\x1f\x8b":
        return gzip.open(path, "rt", encoding="utf-8-sig", errors="replace")
    return path.open(encoding="utf-8-sig", errors="replace")


def _lines(path: Path, notes: list[str]) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        with _open(path) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
                if len(line) == MAX_LINE_CHARS or number > MAX_LINES:
                    limits = f"{MAX_LINES:,} lines of {MAX_LINE_CHARS:,} characters"
                    raise InputError(f"{path} is past the limit of {limits}. Is it a CARMEN log?")
                if words := line.split():
                    yield number, words
    except (OSError, EOFError, zlib.error) as error:
        if not number:
            raise InputError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}.") from None
        notes.append(f"{path.name} is cut off or damaged. Its first {number:,} lines were read.")
