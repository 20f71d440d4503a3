"""Jobs as ROS actions, with feedback, a result and cancel."""

import json
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from robot_agent.errors import InputError
from robot_agent.messages import Fields
from robot_agent.reports import RobotStatus
from robot_agent.ros.node import Node, fill
from robot_agent.runtime.service import Service

FEEDBACK_EVERY_S = 0.25
SUCCESSES = ("done", "answered", "learned")
Start = Callable[[Any, Callable[[Any], None]], int | None]


class JobAction:
    """`start` takes the request and a function for a reply. It returns a job's number, or replies later."""

    def __init__(
        self,
        node: Node,
        service: Service,
        kind: Any,
        name: str,
        start: Start,
        feedback: Callable[[RobotStatus], Fields],
    ) -> None:
        self._service, self._kind, self._start, self._feedback = service, kind, start, feedback
        self._waiting: list[Any] = []
        node.create_timer(FEEDBACK_EVERY_S, self._wake)
        ActionServer(
            node, kind, name, self._execute,
            callback_group=ReentrantCallbackGroup(), cancel_callback=lambda _: CancelResponse.ACCEPT,
        )  # fmt: skip

    async def _execute(self, goal: Any) -> Any:
        try:
            report = await self._follow(goal)
        except InputError as error:
            report = {"status": "error", "message": str(error)}
        done = report["status"] in SUCCESSES
        (goal.succeed if done else goal.canceled if goal.is_cancel_requested else goal.abort)()
        message = report.get("message", "")
        known = {"status": report["status"], "message": message, "error_msg": message, "report": json.dumps(report)}
        return _filled(self._kind.Result(), known)

    async def _follow(self, goal: Any) -> Any:
        replies: list[Any] = []
        number = self._start(goal.request, replies.append)
        while True:
            if replies and not (number := number or replies[0].get("job")):
                return replies[0]
            status = self._service.status(number)
            job = status["job"] if number else None
            if job and job["report"]:
                return job["report"]
            if goal.is_cancel_requested:
                self._service.cancel(number)
            goal.publish_feedback(_filled(self._kind.Feedback(), self._feedback(status)))
            self._waiting.append(next_time := Future())
            await next_time

    def _wake(self) -> None:
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            future.set_result(None)


def _filled(message: Any, fields: Fields) -> Any:
    """With those that it has, which differ between releases of Nav2."""
    return fill(message, {name: value for name, value in fields.items() if hasattr(message, name)})
