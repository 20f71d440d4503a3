"""Traces as plain sentences, for the owner and for the critic."""

from typing import Any

from robot_agent.planner.rehearsal import Trace
from robot_agent.planner.trial import Trial
from robot_agent.planner.whatifs import TODAY

MAX_STEPS_TOLD = 20
UNCHANGING = "The same whatever the battery, the dirt, the time, or who is where."
_VERBS = {
    "clean": "clean",
    "edges": "do the edges of",
    "spot": "spot-clean at",
    "go": "go to",
    "find": "find",
    "keep_away": "keep away from",
}
_MANNERS = {"quiet": " quietly", "max": " on full power"}


def step_words(event: dict[str, Any]) -> str:
    if event["do"] == "wait":
        return f"wait {event['minutes']:g} min"
    if event["do"] == "say":
        return f'say "{event["text"][:200]}"'
    if event["do"] == "slow":
        return f"slow to {event['speed_m_s']:g} m/s"
    if event["do"] not in _VERBS:
        return event["do"]
    passes = event.get("passes", 1)
    repeats = "" if passes == 1 else " twice" if passes == 2 else f" {passes} times"
    words = f"{_VERBS[event['do']]} {event['target']}{repeats}{_MANNERS.get(event.get('power', ''), '')}"
    return words if event["ok"] else f"fail to {words}"


def trace_words(trace: Trace) -> str:
    steps = [step_words(event) for event in trace.events[:MAX_STEPS_TOLD]]
    if len(trace.events) > MAX_STEPS_TOLD:
        steps.append(f"{len(trace.events) - MAX_STEPS_TOLD} more steps")
    if trace.status != "done":
        steps.append(f'stop: "{trace.message}"')
    return ", then ".join(steps) or "nothing"


def sentences(trial: Trial) -> list[str]:
    """Today, and each situation in which the skill would ask for something else."""

    def asked_for(trace: Trace) -> str:
        return trace_words(trace).replace("fail to ", "")

    lines, seen = [f"{TODAY}: {trace_words(trial.today)}."], {asked_for(trial.today)}
    for words, trace in trial.traces.items():
        if asked_for(trace) not in seen:
            seen.add(asked_for(trace))
            lines.append(f"{words}: {trace_words(trace)}.")
    if len(lines) == 1:
        lines.append(UNCHANGING)
    objections = dict.fromkeys(objection for trace in trial.traces.values() for objection in trace.objections)
    return lines + [f"A house rule will hold it back: {objection}." for objection in objections]
