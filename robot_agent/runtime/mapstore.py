"""Saves the map that the robot is using, without holding up its tick."""

import logging
import time
from concurrent.futures import Future
from functools import partial

from robot_agent.belief import saved
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.views import View
from robot_agent.errors import InputError
from robot_agent.runtime.threads import Threads
from robot_agent.store import views
from robot_agent.store.database import Database

log = logging.getLogger(__name__)


class MapStore:
    """Its methods belong to the thread that ticks."""

    def __init__(self, database: Database, threads: Threads) -> None:
        self.failed = False
        self._database, self._threads = database, threads
        self._checkpoint: Future[bool] | None = None
        self._written: dict[str, View] = {}

    def write(self, floor_map: FloorMap) -> Future[bool]:
        """False comes back if the owner edited the stored map meanwhile. Take that change, and write again."""
        if floor_map.provisional or not floor_map.graph.keyframes:
            return self._threads.write(lambda: True)
        if floor_map.map_id is None or floor_map.origin:  # it is still small, and must learn its number
            with self._database.writing():
                saved.take_owners_changes(self._database, floor_map)
                saved.save(self._database, floor_map, time.time())
            self._write_views(floor_map)
            return self._threads.write(lambda: True)
        self._write_views(floor_map)
        return self._threads.write(partial(saved.save, self._database, floor_map.snapshot(), time.time(), True))

    def load_views(self, floor_map: FloorMap) -> None:
        saved.load_views(self._database, floor_map)
        self._written = dict(floor_map.views)

    def _write_views(self, floor_map: FloorMap) -> None:
        now, before, self._written = dict(floor_map.views), self._written, dict(floor_map.views)

        def write() -> None:
            if views.are_kept(self._database) and floor_map.map_id:
                new = {key: view.to_bytes() for key, view in now.items() if before.get(key) is not view}
                views.write(self._database.folder, floor_map.map_id, new, now)

        if now != before:
            self._threads.write(write)

    def checkpoint(self, floor_map: FloorMap) -> bool:
        """A write that nobody waits for. False if the last is not yet done."""
        if self._checkpoint and not self._checkpoint.done():
            return False
        try:
            self._checkpoint = self.write(floor_map)
            self._checkpoint.add_done_callback(lambda written: self._note(written.exception()))
        except InputError as error:
            self._note(error)
        return True

    def _note(self, error: BaseException | None) -> None:
        if error and not self.failed:
            log.error("%s", error)
        self.failed = error is not None
