"""One goal being done: a skill in its sandbox, and the steps that it asks for."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from robot_agent.library.calls import NEED_ROOMS, QUESTIONS, Call, answer, event_of, target_of
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import SkillError
from robot_agent.motion.actions import Actions, Result
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError


class Job:
    def __init__(self, program: Program, sandbox: Sandbox, pilot: Pilot, tell: Callable[[str], None]) -> None:
        self.status = "running"
        self.message = ""
        self.events: list[dict[str, Any]] = []
        self.missed: list[str] = []
        self.actions = Actions(pilot)
        self._run = sandbox.run(program)
        self._pilot = pilot
        self._tell = tell

    def behaviour(self) -> Behaviour[None]:
        try:
            yield from self._perform()
        except (SkillError, StuckError) as error:
            self.end("failed", str(error))

    def end(self, status: str, message: str = "") -> None:
        self.status, self.message = status, message
        with suppress(ValueError):  # still running in a thread, where its time limit will end it
            self._run.close()

    def _perform(self) -> Behaviour[None]:
        result: object = None
        while call := (yield from self._pilot.wait_for(lambda: self._resume(result))):  # noqa: B023
            if call.name in ("decline", "ask"):
                self.end("refused" if call.name == "decline" else "unclear", *call.arguments.values())
                return
            if call.name in NEED_ROOMS:
                yield from self.actions.orient()
            if call.name in QUESTIONS:
                result = answer(call, self._pilot.belief.situation())
            else:
                result = yield from self._step(call)
        moves = [event for event in self.events if event["do"] != "say"]
        # The owner who calls the robot over wants it to stay.
        if not (moves and moves[-1]["do"] == "go" and moves[-1]["ok"]):
            yield from self.actions.dock()
        outcomes = [event["ok"] for event in self.events if "ok" in event]
        self.end("done" if all(outcomes) else "partial" if any(outcomes) else "failed", " ".join(self.missed))

    def _resume(self, result: object) -> Call | None:
        try:
            return self._run.send(result)
        except StopIteration:
            return None

    def _step(self, call: Call) -> Behaviour[bool | None]:
        has_target = call.name in NEED_ROOMS
        target = target_of(call, self._pilot.belief.situation()) if has_target else None
        event = event_of(call, target)
        self.events.append(event)
        if not has_target:
            if call.name == "say":
                self._tell(call.arguments["text"])
            else:
                yield from getattr(self.actions, call.name)(**call.arguments)
            return None
        options = {key: value for key, value in call.arguments.items() if key not in ("room", "target")}
        result = Result(False, "nowhere to be seen")
        if target:
            result = yield from getattr(self.actions, call.name)(target, **options)
        event["ok"] = result.ok
        if not result.ok:
            self.missed.append(f"{event['target']}: {result.why}.")
        return result.ok
