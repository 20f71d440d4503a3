"""The camera's commands: look at a photo, and be shown a thing."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from typing_extensions import NotRequired

from robot_agent.body import Body, BodyOptions, Command
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.geometry import Array
from robot_agent.names import check_name, key
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Detector, Shown, about, operation
from robot_agent.perception import images
from robot_agent.perception.detectors import MIN_SIDE_PX, Detection
from robot_agent.perception.labels import LIVING
from robot_agent.perception.naming import VIEW_WIDTH, Namer, could_be_waste, views_of
from robot_agent.perception.photos import PhotoSearch
from robot_agent.perception.vision import MAX_WIDTH_PX, open_detector
from robot_agent.reports import Answer
from robot_agent.store import shown
from robot_agent.store.database import Database

if TYPE_CHECKING:
    from robot_agent.runtime.service import Service

PHOTO_SIDE_PX = 800
KEPT_SIDE_PX = 320
MAX_PHOTOS = 20  # of one thing; the oldest give way
MAX_SHOWN = MAX_ASKED = 50
LIVE_FRAMES = 5


class Seen(Answer):
    """Each with its label, score, and box as x, y, width and height in pixels."""

    detections: list[dict[str, Any]]
    picture: NotRequired[str]


@operation("see")
def see(
    context: Context,
    photo: Annotated[Path, Shown("image")],
    *,
    wanted: Annotated[
        Sequence[str], about("look for just this", max_length=MAX_ASKED), Shown("WORDS", "--for", True)
    ] = (),
    detector: Detector = None,
    out: Annotated[Path | None, about("draw the result"), Shown("PICTURE")] = None,
) -> Seen:
    """Find people, pets and things in a photo."""
    image, namer = images.read_photo(photo), Namer.of(shown.views(context.database))
    asked = list(dict.fromkeys(filter(check_name, wanted)))
    detections = open_detector(detector).detect(
        image, PHOTO_SIDE_PX if max(image.shape) > MAX_WIDTH_PX else MIN_SIDE_PX
    )
    if asked:
        detections = PhotoSearch(image, detections).asked(asked)
    elif not detector:
        detections = PhotoSearch(image, detections).named()
    height, width, _ = image.shape
    side = min(height, width)
    if namer and (named := namer.name(image)):
        box = (width / 2 - 0.35 * side, height / 2 - 0.35 * side, 0.7 * side, 0.7 * side)
        names = [word for word in asked if key(word) == key(named[0])] if asked else [named[0]]
        detections = [each for each in detections if each.label not in names]
        detections += [Detection(name, round(named[1], 3), box) for name in names]
    report: Seen = {"status": "done", "detections": [each._asdict() for each in detections]}
    if out:
        _draw(image, detections, out)
        report["picture"] = str(out)
    return report if detections else {**report, "message": "Nothing found."}


@operation("show", on_robot=True)
def show_thing(
    context: Context,
    name: str,
    photos: Annotated[Sequence[Path], about("with the thing in the middle; by default, use the robot's camera")] = (),
    *,
    robot: Annotated[str | None, about("a robot profile, by name or file")] = None,
    dirt: Annotated[bool, about("it is a kind of dirt, to be vacuumed and not avoided")] = False,
) -> Answer:
    """Name a thing from a few views of it."""
    if photos:
        frames = [images.read_photo(path) for path in photos[: MAX_PHOTOS + 1]]
    elif context.served:
        frames = _frames_of(context.served)
    elif robot:
        from robot_agent.runtime.robot import open_body  # loads the compiled SLAM

        body = open_body(BodyOptions(robot=robot))
        context.owner.tell("Put it on the floor 30 cm in front of the camera, and turn it about for five seconds.")
        try:
            frames = frames_from(body)
        finally:
            body.close(None)
    else:
        raise InputError("Name some photos of the thing, or add --robot to use the robot's camera.")
    return learn_thing(name, frames, dirt, context.database)


@operation(route="POST /things/show", upload="photo")
def show_photo(context: Context, name: str, photo: Path) -> Answer:
    """The body is a photo with the thing in the middle. With none, the camera looks for five seconds."""
    name, data = check_name(name), photo.read_bytes()
    frames = [images.open_photo(data, "The photo")] if data else _frames_of(context.service)
    return learn_thing(name, frames, False, context.database)


def learn_thing(name: str, photos: Sequence[Array], is_dirt: bool, database: Database) -> Answer:
    """The thing is in the middle of each photo."""
    name = check_name(name)
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise InputError(f"Show a thing in 1 to {MAX_PHOTOS} photos. Five from different sides work well.")
    rows = []
    for photo in photos:
        zoom = min(KEPT_SIDE_PX / min(photo.shape[:2]), 1)
        small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        rows.append((images.encode(small), *(views.tobytes() for views in views_of(small))))
    with database.writing():
        names = {key(other): other for other in shown.kinds(database)}
        if key(name) not in names and len(names) >= MAX_SHOWN:
            raise InputError(f"The robot can know {MAX_SHOWN} things by sight. Use `things remove` first.")
        name = names.get(key(name), name)
        for row in rows:
            shown.add(database, name, *row)
        views = b"".join(own for other, own, _ in shown.views(database) if other == name)
        brown = is_dirt and could_be_waste(np.frombuffer(views, np.float32).reshape(-1, VIEW_WIDTH))
        shown.mark_dirt(database, name, is_dirt and not brown)
        shown.keep_newest(database, name, MAX_PHOTOS)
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


def _frames_of(service: "Service") -> list[Array]:
    frames = {}
    for _ in range(LIVE_FRAMES):
        if (frame := (view := service.view).image) is None:
            raise InputError("The robot's camera gives no frames. Send a photo instead.")
        frames[view.frames] = frame
        time.sleep(1)
    return list(frames.values())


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
