"""The one way in for any sentence: a job, a stop, a question, a schedule, a rule, a correction and so on."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated

from robot_agent.library.phrases import plain
from robot_agent.operations import control
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Goal, SituationFile, about, operation
from robot_agent.owner import check_goal
from robot_agent.reports import Kind, Told

# These act at once, ahead of any model.
EXACT_WORDS: dict[str, Kind] = {
    "stop": "stop", "halt": "stop", "cancel": "stop", "pause": "pause", "resume": "resume", "continue": "resume",
    "dock": "job",
}  # fmt: skip


@operation("tell", route="POST /tell", on_robot=True, plans=True, cancellable=True)
def tell(
    context: Context,
    text: Annotated[Goal, about("any sentence: a job, a question, a schedule, a rule, a correction")],
    *,
    dry_run: Annotated[bool, about("only say how it is read; nothing changes or moves")] = False,
    yes: Annotated[bool, about("agree ahead to a new skill, or to loosening a rule")] = False,
    preview: Annotated[bool, about("show a new job in the console before it runs")] = False,
    situation: SituationFile = None,
) -> Told:
    """Say anything to the robot. It says back how it read that."""
    text = check_goal(text)
    if kind := exact_kind(text):
        return _dock(context, dry_run) if kind == "job" else control.obey(context, kind, dry_run)
    from robot_agent.operations.dialogue import Dialogue  # the words above mustn't wait for all that this imports

    with ExitStack() as stack:
        if context.served:  # a stop that comes while this is being read must also stop what it would start
            context = context.with_owner(
                replace(context.owner, cancelled=stack.enter_context(context.served.reading()))
            )
        return Dialogue.open(context, situation, dry_run, yes, preview).reply_to(text)


@operation(route="POST /assistant/tell")
def tell_for_assistant(context: Context, text: Goal) -> Told:
    """As `tell`, for someone who is not the owner: new code is only proposed, and nothing can be loosened."""
    if exact_kind(check_goal(text)):
        return tell(context, text)
    from robot_agent.operations.dialogue import Dialogue

    with context.service.reading() as cancelled:
        context = context.with_owner(replace(context.owner, cancelled=cancelled))
        return replace(Dialogue.open(context), by_owner=False).reply_to(text)


def exact_kind(text: str) -> Kind | None:
    return EXACT_WORDS.get(" ".join(plain(text)))


def _dock(context: Context, dry_run: bool) -> Told:
    told: Told = {
        "status": "done",
        "kind": "job",
        "reading": (reading := "I will go back to my dock."),
        "message": reading,
    }
    if dry_run:
        return told
    from robot_agent.operations.goals import dock

    return told | {"job": dock(context)["job"]}
