"""The stored maps, as a running robot uses them: finding the one that it stands on, and saving that."""

import logging
import threading
import time
from collections.abc import Callable

from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.known import Known
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import Body, Percept, Pose
from robot_agent.errors import InputError
from robot_agent.perception.scan import to_cloud
from robot_agent.store.database import Database

EVERY_S = 30.0  # of the robot's time, between two checkpoints of a job
LEAD = 0.05  # by which an older floor must fit better than the one used last
log = logging.getLogger(__name__)


class MapStore:
    """Saves the map that the robot is using."""

    def __init__(self, database: Database, current: Callable[[], Known]) -> None:
        self.unsure_of: list[int] = []  # the floors that a provisional map may turn out to be
        self.failed = False
        self._database, self._current = database, current
        self._saving = threading.Lock()

    def mark_used(self) -> None:
        """Commands that have no robot work on the floor that was used last, so make it this one."""
        with self._database.writing() as db:
            db.execute("UPDATE maps SET saved_s = ? WHERE id = ?", (time.time(), self._current().map_id))

    def save(self) -> None:
        if self._current().graph.keyframes and not self._current().provisional:
            self.change(lambda _: None)

    def change(self, edit: Callable[[Known], None]) -> None:
        """Between ticks only."""
        known = self._current()
        if known.provisional:
            raise InputError("The robot isn't sure which floor it is on. Give it a goal, or choose the floor first.")
        with self._saving, self._database.writing():
            saved.take_owners_changes(self._database, known)
            edit(known)
            saved.save(self._database, known, time.time())

    def checkpoint(self) -> bool:
        """Saves a copy beside the tick, so that a power cut loses little. False if the last is still being saved."""
        known = self._current()
        if known.map_id is None or known.origin:
            self._trying(self.save)
        elif self._saving.acquire(blocking=False):
            threading.Thread(target=self._write, args=(known.snapshot(),)).start()
        else:
            return False
        return True

    def _write(self, known: Known) -> None:
        try:
            self._trying(lambda: saved.save(self._database, known, time.time(), unless_edited=True))
        finally:
            self._saving.release()

    def _trying(self, save: Callable[[], None]) -> None:
        try:
            save()
            self.failed = False
        except InputError as error:
            log.log(logging.DEBUG if self.failed else logging.ERROR, "%s", error)
            self.failed = True


def recognised(
    database: Database, among: list[int], body: Body, percept: Percept, background: Background
) -> tuple[Known, Pose] | None:
    """The saved map that this one scan fits best, and the robot's pose in it."""
    assert percept.scan
    briefing, cloud = body.briefing, to_cloud(percept.scan, body.profile.lidar_mount)
    best, to_beat = None, 0.0
    for map_id in among:
        if to_beat >= 1:
            break
        known = saved.load(database, map_id)
        slam = Slam(briefing.dock or known.dock, background, known.graph)
        if (fit := slam.recognise(cloud) or (0.0 if briefing.dock else slam.find(cloud))) > to_beat:
            best, to_beat = (known, slam.pose), fit + LEAD
    return best
