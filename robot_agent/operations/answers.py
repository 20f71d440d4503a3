"""Answers the owner's questions from the belief and past runs. Nothing here moves the robot or changes anything."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from robot_agent.clock import span_words
from robot_agent.errors import InputError
from robot_agent.learning import episodes
from robot_agent.names import resolve
from robot_agent.operations.context import Context
from robot_agent.planner.intents import Intent
from robot_agent.primitives.registry import available
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import RobotStatus
from robot_agent.rules.limits import load_limits
from robot_agent.rules.ontology import load_ontology
from robot_agent.rules.schedules import schedule_words
from robot_agent.situation import MOVING, RoomState
from robot_agent.store import maps
from robot_agent.store import schedules as stored

NO_MAP = "I haven't mapped this home yet."
NOT_RUNNING = "I'm not running now, so I can't tell."
MAX_LISTED = 12
_ABILITIES = {
    "clean": "vacuum rooms, edges and spots", "go": "go to rooms and things", "find": "look for things",
    "follow": "follow someone", "photo": "send photos",
}  # fmt: skip


@dataclass(frozen=True)
class Answers:
    """A method for each of `intents.Topic`. With `live`, the battery and the robot's room are the present ones."""

    context: Context
    rehearsal: Rehearsal
    live: bool

    def to(self, question: Intent) -> str:
        method: Callable[[str], str] = getattr(self, question.arguments["topic"])
        return method(question.arguments["about"])

    def battery(self, _: str) -> str:
        return f"My battery is at {self.rehearsal.today.battery:.0f}%." if self.live else NOT_RUNNING

    def doing(self, _: str) -> str:
        if not (status := self._status):
            return f"No job is running. {self.last_run('')}"
        fault = f" But {status['fault']}." if status["fault"] else ""
        if status["state"] == "stopped":
            return "The emergency stop is on."
        if (job := status["job"]) and not job["report"]:
            how = "paused in" if status["state"] == "paused" else "working on"
            return f'I\'m {how} "{job["goal"]}": {job["progress"]}.{fault}'
        return f"I'm resting {'on' if status['docked'] else 'off'} my dock.{fault}"

    def here(self, _: str) -> str:
        room, docked = self.rehearsal.today.here, self._status and self._status["docked"]
        if not (self.live and room):
            return "I'm on my dock." if docked else "I don't know which room I'm in." if self.live else NOT_RUNNING
        return f"I'm {'on my dock, ' if docked else ''}in the {room}."

    def where(self, thing: str) -> str:
        today = self.rehearsal.today
        if not thing or resolve(thing, today.rooms):
            return self.here("")
        if known := resolve(thing, today.objects):
            return f"I last saw the {known} in the {today.objects[known]}."
        if thing not in MOVING and maps.used_last(self.context.database) is not None:
            from robot_agent.operations.things import where_seen  # loads the vision models

            with suppress(InputError):
                if (seen := where_seen(self.context, thing)["things"]) and seen[0]["chance"] >= 0.5:
                    return f"I saw the {thing} in the {seen[0]['room']}."
        return f'I haven\'t seen the {thing}. Say "find the {thing}" to have me look.'

    def dirt(self, room: str) -> str:
        ranked = sorted(self._rooms(room).items(), key=lambda each: -each[1].dirt)
        levels = _listed([f"{name} {each.dirt:.0%}" for name, each in ranked])
        return f"By my estimate, the dirt is: {levels}." if ranked else NO_MAP

    def last_clean(self, room: str) -> str:
        def age(each: RoomState) -> str:
            days = int(each.days_since_clean)
            return (
                "never"
                if each.never_cleaned
                else f"{days} days ago"
                if days > 1
                else ("in the last day", "a day ago")[days]
            )

        ranked = sorted(self._rooms(room).items(), key=lambda each: each[1].days_since_clean)
        return f"Last cleaned: {_listed([f'{name} {age(each)}' for name, each in ranked])}." if ranked else NO_MAP

    def last_run(self, _: str) -> str:
        if not (runs := episodes.recent(self.context.database, None, 1)):
            return "I have done no job yet."
        began, minutes = datetime.fromtimestamp(runs[0].started_s), (runs[0].ended_s - runs[0].started_s) / 60
        return f"My last job began on {began:%A %d %B at %H:%M} and took {max(minutes, 1):.0f} min: {runs[0].summary}"

    def rooms(self, room: str) -> str:
        rooms = [f"{name} ({each.area:.0f} m², {each.floor} floor)" for name, each in self._rooms(room).items()]
        count = f"I know {len(rooms)} rooms: " if len(rooms) > 1 else "The "
        return f"{count}{_listed(rooms)}." if rooms else NO_MAP

    def schedules(self, _: str) -> str:
        library = self.context.library
        lines = [
            f'"{skill.description if (skill := library.get(each.goal)) else each.goal}" {schedule_words(each)}'
            for each in stored.in_force(self.context.database)
        ]
        return f"I start {_listed(lines)}." if lines else "Nothing is scheduled."

    def rules(self, _: str) -> str:
        lines = [f"{rule}." for rule in load_ontology(self.context.database).rules]
        with suppress(InputError):
            avoided = self.context.stored_map().avoided_by_name()
            lines += [f"I keep away from: {_listed(list(avoided))}."] * bool(avoided)
        return " ".join(lines) or "There are no house rules or keep-outs."

    def limits(self, _: str) -> str:
        limits = load_limits(self.context.database)
        speed_m_s = min(limits.speed_m_s, self.rehearsal.experience.profile.max_speed_m_s)
        quiet = (
            f"Quiet hours are {span_words(limits.quiet_hours)}" if limits.quiet_hours else "There are no quiet hours"
        )
        return f"I drive at up to {speed_m_s:g} m/s. {quiet}."

    def abilities(self, _: str) -> str:
        able = available(self.rehearsal.experience.profile)
        doing = ", ".join(words for name, words in _ABILITIES.items() if name in able)
        return f"I can {doing}, and keep schedules and house rules. Tell me in plain words."

    def other(self, _: str) -> str:
        return (
            "I don't know that. I can tell you about my battery, my jobs, the rooms, where things are, and your rules."
        )

    @property
    def _status(self) -> RobotStatus | None:
        return self.context.served.status() if self.context.served else None

    def _rooms(self, name: str) -> dict[str, RoomState]:
        """That one, or else all."""
        rooms = {} if self.rehearsal.stand_in else self.rehearsal.today.rooms
        return {found: rooms[found]} if name and (found := resolve(name, rooms)) else rooms


def _listed(parts: list[str]) -> str:
    more = len(parts) - MAX_LISTED
    return ", ".join(parts[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")
