"""Paired replay: past episodes are rehearsed twice, the same but for one thing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from robot_agent.belief.experience import Experience
from robot_agent.learning.episodes import Episode
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import parse_skill
from robot_agent.rehearsal.trace import Trace, rehearse

MAX_REPLAYED = 30
SITTING_GAP_S = 45 * 60
LESS_DIRT = 0.95
MORE_MINUTES = 1.25


@dataclass(frozen=True)
class Side:
    """One of the two versions that are compared."""

    experience: Experience
    program_for: Callable[[Episode], Program | None]


class Verdict(BaseModel):
    """What a paired replay found."""

    episodes: int = 0
    failed_before: int = 0  # steps
    failed_after: int = 0
    regressions: list[str] = []

    def __str__(self) -> str:
        if self.regressions:
            return f"Replay stopped it. {self.regressions[0]}"
        steps = f"{self.failed_before} failed steps before, and {self.failed_after} after"
        return f"Replayed on {self.episodes} episodes: {steps}." if self.episodes else "It changes no past episode."


def rerun(episode: Episode, program: Program, experience: Experience, sandbox: Sandbox) -> Trace:
    """Each door that the episode tried is as it was found."""
    home = episode.situation.model_copy(deep=True)
    tried = {s.target: s.cause == "shut" for s in episode.steps if s.target in home.rooms and (s.failed or not s.cause)}
    for room, shut in tried.items():
        home.rooms[room].closed = shut
    hours = {room: hours for room, hours in experience.shut_hours.items() if room not in tried}
    return rehearse(program, home, sandbox, replace(experience, shut_hours=hours))


def compare(past: Sequence[Episode], before: Side, after: Side, sandbox: Sandbox) -> Verdict:
    verdict, traces = Verdict(), []
    for episode in [episode for episode in past if not episode.outside][-MAX_REPLAYED:]:
        if old_program := before.program_for(episode):
            new_program = after.program_for(episode)
            old = rerun(episode, old_program, before.experience, sandbox)
            new = (
                rerun(episode, new_program, after.experience, sandbox) if new_program else Trace("failed", "it is gone")
            )
            traces.append((old, new))
            verdict.regressions += [f"In episode {episode.number}, {fault}." for fault in _worse(old, new)]
    verdict.episodes = len(traces)
    verdict.failed_before, verdict.failed_after = (sum(failures(pair[side]) for pair in traces) for side in (0, 1))
    if sum(new.dirt_removed_m2 for _, new in traces) < LESS_DIRT * sum(old.dirt_removed_m2 for old, _ in traces):
        verdict.regressions.append("Over all the episodes, it would remove less dirt.")
    slower = sum(new.minutes for _, new in traces) > MORE_MINUTES * sum(old.minutes for old, _ in traces) + 1
    if slower and verdict.failed_after >= verdict.failed_before:
        verdict.regressions.append("It would take much longer, and mend nothing.")
    return verdict


def sittings(past: Sequence[Episode]) -> list[list[Episode]]:
    """Runs of goals that the owner gave one after another."""
    runs: list[list[Episode]] = []
    for episode in past:
        if not runs or episode.started_s - runs[-1][-1].ended_s > SITTING_GAP_S:
            runs.append([])
        runs[-1].append(episode)
    return runs


def as_one(past: Sequence[Episode], side: Side) -> tuple[list[Episode], Side]:
    """Each sitting as one episode, whose program makes its calls in turn. A routine is replayed against these."""
    joined, programs = [], {}
    for run in sittings(past):
        parts = [program for episode in run if (program := side.program_for(episode))]
        whole = parse_skill("def sitting():\n    pass\n" + "".join(f"    {part.call}\n" for part in parts))
        programs[run[0].number] = Program((whole, *{s.name: s for p in parts for s in p.skills}.values()), {})
        joined.append(run[0].model_copy(update={"steps": [step for episode in run for step in episode.steps]}))
    return joined, replace(side, program_for=lambda episode: programs[episode.number])


def failures(trace: Trace) -> int:
    return sum(not event.get("ok", True) for event in trace.events) + (trace.status != "done")


def _worse(old: Trace, new: Trace) -> list[str]:
    def done(trace: Trace) -> Counter[str]:
        return Counter(f"{e['do']} {e['target']}" for e in trace.events if e.get("ok"))

    faults = [f"the skill would fail: {new.message.rstrip('.')}"] * (old.status == "done" != new.status)
    faults += ["safety would have to stop the robot more often"] * (old.status == "done" and new.stuck > old.stuck)
    faults += [f"it would break a house rule. {rule}" for rule in new.objections if rule not in old.objections]
    # Given a time limit, a skill is free to choose other rooms.
    if "within" not in old.asked:
        faults += [f"it would no longer {step}" for step in done(old) - done(new)]
    faults += ["more steps would fail"] * (old.status == "done" and failures(new) > failures(old))
    return faults
