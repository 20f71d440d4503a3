"""Chooses among a small model's samples, and tells when it doesn't know.

Samples that do the same in every rehearsal pool their chances, and the best must hold most of the whole.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from robot_agent.errors import SkillError
from robot_agent.names import key, says
from robot_agent.planner.client import Sample
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.planner.mismatches import ignored
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.preview import UNCHANGING, sentences
from robot_agent.rehearsal.trace import Trace
from robot_agent.rehearsal.trial import Rehearsal

SURE_CHANCE, HARMLESS_CHANCE = 0.7, 0.4
MIN_VALID_CHANCE = 0.5
HARMLESS = ("stop", "pause", "question", "correction", "refused")  # readings that set nothing going
UNSURE = "I'm not sure that I understood."
ASK_AGAIN = "Can you put it another way?"


def agreed(
    lesson: Lesson, samples: Sequence[Sample], examine: Callable[[Lesson, str], Proposal], rehearsal: Rehearsal
) -> Proposal:
    examined = [(_examined(lesson, code, examine), chance) for code, chance in samples]
    # A program that can't run is no rival reading.
    whole = max(1 - sum(chance for proposal, chance in examined if proposal is None), MIN_VALID_CHANCE)
    tried = [(proposal, chance / whole) for proposal, chance in examined if proposal]
    if not tried:
        return Proposal("unclear", f"{UNSURE} {ASK_AGAIN}")
    backing = [sum(chance for other, chance in tried if _agree(proposal, other)) for proposal, _ in tried]
    best = tried[backing.index(max(backing))][0]
    if best.trial is None:
        return (
            best
            if max(backing) >= (HARMLESS_CHANCE if best.kind in HARMLESS else SURE_CHANCE)
            else Proposal("unclear", f"{UNSURE} {ASK_AGAIN}")
        )
    faults = list(ignored(lesson.text, best, rehearsal.today))
    if max(backing) < SURE_CHANCE:
        rivals = [other.trial for other, _ in tried if other.trial and not _agree(best, other)]
        faults += [
            f"It might also mean this. {' '.join([s for s in sentences(rivals[0]) if s != UNCHANGING][:2])}"
            if rivals
            else ""
        ]
    message = " ".join(filter(None, [UNSURE, *faults, ASK_AGAIN]))
    return replace(best, status="unclear", message=message) if faults else best


def which_room(lesson: Lesson, error: SkillError) -> Proposal | None:
    """A question, if the unknown room is the owner's own word."""
    theirs = isinstance(error, UnknownRoomError) and says(lesson.text, key(error.name))
    return Proposal("unclear", f"{error} Which do you mean?") if theirs else None


def outcome_of(trace: Trace) -> list[object]:
    """What a rehearsal came to, less the wording of what was said."""
    steps = [
        re.sub(r"\W", "", event["text"].casefold()) if event["do"] == "say" else sorted(event.items())
        for event in trace.events
    ]
    return [trace.status, *steps]


def _examined(lesson: Lesson, code: str, examine: Callable[[Lesson, str], Proposal]) -> Proposal | None:
    try:
        return examine(lesson, code)
    except SkillError as error:
        return which_room(lesson, error)


def _agree(one: Proposal, other: Proposal) -> bool:
    if one.kind == other.kind == "question" and not (one.trial and other.trial):
        return True
    if one.intents != other.intents:
        return False
    if one.trial is None or other.trial is None:
        return one.trial is other.trial and one.status == other.status
    ours, theirs = one.trial.traces, other.trial.traces
    return all(outcome_of(ours[words]) == outcome_of(theirs[words]) for words in ours.keys() & theirs.keys())
