"""The owner's limits. Only this operation can loosen one."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from robot_agent.clock import parse_span, span_words
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.reports import Answer, done
from robot_agent.rules.limits import change_limits, load_limits, new_skills_wait
from robot_agent.runtime.stop import STOPPED


class OwnersLimits(Answer):
    """As they now stand."""

    speed_m_s: float
    quiet_hours: list[str] | None
    weights: dict[str, float]
    emergency_stop: bool
    new_skills: Literal["ask", "run"]


@operation(route="GET /limits")
def show_limits(context: Context) -> OwnersLimits:
    """The owner's limits."""
    return limits(context)


@operation("limits", route="POST /limits")
def limits(
    context: Context,
    *,
    speed: Annotated[float | None, Field(ge=0.05, le=1), Shown("M_S")] = None,
    quiet_hours: Annotated[str | None, about("only quiet suction then; or none"), Shown("22-7")] = None,
    weight: Annotated[Sequence[str], about("progress, time, energy, noise or risk"), Shown("NAME=VALUE")] = (),
    new_skills: Annotated[
        Literal["ask", "run"] | None, about("whether new code waits for your yes"), Shown("ask|run")
    ] = None,
) -> OwnersLimits:
    """Show or set speed, quiet hours, the utility's weights, and whether new skills wait."""
    database, changes = context.database, dict[str, object]({} if speed is None else {"speed_m_s": speed})
    if quiet_hours is not None:
        changes["quiet_hours"] = None if quiet_hours == "none" else parse_span(quiet_hours)
    if weight:
        changes["weights"] = load_limits(database).weights.model_dump() | dict(w.partition("=")[::2] for w in weight)
    now = change_limits(database, **changes) if changes else load_limits(database)
    if new_skills:
        database.set_setting("new_skills", new_skills)
    waits = new_skills_wait(database)
    lines = [
        f"Top speed: {now.speed_m_s:g} m/s, or the robot's own if lower.",
        f"Quiet hours: {span_words(now.quiet_hours) if now.quiet_hours else 'none'}.",
        f"Weights: {', '.join(f'{name} {value:g}' for name, value in now.weights)}.",
        f"A newly written skill {'waits for your yes' if waits else 'runs at once'}.",
        *[STOPPED] * now.emergency_stop,
    ]
    facts: Any = now.model_dump(mode="json") | {"new_skills": "ask" if waits else "run"}
    return facts | done("\n".join(lines))
