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
from robot_agent.planner.mentions import tokens
from robot_agent.planner.mismatches import ignored
from robot_agent.primitives.targets import UnknownRoomError
from robot_agent.rehearsal.preview import UNCHANGING, sentences
from robot_agent.rehearsal.trace import Trace
from robot_agent.rehearsal.trial import Rehearsal

SURE_CHANCE, HARMLESS_CHANCE = 0.7, 0.4
LIKELY_CHANCE, LEAD = 0.5, 0.4  # less than sure will do, with that lead over the next reading
MIN_VALID_CHANCE = 0.5
HARMLESS = ("stop", "pause", "question", "correction", "refused")  # readings that set nothing going
UNSURE = "I'm not sure that I understood."
ASK_AGAIN = "Can you put it another way?"


def agreed(
    lesson: Lesson, samples: Sequence[Sample], examine: Callable[[Lesson, str], Proposal], rehearsal: Rehearsal
) -> Proposal:
    tried = _candidates(lesson, samples, examine)
    if not tried:
        return Proposal("unclear", f"{UNSURE} {ASK_AGAIN}")
    backing = [sum(chance for other, chance in tried if _agree(proposal, other)) for proposal, _ in tried]
    best = tried[backing.index(max(backing))][0]
    chance = max(backing)
    rival = max((share for (other, _), share in zip(tried, backing, strict=True) if not _agree(best, other)), default=0)
    sure = chance >= SURE_CHANCE or (chance >= LIKELY_CHANCE and chance - rival >= LEAD)
    if best.trial is None:
        harmless = best.kind in HARMLESS and chance >= HARMLESS_CHANCE
        return best if sure or harmless else Proposal("unclear", f"{UNSURE} {ASK_AGAIN}")
    faults = list(ignored(lesson.text, best, rehearsal.today))
    if not sure:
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


def _candidates(
    lesson: Lesson, samples: Sequence[Sample], examine: Callable[[Lesson, str], Proposal]
) -> list[tuple[Proposal, float]]:
    """A program that can't run is no rival reading, and nor is one that makes up more hours than the first."""
    valid = [(proposal, chance) for code, chance in samples if (proposal := _examined(lesson, code, examine))]
    unsaid = [_unsaid_hours(lesson.text, proposal) for proposal, _ in valid]
    kept = [
        (proposal, chance)
        for (proposal, chance), count in zip(valid, unsaid, strict=True)
        if count <= unsaid[0] or proposal.kind != valid[0][0].kind
    ]
    dropped = sum(sample.chance for sample in samples) - sum(chance for _, chance in kept)
    return [(proposal, chance / max(1 - dropped, MIN_VALID_CHANCE)) for proposal, chance in kept]


def _unsaid_hours(goal: str, proposal: Proposal) -> int:
    said = {int(word) % 12 for word in tokens(goal) if word.isdecimal()}
    times = (intent.arguments.get(name, "") for intent in proposal.intents for name in ("at", "during", "quiet"))
    return sum(int(hour) % 12 not in said for hour in re.findall(r"(?<![:\d])\d+", " ".join(times)))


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
