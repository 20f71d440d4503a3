"""Picks the past episodes that a change bears on, and replays them with it and without."""

from collections.abc import Sequence
from dataclasses import replace

from robot_agent.errors import SkillError
from robot_agent.learning.change import Change
from robot_agent.learning.episodes import Episode, numbered, recent
from robot_agent.learning.models import recall, with_rules
from robot_agent.learning.replay import Side, Verdict, as_one, compare
from robot_agent.learning.rules import load_rules
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, parse_skill
from robot_agent.rehearsal.trial import Rehearsal, try_out


def vet(change: Change, library: Library, rehearsal: Rehearsal) -> Verdict:
    database, sandbox = library.database, rehearsal.sandbox
    past, experience = recent(database, change.map_id), recall(library, change.map_id)
    before = Side(experience, lambda episode: _program_of(episode, library))
    if change.author == "attribution" and change.rule_before and change.rule_before.guard:
        return Verdict()  # rehearsal has no doorways, so it can't show what a guard shuts off
    if change.kind == "rule":
        rules = [rule for rule in (change.rule_before, change.rule_after) if rule and (rule.power or rule.guard)]
        others = [rule for rule in load_rules(database, change.map_id) if rule.key != change.key]
        after = replace(before, experience=with_rules(experience, [*others, *filter(None, [change.rule_after])]))
        touched = [e for e in past if any(step.target == rule.room for step in e.steps for rule in rules)]
        verdict = compare(touched, before, after, sandbox)
        if change.rule_after in rules and verdict.failed_after >= verdict.failed_before:
            verdict.regressions.append("It would change what the robot does, and mend nothing.")
        return verdict
    drafts = [parse_skill(change.source_after)] if change.source_after else []
    if change.source_before is None:
        behind = numbered(database, change.evidence)
        if change.kind == "routine":
            behind, before = as_one(behind, before)
        return _vet_new(library.link(drafts[0], {}, drafts), behind, before, rehearsal)
    touched = [e for e in past if (p := before.program_for(e)) and change.key in (skill.name for skill in p.skills)]
    after = replace(before, program_for=lambda episode: _program_of(episode, library, drafts) if drafts else None)
    return compare(touched, before, after, sandbox)


def _vet_new(program: Program, behind: Sequence[Episode], before: Side, rehearsal: Rehearsal) -> Verdict:
    """A new skill must do all that was done in the episodes behind it, and keep to the house rules today."""
    verdict = compare(behind, before, replace(before, program_for=lambda _: program), rehearsal.sandbox)
    try:
        objections = try_out(program, rehearsal).today.objections
        verdict.regressions += [f"It would break a house rule. {objection}." for objection in objections]
    except SkillError as error:
        verdict.regressions.append(f"It fails in rehearsal: {error}")
    return verdict


def _program_of(episode: Episode, library: Library, drafts: Sequence[Skill] = ()) -> Program | None:
    skill = next((draft for draft in drafts if draft.name == episode.skill), library.get(episode.skill))
    return library.link(skill, episode.arguments, drafts) if skill else None
