"""What a way in hands to an operation. Each part is opened when it is first used, so that `stop` is quick."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from robot_agent.errors import InputError
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings
from robot_agent.store import maps
from robot_agent.store.database import Database

if TYPE_CHECKING:
    from robot_agent.belief.floormap import FloorMap
    from robot_agent.library.library import Library
    from robot_agent.runtime.service import Service

NOT_SERVING = "Nothing is serving this state folder. Start `robot-agent serve`, or stop a run with Ctrl-C."
Result = TypeVar("Result")


@dataclass
class Context:
    """A state folder, the owner, the models' settings, and the robot if this process serves one."""

    state: Path | None
    settings: Settings = field(default_factory=Settings)
    owner: Owner = field(default_factory=Owner)
    served: "Service | None" = None

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, *_: object) -> None:
        if "library" in vars(self):
            self.library.sandbox.close()
        if "database" in vars(self):
            self.database.close()

    def with_owner(self, owner: Owner) -> "Context":
        """It shares this one's database and library, and is not to be closed."""
        other = replace(self, owner=owner)
        other.database, other.library = self.database, self.library
        return other

    @cached_property
    def database(self) -> Database:
        return Database(self.state)

    @cached_property
    def library(self) -> "Library":
        from robot_agent.library.library import Library

        return Library(self.database)

    @property
    def service(self) -> "Service":
        if self.served is None:
            raise InputError(NOT_SERVING)
        return self.served

    def stored_map(self) -> "FloorMap":
        """Of the floor that was used last."""
        from robot_agent.belief import saved

        if (map_id := maps.used_last(self.database)) is None:
            raise InputError('There is no map yet. Make one with: robot-agent run "map the house"')
        return saved.load(self.database, map_id)

    def edit_map(self, edit: Callable[["FloorMap"], Result]) -> Result:
        """The served robot's, or else the stored one."""
        from robot_agent.belief import saved

        if self.served and not self.served.view.provisional:
            return self.served.edit_map(edit)
        with self.database.writing():
            result = edit(floor_map := self.stored_map())
            saved.save(self.database, floor_map, time.time())
        return result
