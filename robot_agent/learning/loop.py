"""What happens after every run: record, remember, attribute, and propose changes to the gate."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from robot_agent.belief.experience import Experience
from robot_agent.learning import episodes, memory
from robot_agent.learning.attribution import Blame, attribute
from robot_agent.learning.builder import outdated, statistical_rules
from robot_agent.learning.change import Change
from robot_agent.learning.distil import distil
from robot_agent.learning.episodes import Episode
from robot_agent.learning.gate import Gate
from robot_agent.learning.models import fit
from robot_agent.learning.rules import Rule, load_rules, put_rule
from robot_agent.library.library import Library
from robot_agent.library.sandbox import Sandbox
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.rules.ontology import load_ontology

STATISTICS = "statistics"


class Learned(NamedTuple):
    """What came of one episode."""

    episode: Episode
    experience: Experience
    blame: Blame
    proposed: list[Change]


def learn(episode: Episode, library: Library, sandbox: Sandbox) -> Learned:
    database = library.database
    episode = episodes.add(database, episode)
    past, rules = episodes.recent(database, episode.map_id), load_rules(database, episode.map_id)
    experience = fit(past, rules, load_ontology(database))
    blame = attribute(past, rules, library, experience, sandbox)
    if blame.on != "outside":
        memory.remember(database, episode.outcome, episode.summary, episode.ended_s, cue=episode.goal)
    if blame.on == "outside" or (blame.on == "unclear" and not _troubled(past, rules)):
        return Learned(episode, experience, blame, [])
    gate = Gate(library, Rehearsal(episode.situation, sandbox, experience))
    common = {"map_id": episode.map_id, "proposed_s": episode.ended_s}
    if blame.on in ("skill", "routine", "rule"):
        drafts = list(_remedies(blame, past, rules, library))
    else:
        drafts = list(_rule_edits(past, rules, gate, library))
    # A failure never yields a recipe for success.
    for kind, name, source, evidence in distil(past, library) if episode.outcome != "failure" else ():
        draft = {"kind": kind, "key": name, "source_after": source, "evidence": evidence, "author": "distillation"}
        drafts.append(draft | {"summary": f"Add the {kind} {name}, for what you keep asking for."})
    proposed = [change for draft in drafts if (change := gate.propose(Change(**common, **draft)))]
    return Learned(episode, experience, blame, [change for change in proposed if change.status == "waiting"])


def rule_edit(before: Rule | None, after: Rule | None, author: str, evidence: Sequence[int]) -> dict[str, Any]:
    """The one operation on the manual: write, update or retire."""
    rule = after or before
    assert rule
    verb = "Update a rule" if before and after else "Add a rule" if after else "Retire a rule"
    edit = {"kind": "rule", "key": rule.key, "rule_before": before, "rule_after": after, "author": author}
    return edit | {"summary": f"{verb}: {rule.words}", "evidence": list(evidence)}


def _troubled(past: Sequence[Episode], rules: Sequence[Rule]) -> bool:
    """A failure with no clear cause changes nothing. Once it is the rule, the manual says so and asks for help."""
    return any(r.topic == "trouble" and past[-1].number in r.evidence for r in statistical_rules(past, rules))


def _rule_edits(past: Sequence[Episode], rules: list[Rule], gate: Gate, library: Library) -> Iterator[dict[str, Any]]:
    map_id, current, active = past[-1].map_id, statistical_rules(past, rules), {rule.key: rule for rule in rules}
    for change in gate.all():
        ours = (change.author, change.map_id) == (STATISTICS, map_id)
        if ours and change.rule_after and change.key not in (rule.key for rule in current):
            gate.withdraw(change)
    for rule in current:
        old = active.get(rule.key)
        if old and old.text == rule.text:
            put_rule(library.database, map_id, old.key, rule.model_copy(update={"since_s": old.since_s}))
        else:
            yield rule_edit(old, rule, STATISTICS, rule.evidence)
    for rule in rules:
        if against := outdated(rule, past, current):
            yield rule_edit(rule, None, STATISTICS, against)


def _remedies(blame: Blame, past: Sequence[Episode], rules: list[Rule], library: Library) -> Iterator[dict[str, Any]]:
    """Undo what is at fault. The gate then tells whether that is any better."""
    if blame.on == "rule":
        yield rule_edit(next(rule for rule in rules if rule.key == blame.name), None, "attribution", [past[-1].number])
    elif len(versions := [row for row in library.history(blame.name) if row.source]) > 1:
        sources = {"source_before": versions[-1].source, "source_after": versions[-2].source}
        summary = f"Take {blame.name} back to version {versions[-2].version}, as {blame.why[:200].rstrip('.')}."
        edit = {"kind": blame.on, "key": blame.name, "summary": summary, "author": "attribution"}
        yield edit | sources | {"evidence": [past[-1].number]}
