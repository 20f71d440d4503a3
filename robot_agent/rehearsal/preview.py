"""Traces as plain sentences, for the owner and for the critic."""

from dataclasses import replace
from itertools import groupby

from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal.trace import Trace
from robot_agent.rehearsal.trial import Trial
from robot_agent.rehearsal.whatifs import TODAY
from robot_agent.steps import Event

MAX_STEPS_TOLD = 20
UNCHANGING = "The same whatever the battery, the dirt, the time, or who is where."


def step_words(event: Event) -> str:
    words = primitives()[event["do"]].describe(event)
    return words if event.get("ok", True) else f"fail to {words}"


def trace_words(trace: Trace) -> str:
    steps = []
    for do, run in groupby(trace.events, lambda event: event["do"]):
        events = list(run)
        if do == "steer" and len(events) > 1:
            steps.append(f"steer {len(events)} arcs in {sum(event['seconds'] for event in events):.0f} s")
        elif do == "wait":
            steps.append(step_words({"do": do, "minutes": sum(event["minutes"] for event in events)}))
        else:
            steps += map(step_words, events)
    if len(steps) > MAX_STEPS_TOLD:
        steps[MAX_STEPS_TOLD:] = [f"{len(steps) - MAX_STEPS_TOLD} more steps"]
    steps += [
        f"{'forget' if value is None else 'remember'} {key!r}" for key, value in list(trace.remembered.items())[:5]
    ]
    if trace.status != "done":
        steps.append(f'stop: "{trace.message}"')
    return ", then ".join(steps) or "nothing"


def plan_words(trial: Trial) -> str:
    """Such as "clean den and hall, then dock", for a sentence that says back what was asked."""
    joined = list[Event]()
    for _, run in groupby(trial.today.events, lambda event: event | {"target": "target" in event, "ok": True}):
        events: list[Event] = [event | {"ok": True} for event in run]
        if len(events) > 1 and "target" in events[0]:
            *others, last = (event["target"] for event in events)
            events = [events[0] | {"target": f"{', '.join(others)} and {last}"}]
        joined += events
    plans = {_asked_for(trace) for trace in trial.traces.values()}
    plan = trace_words(replace(trial.today, events=joined)) if joined or trial.today.remembered else "do nothing"
    return plan if len(plans) == 1 else f"{plan} (as things stand now)"


def _asked_for(trace: Trace) -> str:
    """Its steps, whether or not they worked."""
    return trace_words(trace).replace("fail to ", "")


def sentences(trial: Trial) -> list[str]:
    """Today, and each situation in which the skill would ask for something else."""
    lines, seen = [f"{TODAY}: {trace_words(trial.today)}."], {_asked_for(trial.today)}
    for words, trace in trial.traces.items():
        if _asked_for(trace) not in seen:
            seen.add(_asked_for(trace))
            lines.append(f"{words}: {trace_words(trace)}.")
    if len(lines) == 1:
        lines.append(UNCHANGING)
    objections = dict.fromkeys(objection for trace in trial.traces.values() for objection in trace.objections)
    return lines + [f"A house rule will hold it back: {objection}." for objection in objections]
