"""What the routes and MQTT share: the service, a desk, the live view and the lesson under way."""

from collections.abc import Sequence
from typing import Literal

from robot_agent.belief.situation import Situation
from robot_agent.commands.desk import Desk, Report, check_goal
from robot_agent.commands.lessons import Lesson
from robot_agent.commands.service import Service
from robot_agent.commands.view import LiveView
from robot_agent.errors import InputError
from robot_agent.library.library import built_in
from robot_agent.library.sandbox import Program
from robot_agent.names import resolve
from robot_agent.planner.trial import Stage

IfNew = Literal["learn", "preview", "refuse"]


class Hub:
    def __init__(self, service: Service, desk: Desk) -> None:
        self.service, self.desk, self.view = service, desk, LiveView(service)
        self.lesson: Lesson | None = None

    def status(self, job: int | None = None) -> Report:
        return self.service.status(job) | {"lesson": self.lesson and self.lesson.shown, "frames": self.view.frames}

    def situation(self) -> Situation:
        return self.service.between_ticks(lambda: self.service.robot.agent.belief.situation())

    def stage(self) -> Stage:
        return self.desk.stage_in(self.service.robot.agent.belief.known, self.situation())

    def give_goal(self, goal: str, if_new: IfNew | None) -> Report:
        goal = check_goal(goal)
        if if_new is None or if_new == "learn":
            return {"job": self.service.submit(goal, if_new=if_new)}
        if self.desk.known_goal(goal, self.situation()):
            return {"job": self.service.submit(goal, if_new="refuse")}
        if if_new == "refuse":
            raise InputError(
                "No skill is known by that goal. Use a skill's name or one of its phrases, or propose one."
            )
        return self.teach(goal, None, then_run=True)

    def teach(self, goal: str, name: str | None, then_run: bool = False) -> Report:
        """A new lesson ends the one before."""
        old = self.lesson
        number = old.shown["number"] + 1 if old else 1
        self.lesson = Lesson(
            number,
            goal,
            name,
            self.desk,
            self.stage(),
            lambda _: then_run and self.service.submit(goal, if_new="refuse"),
        )
        if old:
            old.cancelled.set()
        return {"lesson": number}

    def clean_rooms(self, names: Sequence[str], passes: int = 1, power: str = "normal") -> Report:
        rooms = self.situation().rooms
        if unknown := [name for name in names if not resolve(name, rooms)]:
            raise InputError(f"There is no room called {unknown[0]!r}. The rooms are: {', '.join(rooms)}.")
        program = Program((built_in()["clean_rooms"],), {"names": list(names), "passes": passes, "power": power})
        return {"job": self.service.submit(f"clean {', '.join(names)}"[:1000], program=program)}

    def dock(self) -> Report:
        return {"job": self.service.submit("go home", program=Program((built_in()["go_home"],), {}), instead=True)}

    def close(self) -> None:
        if self.lesson:
            self.lesson.close()
