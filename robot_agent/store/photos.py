"""The photos that skills have sent, as numbered files in the state folder."""

from pathlib import Path

from robot_agent.files import make_folder

MAX_PHOTOS = 200


def path_of(state: Path, number: int) -> Path:
    return state / "photos" / f"{number}.jpg"


def files(state: Path) -> list[Path]:
    return list(path_of(state, 0).parent.glob("*.jpg"))


def add(state: Path, jpeg: bytes) -> int:
    """Returns its number. The oldest give way."""
    make_folder(path_of(state, 0).parent)
    numbers = sorted(int(path.stem) for path in files(state) if path.stem.isdecimal())
    path_of(state, number := max(numbers, default=0) + 1).write_bytes(jpeg)
    for old in numbers[: 1 - MAX_PHOTOS]:
        path_of(state, old).unlink(missing_ok=True)
    return number
