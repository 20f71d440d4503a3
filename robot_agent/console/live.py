"""The WebSocket. Each page gets the newest state, built once for all, so a slow one only misses some."""

import asyncio
import json
import time
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import DECLARED, caller

OPERATIONS = ("drive", "home", "status")
STATUS_EVERY_S, HOME_EVERY_S, BEAT_S = 0.2, 1.0, 0.4
SUMMARY = ("status", "message", "episode", "cleaned_m2", "sim_seconds")
MAX_PAGES = 50
MAX_MESSAGES_A_SECOND = 50


class Live:
    """The pages that are open."""

    def __init__(self, context: Context) -> None:
        self._call, self._pages = caller(context, OPERATIONS), 0
        self._newest = {"status": "", "home": ""}
        self._builders: list[asyncio.Task[None]] = []

    async def attend(self, socket: WebSocket) -> None:
        if self._pages >= MAX_PAGES:
            return await socket.close()
        await socket.accept()
        self._pages += 1
        self._builders = self._builders or [asyncio.create_task(each()) for each in (self._statuses, self._homes)]
        sending = asyncio.create_task(self._send(socket))
        try:
            await self._listen(socket)
        finally:
            self._pages -= 1
            sending.cancel()

    async def _listen(self, socket: WebSocket) -> None:
        """All that a page sends here is driving by hand, which ends when it goes away."""
        driving, second, count = False, 0, 0
        try:
            while count <= MAX_MESSAGES_A_SECOND:
                drive = dict(DECLARED["drive"].request.model_validate_json(await socket.receive_text()))
                second, count = (now := int(time.monotonic())), (count + 1) * (now == second)
                driving = any(drive.values())
                try:
                    self._call("drive", **drive)
                except InputError as error:
                    await socket.send_json({"refused": str(error)})
        except (WebSocketDisconnect, ValidationError, KeyError):
            pass
        finally:
            if driving:
                self._call("drive", speed_m_s=0, turn_rad_s=0)

    async def _send(self, socket: WebSocket) -> None:
        sent: dict[str, str] = {}
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                for kind, text in list(self._newest.items()):
                    if text and sent.get(kind) != text:
                        await socket.send_text(text)
                        sent[kind] = text
                await asyncio.sleep(STATUS_EVERY_S / 2)

    async def _statuses(self) -> None:
        while True:
            status = self._call("status") if self._pages else {}
            if job := status.get("job"):
                job["report"] = job["report"] and {key: job["report"].get(key) for key in SUMMARY}
            beat = int(time.monotonic() / BEAT_S)  # so that a page can tell silence from a robot at rest
            self._newest["status"] = json.dumps({"status": status, "beat": beat}) if status else ""
            await asyncio.sleep(STATUS_EVERY_S)

    async def _homes(self) -> None:
        while True:
            with suppress(InputError):
                home = await asyncio.to_thread(lambda: json.dumps({"home": self._call("home")})) if self._pages else ""
                self._newest["home"] = home
            await asyncio.sleep(HOME_EVERY_S if self._pages else STATUS_EVERY_S)
