"""The emergency stop. There is one latch, in the state folder, and every process and way in uses it."""

import threading
import time

from robot_agent.rules.limits import change_limits, load_limits
from robot_agent.store.database import Database

STOPPED = "The emergency stop is on. Clear it with `robot-agent resume`, or in the console."


class StopLatch:
    """One process's view of the latch. `on` and `press` never wait for the disk, and `sync` brings both up to date."""

    def __init__(self, database: Database) -> None:
        self.released_s = 0.0  # when it was last cleared. What fell due before that stays undone
        self._database, self._lock = database, threading.Lock()
        self._stored = self._pressed = False
        self.sync()

    @property
    def on(self) -> bool:
        return self._pressed or self._stored

    def press(self) -> None:
        """It holds at once, and the next `sync` stores it."""
        self._pressed = True

    def set(self, on: bool) -> None:
        if on:
            self.press()
        else:
            with self._lock, self._database.writing():
                if load_limits(self._database).emergency_stop or self._pressed:
                    change_limits(self._database, emergency_stop=False)
                    self._database.set_setting("stop_released_s", str(time.time()))
                self._pressed = False
        self.sync()

    def sync(self) -> None:
        with self._lock:
            if self._pressed:
                change_limits(self._database, emergency_stop=True)
                self._stored, self._pressed = True, False
            self._stored = load_limits(self._database).emergency_stop
            self.released_s = float(self._database.setting("stop_released_s") or 0)
