"""Says what is at fault for a failed episode, by fixed rules. With the cause outside or unclear, nothing changes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from robot_agent.belief.experience import Experience
from robot_agent.learning.episodes import Episode
from robot_agent.learning.quirks import find_quirks
from robot_agent.learning.replay import rerun
from robot_agent.learning.rules import Rule
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program, Sandbox


class Blame(NamedTuple):
    """What is at fault for an episode."""

    on: Literal["nothing", "outside", "skill", "routine", "rule", "missing rule", "unclear"]
    name: str = ""  # of the skill or routine, or the rule's key
    why: str = ""


def attribute(
    past: Sequence[Episode], rules: Sequence[Rule], library: Library, experience: Experience, sandbox: Sandbox
) -> Blame:
    """For the last of the episodes."""
    episode = past[-1]
    if episode.outside:
        return Blame("outside", why=episode.outside)
    if episode.outcome == "success":
        return Blame("nothing")
    skill = library.get(episode.skill)
    program = library.link(skill, episode.arguments) if skill else None
    if program and (episode.crashed or _started_with_an_edit(past)):
        return _within(program, episode, library, experience, sandbox)
    for rule in rules:
        if (rule.power or rule.guard) and _started_with(rule, past):
            return Blame("rule", rule.key, "the step worked before this rule, and has kept failing since")
    for quirk in find_quirks(past):
        if any(seen is episode for seen, _ in quirk.seen):
            return Blame("missing rule", quirk.room, f"the same {quirk.kind} has done it before")
    return Blame("unclear", why="it has not happened often enough to tell")


def _within(program: Program, episode: Episode, library: Library, experience: Experience, sandbox: Sandbox) -> Blame:
    """A routine is at fault only if each of its skills does well alone."""
    parts = [skill for skill in program.skills[1:] if library.history(skill.name) and not skill.required]
    for part in reversed(parts):
        alone = rerun(episode, library.link(part, {}), experience, sandbox)
        if alone.error or (not episode.crashed and not all(event.get("ok", True) for event in alone.events)):
            return Blame("skill", part.name, alone.message or "it fails alone too")
    why = episode.message if episode.crashed else "it worked until it was changed"
    return Blame("routine" if parts else "skill", program.name, why)


def _started_with_an_edit(past: Sequence[Episode]) -> bool:
    """The last two runs asked for something impossible or forbidden, which an earlier version never did."""
    same = [episode for episode in past if episode.skill == past[-1].skill and not episode.outside]
    new, old = ([e for e in same if (e.hash == past[-1].hash) == wanted] for wanted in (True, False))
    astray = [any(step.cause in ("absent", "barred") for step in episode.steps) for episode in new[-2:]]
    return astray == [True, True] and bool(old) and old[-1].outcome == "success"


def _started_with(rule: Rule, past: Sequence[Episode]) -> bool:
    causes = ("dirty",) if rule.power else ("shut", "incomplete")
    steps = [s for e in past if not e.outside for s in e.steps if s.target == rule.room and (s.failed or not s.cause)]
    before, since = ([s.cause for s in steps if (s.at_s > rule.since_s) == wanted] for wanted in (False, True))
    here = any(step.target == rule.room and step.cause in causes for step in past[-1].steps)
    was_fine = bool(before) and not any(cause in causes for cause in before[-3:])
    return here and was_fine and len(since) >= 2 and all(cause in causes for cause in since)
