"""Routes for the map, the camera, floors and backups."""

import asyncio
import json
import tempfile
import time
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi import Path as InPath

from robot_agent.belief import saved
from robot_agent.commands import backup, mapedit, places, seeing, view
from robot_agent.commands.desk import Report
from robot_agent.console import shapes
from robot_agent.console.hub import Hub
from robot_agent.errors import InputError
from robot_agent.names import check_name
from robot_agent.perception import images

Number = Annotated[int, InPath(ge=1, le=10**9)]
Metres = Annotated[float, Query(ge=-1e7, le=1e7)]


def routes(hub: Hub) -> APIRouter:
    api = APIRouter(tags=["home"])
    for add in (_map, _camera, _floors):
        add(api, hub)
    return api


def _map(api: APIRouter, hub: Hub) -> None:
    service, database = hub.service, hub.desk.library.database

    @api.get("/home")
    def home() -> Report:
        """Rooms, walls, things, keep-outs and the path, in metres."""
        return hub.view.home()

    @api.post("/keep-outs")
    def add_keep_out(request: shapes.TwoPoints) -> Report:
        return {"name": mapedit.add_keep_out(service, request.start, request.end)}

    @api.post("/keep-outs/lift")
    def lift_keep_out(request: shapes.Named) -> Report:
        """From a drawn area, a room or a thing."""
        mapedit.lift_keep_out(service, request.name)
        return {}

    @api.post("/rooms/rename")
    def rename_room(request: shapes.Renaming) -> Report:
        service.check_idle()
        report = places.name_room(database.path.parent, request.name, request.to)
        service.between_ticks(service.robot.take_changes)
        return report

    @api.post("/rooms/split")
    def split_room(request: shapes.TwoPoints) -> Report:
        mapedit.split_room(service, request.start, request.end)
        return {}

    @api.post("/rooms/merge")
    def merge_rooms(request: shapes.Merging) -> Report:
        mapedit.merge_rooms(service, request.name, request.other)
        return {}


def _camera(api: APIRouter, hub: Hub) -> None:
    database = hub.desk.library.database

    def jpeg(data: bytes | None) -> Response:
        if data is None:
            raise HTTPException(404, "There is no such picture.")
        return Response(data, media_type="image/jpeg")

    @api.get("/camera.jpg", response_class=Response)
    def camera() -> Response:
        frame = hub.view.frame()
        return jpeg(None if frame is None else images.encode(frame))

    @api.get("/detections")
    def detections() -> Report:
        """Boxes in the camera's frame, as shares of its width and height."""
        return {"detections": hub.view.detections()}

    @api.get("/photo.jpg", response_class=Response)
    def photo(x: Metres, y: Metres, name: str = "") -> Response:
        """Of what lies at a point, or else of the thing as it was shown."""
        shown = database.read("SELECT photo FROM shown WHERE name = ? LIMIT 1", name)
        return jpeg(hub.view.photo_near(x, y) or (shown[0][0] if shown else None))

    @api.post("/things/show")
    async def show(name: str, request: Request) -> Report:
        """The body is a photo with the thing in the middle. With none, the camera looks for five seconds."""
        name, frames = check_name(name), {}
        if data := await request.body():
            frames[0] = await asyncio.to_thread(images.open_photo, data, "The photo")
        for _ in range(0 if data else seeing.LIVE_FRAMES):
            if (frame := hub.view.frame()) is None:
                raise InputError("The robot's camera gives no frames. Send a photo instead.")
            frames[hub.view.frames] = frame
            await asyncio.sleep(1)
        return await asyncio.to_thread(seeing.show, name, list(frames.values()), False, database.path.parent)


def _floors(api: APIRouter, hub: Hub) -> None:
    service, database = hub.service, hub.desk.library.database

    def names() -> dict[str, str]:
        return dict(json.loads(database.setting("floors") or "{}"))

    def existing(number: int) -> int:
        if number not in database.map_ids():
            raise HTTPException(404, "There is no such floor.")
        return number

    @api.get("/floors")
    def floors() -> Report:
        numbers = sorted(database.map_ids())
        return {"floors": [{"number": n, "name": names().get(str(n), f"Floor {n}")} for n in numbers]}

    @api.get("/floors/{number}")
    def floor(number: Number) -> Report:
        return view.plan(saved.load(database, existing(number)), time.time())

    @api.post("/floors/{number}/rename")
    def rename_floor(number: Number, request: shapes.Named) -> Report:
        database.set_setting("floors", json.dumps(names() | {str(existing(number)): check_name(request.name)}))
        return {}

    @api.post("/floors/switch")
    def switch_floor(request: shapes.Floor) -> Report:
        """For when the robot has been carried to another floor."""
        among = [existing(request.number)] if request.number else []

        def switch() -> None:
            service.check_idle()
            service.robot.change_floor(among, chosen=True)
            service.robot.maps.save()

        service.between_ticks(switch)
        return {}

    @api.get("/backup", response_class=Response)
    def download_backup() -> Response:
        with tempfile.TemporaryDirectory() as folder:
            backup.backup(database.folder, file := Path(folder, "backup.db"))
            saving = {"Content-Disposition": f'attachment; filename="robot-agent-{date.today()}.db"'}
            return Response(file.read_bytes(), headers=saving, media_type="application/vnd.sqlite3")

    @api.post("/restore")
    async def restore(request: Request) -> Report:
        """The body is a backup."""

        def swap(file: Path) -> Report:
            service.check_idle()
            report = backup.restore(database.folder, file)
            service.robot.change_floor(database.map_ids(), chosen=False)
            return report

        service.check_idle()
        if service.robot.fault not in (None, "the robot is lost"):
            raise InputError(f"The robot could not find itself in the restored map, as {service.robot.fault}.")
        with tempfile.NamedTemporaryFile(dir=database.path.parent) as file:
            async for chunk in request.stream():
                file.write(chunk)
            file.flush()
            return await asyncio.to_thread(service.between_ticks, lambda: swap(Path(file.name)))
