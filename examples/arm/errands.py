"""Errands for the arm. Import these with: robot-agent skills import examples/arm/errands.py"""

# ruff: noqa: F821  # pick and place are in the sandbox once the package is installed
from robot_agent_skills.api import Target, choose, go, say, where


def bring(thing: Target, to: Target) -> None:
    """Carry one thing to a room or another thing.

    Phrases:
        (bring|take|carry) {thing} to {to}
    """
    if not (pick(thing) and place(to)):
        say(f"I couldn't bring the {thing}.")


def take_orders() -> None:
    """Ask in each room what is wanted there, and bring it."""
    for room in ["living room", "kitchen"]:
        elsewhere = [thing for thing in ["cup", "block"] if where(thing) not in (room, None)]
        if elsewhere and go(room):
            answer = choose(f"What shall I bring to the {room}?", [*elsewhere, "nothing"], minutes=2)
            if answer is not None and answer != "nothing":
                bring(answer, room)
