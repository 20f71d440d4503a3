"""The camera's commands: look at a photo, and be shown a thing."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robot_agent.body import Body, Command
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.geometry import Array
from robot_agent.names import check_name, key
from robot_agent.perception import images
from robot_agent.perception.detectors import LIVING, Detection, open_detector
from robot_agent.perception.naming import BACKGROUND, VIEW_WIDTH, Namer, could_be_waste, views_of
from robot_agent.store.database import Database

PHOTO_SIDE_PX = 800
KEPT_SIDE_PX = 320
MAX_PHOTOS = 20  # of one thing; the oldest give way
MAX_SHOWN = 50
LIVE_FRAMES = 5
Report = dict[str, Any]


def see(photo: Path, detector: Path | None, out: Path | None, state: Path | None) -> Report:
    image = images.read_photo(photo)
    detections = open_detector(detector).detect(image, PHOTO_SIDE_PX)
    with closing(Database(state)) as database:
        namer, _ = shown_things(database)
    height, width, _ = image.shape
    side = min(height, width)
    if namer and (named := namer.name(image)):
        box = (width / 2 - 0.35 * side, height / 2 - 0.35 * side, 0.7 * side, 0.7 * side)
        detections.append(Detection(named[0], round(named[1], 3), box))
    report: Report = {"status": "done", "detections": [each._asdict() for each in detections]}
    if out:
        _draw(image, detections, out)
    return report | ({} if detections else {"message": "Nothing found."}) | ({"picture": str(out)} if out else {})


def show(name: str, photos: Sequence[Array], is_dirt: bool, state: Path | None) -> Report:
    """The thing is in the middle of each photo."""
    name = check_name(name)
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise InputError(f"Show a thing in 1 to {MAX_PHOTOS} photos. Five from different sides work well.")
    rows = []
    for photo in photos:
        zoom = min(KEPT_SIDE_PX / min(photo.shape[:2]), 1)
        small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        rows.append((images.encode(small), *(views.tobytes() for views in views_of(small))))
    with closing(Database(state)) as database, database.writing() as db:
        names = {key(other): other for (other,) in db.execute("SELECT DISTINCT name FROM shown")}
        if key(name) not in names and len(names) >= MAX_SHOWN:
            raise InputError(f"The robot can know {MAX_SHOWN} things by sight. Use `things remove` first.")
        name = names.get(key(name), name)
        db.executemany("INSERT INTO shown VALUES (NULL, ?, 0, ?, ?, ?)", [(name, *row) for row in rows])
        views = b"".join(own for (own,) in db.execute("SELECT views FROM shown WHERE name = ?", (name,)))
        brown = is_dirt and could_be_waste(np.frombuffer(views, np.float32).reshape(-1, VIEW_WIDTH))
        db.execute("UPDATE shown SET is_dirt = ? WHERE name = ?", (is_dirt and not brown, name))
        newest = "SELECT id FROM shown WHERE name = ?1 ORDER BY id DESC LIMIT ?2"
        db.execute(f"DELETE FROM shown WHERE name = ?1 AND id NOT IN ({newest})", (name, MAX_PHOTOS))
    use = (
        "It will be vacuumed, and not avoided." if is_dirt else f"Try: robot-agent run {json.dumps(f'find my {name}')}"
    )
    use = "It has the colour of pet waste, so it will be avoided all the same." if brown else use
    return {"status": "done", "message": f"Learned {name} from {len(photos)} photos. {use}"}


def frames_from(body: Body) -> list[Array]:
    """Over five seconds, while the owner turns the thing in front of the camera."""
    frames: list[Array] = []
    for tick in range(10 * LIVE_FRAMES):
        if (frame := body.sense().frame) is not None and tick >= 10 * len(frames):
            frames.append(frame)
        body.act(Command())
    if not frames:
        raise InputError("The robot's camera gave no frames. Check it with `doctor`, or name some photos.")
    return frames


def shown_things(database: Database) -> tuple[Namer | None, dict[str, bool]]:
    """A namer, and whether each name is a kind of dirt."""
    views: dict[str, bytes] = {}
    kinds = {}
    for name, is_dirt, own, beside in database.read("SELECT name, is_dirt, views, backgrounds FROM shown ORDER BY id"):
        views[name], views[BACKGROUND] = views.get(name, b"") + own, views.get(BACKGROUND, b"") + beside
        kinds[name] = bool(is_dirt)
    arrays = {name: np.frombuffer(data, np.float32).reshape(-1, VIEW_WIDTH) for name, data in views.items()}
    return Namer(arrays) if arrays else None, kinds


def _draw(image: Array, detections: list[Detection], out: Path) -> None:
    page = Image.fromarray(image)
    pen, size = ImageDraw.Draw(page), max(page.width // 45, 12)
    for label, score, (x, y, width, height) in detections:
        colour = (230, 50, 50) if label in LIVING else (30, 110, 220)
        pen.rectangle((x, y, x + width, y + height), outline=colour, width=max(size // 7, 2))
        font = ImageFont.load_default(size)
        pen.text((x + 4, y + 2), f"{label} {score:.0%}", "white", font, stroke_width=2, stroke_fill=colour)
    try:
        page.save(make_folder(out.parent) / out.name)
    except ValueError:
        raise InputError(f"Can't tell what kind of image {out} is. End its name in .png or .jpg.") from None
