"""`tell`, for the ways in that get messages on one thread, which must stay free for the next stop."""

from collections.abc import Callable
from pathlib import Path

from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.dialogue import Dialogue
from robot_agent.operations.telling import exact_kind, tell
from robot_agent.owner import Owner, check_goal
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.reports import Told
from robot_agent.runtime.goal import Order


def hear(context: Context, text: str, reply: Callable[[Told], object], out: Path | None = None) -> int | None:
    """An idle robot reads the words as the start of a job, so that they end in a report whatever they mean.

    Returns that job's number.
    """
    service, text = context.service, check_goal(text)

    def tell_and_reply() -> None:
        try:
            reply(tell(context, text))
        except InputError as error:
            reply({"status": "error", "kind": "refused", "reading": str(error), "message": str(error)})

    def read(rehearsal: Rehearsal, owner: Owner) -> Told:
        reply(told := Dialogue(context.with_owner(owner), rehearsal, in_a_job=True).reply_to(text))
        return told

    if exact_kind(text):
        tell_and_reply()
    elif service.status()["state"] == "idle":
        return service.submit(Order(text, out=out, reader=read))
    else:
        service.threads.start("sentence", tell_and_reply)
    return None
