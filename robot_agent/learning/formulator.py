"""Writes the manual as Markdown, by topic."""

import re
from collections.abc import Sequence

from robot_agent.belief.experience import Experience
from robot_agent.learning.change import Change
from robot_agent.learning.episodes import Episode
from robot_agent.learning.rules import Rule
from robot_agent.situation import Situation

HEADINGS = {
    "trouble": "Where I need your help",
    "doors": "Doors",
    "traps": "Places that trap me",
    "power": "Floors that need more",
    "dirt": "Where dirt gathers",
    "advice": "Other things that I have noticed",
}


def formulate(
    past: Sequence[Episode],
    home: Situation,
    experience: Experience,
    rules: Sequence[Rule],
    waiting: Sequence[Change],
    preferences: Sequence[str],
) -> str:
    worked = sum(episode.outcome != "failure" for episode in past)
    start = f"From my last {len(past)} runs, of which {worked} went well." if past else "I have made no runs here yet."
    sections = [("# What I have learned about your home", [start]), ("## Rooms", _rooms(home, experience))]
    proposed = {change.key: change for change in waiting if change.rule_after}
    for topic, heading in HEADINGS.items():
        lines = [_entry(rule) for rule in rules if rule.topic == topic and rule.key not in proposed]
        lines += [
            f"{_entry(change.rule_after)}\n  Waiting for your yes: `robot-agent changes approve {change.number}`"
            for change in proposed.values()
            if change.rule_after and change.rule_after.topic == topic
        ]
        sections.append((f"## {heading}", lines))
    others = [change for change in waiting if not change.rule_after]
    sections += [
        ("## Your house rules", [f"- {_text(str(rule))}." for rule in experience.ontology.rules]),
        ("## What you prefer", [f"- {_text(text)}" for text in preferences]),
        ("## Waiting for your yes", [f"- {_text(c.summary)} `robot-agent changes show {c.number}`" for c in others]),
    ]
    return "\n\n".join(f"{heading}\n\n" + "\n".join(lines) for heading, lines in sections if lines) + "\n"


def _rooms(home: Situation, experience: Experience) -> list[str]:
    rows = []
    for name, room in home.rooms.items():
        minutes, days = experience.minutes.get(("clean", name)), experience.gather_days.get(name)
        cost = (
            f"{minutes:.0f} min, {minutes * experience.drain_per_min(name, 'normal'):.0f}% battery" if minutes else ""
        )
        rows.append(f"| {_text(name)} | {room.area:.0f} m² | {cost or 'not known yet'} | {_days(days)} |")
    return ["| Room | Size | A clean takes | Mostly dirty after |", "|---|---|---|---|", *rows] if rows else []


def _days(days: float | None) -> str:
    return "not known yet" if days is None else "a day or less" if days < 1.5 else f"{days:.0f} days"


def _entry(rule: Rule) -> str:
    runs = ", ".join(map(str, rule.evidence[-6:]))
    return f"- {_text(rule.words)}\n  *{rule.kind.capitalize()}, from runs {runs}. {_text(rule.example)}".rstrip() + "*"


def _text(text: str) -> str:
    """Names, goals and a model's words must not become markup."""
    return re.sub(r"[\\`*_\[\]<>|#]", r"\\\g<0>", " ".join(text.split()))
