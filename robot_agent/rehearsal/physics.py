"""What a trial in physics means for a new skill. The runtime's `Twin` carries the trial out."""

from typing import Protocol

from robot_agent.library.crashes import Crash
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.reports import PhysicsTrial


class Physics(Protocol):
    """Runs a program in a simulation of the home."""

    def __call__(self, program: Program, crash: Crash | None = None) -> PhysicsTrial: ...


def passed(trial: PhysicsTrial) -> bool:
    """A trial that couldn't be had holds nothing back."""
    return trial["status"] in ("done", "partial", "unavailable")


def physics_words(trial: PhysicsTrial) -> str:
    if trial["status"] == "unavailable":
        return f"It is untried in physics, as {trial['message']}."
    return f"In PyBullet: {trial['status']} in {trial['minutes']:g} min. {trial['message']}".strip()


def add_evidence(library: Library, program: Program, trial: PhysicsTrial) -> None:
    tried = trial["status"] != "unavailable"
    library.add_evidence(program, "physics" if tried else "untried", int(tried))


def is_untried(library: Library, program: Program) -> bool:
    """Until it has passed a trial, or a real run."""
    passes = {row["kind"]: row["passes"] for row in library.evidence(program)}
    return "untried" in passes and not (passes.get("physics") or passes.get("run"))
