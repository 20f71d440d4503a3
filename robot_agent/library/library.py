"""The skills that the robot has: the built-in ones, and every version of those that it was taught."""

import json
from collections.abc import Container, Sequence
from itertools import combinations, takewhile
from typing import Any, Literal

import numpy as np

from robot_agent.errors import InputError, SkillError
from robot_agent.geometry import Array
from robot_agent.library import phrases
from robot_agent.library.builtin import built_in, is_built_in
from robot_agent.library.retrieval import embedder
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import Skill, is_reserved, parse_skill, with_name_changed
from robot_agent.names import words
from robot_agent.rules.ontology import load_ontology
from robot_agent.situation import MOVING, Situation
from robot_agent.store import skills as stored
from robot_agent.store.database import Database

MAX_LINKED = 100
MAX_NAMING_WORDS = 8
Evidence = Literal["rehearsal", "physics", "run", "untried"]  # untried: it needs a physics trial, and none could be had


def _facts(skill: Skill) -> dict[str, Any]:
    return {
        "description": skill.description,
        "phrases": skill.phrases,
        "parameters": skill.parameters,
        "uses": sorted(skill.uses),
    }


class Library:
    """The skills in one state folder, and the sandbox that runs them."""

    def __init__(self, database: Database, sandbox: Sandbox | None = None) -> None:
        self.database, self.sandbox = database, sandbox or Sandbox()

    def get(self, name: str) -> Skill | None:
        """A taught skill comes first, so a built-in added later never hides it."""
        source = next((last.source for last in self.history(name)[-1:]), None)
        return parse_skill(source) if source else built_in().get(name)

    def index(self) -> dict[str, dict[str, Any]]:
        """Facts about every skill, newest first and built-in last."""
        taught = {name: json.loads(facts) for name, facts in stored.index(self.database).items()}
        return taught | {name: _facts(skill) for name, skill in built_in().items() if name not in taught}

    def known_goal(self, goal: str, home: phrases.Vocabulary) -> Program | None:
        said = phrases.plain(goal)
        matches = [
            (name, arguments)
            for name, facts in self.index().items()
            for phrase in facts["phrases"]
            if said and (arguments := phrases.match(phrase, facts["parameters"], said, home)) is not None
        ]
        if wording := stored.phrases(self.database).get(" ".join(said)):
            matches.append((wording[0], json.loads(wording[1])))
        if (named := self.get("_".join(words(goal)))) and not named.phrases:
            matches.append((named.name, {}))
        if self.get(goal):
            matches.insert(0, (goal, {}))
        # Words that the owner taught as they stand beat a phrase with slots.
        name, arguments = min(matches, key=lambda match: len(match[1]), default=("", {}))
        skill = self.get(name)
        return self.link(skill, arguments) if skill and set(skill.required) <= set(arguments) else None

    def program_for(self, goal: str, home: Situation) -> Program | None:
        """By the goal as it was said, or else with the owner's aliases and groups spelt out."""
        names = phrases.Vocabulary(list(home.rooms), [*home.objects, *home.shown, *MOVING])
        return self.known_goal(goal, names) or self.known_goal(load_ontology(self.database).spell_out(goal), names)

    def named_in(self, goal: str, home: phrases.Vocabulary, besides: str = "") -> dict[str, str]:
        """Calls of the taught skills that part of the goal names, by the words that name them.

        The goal that a skill was taught with is no name: "clean the den" is not to be found in "clean the den edges".
        """
        said, found = words(goal), {}
        for name, facts in reversed(self.index().items()):
            own_goal = phrases.plain(facts["description"])
            for phrase in takewhile(lambda text: phrases.plain(text) != own_goal, facts["phrases"]):  # noqa: B023
                if name == besides or name in built_in() or not set(phrases.plain(phrase)) & set(said):
                    continue
                for start, end in combinations(range(len(said) + 1), 2):
                    span = " ".join(said[start:end])
                    if end - start <= MAX_NAMING_WORDS and said[start] in (part := phrases.plain(span))[:1]:
                        arguments = phrases.match(phrase, facts["parameters"], part, home)
                        if arguments is not None and said[end - 1] == part[-1] and (skill := self.get(name)):
                            found[span] = Program((skill,), arguments).call
        return found

    def nearest(self, goal: str, count: int, min_cosine: float = -1.0, besides: Container[str] = ()) -> list[Skill]:
        texts = {name: facts["description"] for name, facts in self.index().items() if name not in besides}
        if not texts:
            return []
        cosines = dict(zip(texts, self.embed(list(texts.values())) @ embedder().embed(goal), strict=True))
        names = sorted(texts, key=lambda name: -cosines[name])[:count]
        return [skill for name in names if cosines[name] >= min_cosine and (skill := self.get(name))]

    def embed(self, texts: Sequence[str]) -> Array:
        model = embedder()
        vectors = stored.embeddings(self.database, model.name)
        if new := {text: model.embed(text).astype(np.float32).tobytes() for text in set(texts) - vectors.keys()}:
            stored.add_embeddings(self.database, model.name, new)
        vectors |= new
        return np.array([np.frombuffer(vectors[text], np.float32) for text in texts])

    def link(self, skill: Skill, arguments: dict[str, object], drafts: Sequence[Skill] = ()) -> Program:
        """`drafts` stand in for the stored skills of their names."""
        pending, linked = {draft.name: draft for draft in drafts}, {skill.name: skill}
        queue = [skill]
        for caller in queue:
            for name in sorted(caller.uses - linked.keys()):
                if not (is_reserved(name) and is_built_in(caller)) and (callee := pending.get(name) or self.get(name)):
                    linked[name] = callee
                    queue.append(callee)
            if len(linked) > MAX_LINKED:
                raise SkillError(f"{skill.name} calls more than {MAX_LINKED} other skills.")
        return Program(tuple(linked.values()), arguments)

    def callers(self, names: Sequence[str]) -> list[str]:
        """Skills that call any of these, directly or not."""
        index, found = self.index(), list(names)
        for callee in found:
            found += [name for name, facts in index.items() if callee in facts["uses"] and name not in found]
        return found[len(names) :]

    def put(self, name: str, skill: Skill | None, goal: str, author: str) -> None:
        """Add a version. No skill means a removal."""
        source, facts = (skill.source, json.dumps(_facts(skill))) if skill else (None, None)
        stored.add_version(self.database, name, source, facts, goal, author)

    def add_phrase(self, goal: str, program: Program) -> None:
        """Another wording for a call of a stored or built-in skill."""
        stored.add_phrase(self.database, " ".join(phrases.plain(goal)), program.name, json.dumps(program.arguments))

    def remove(self, name: str, author: str) -> None:
        if callers := self.callers([name]):
            raise InputError(f"{name} is called by {', '.join(callers)}. Edit or remove those first.")
        self.put(name, None, "", author)

    def rename_room(self, old: str, new: str) -> None:
        """Each taught skill that names the room gets a version with its new name."""
        stored.forget_phrases(self.database, json.dumps(old))  # their words say the old name
        for name in self.index():
            for last in self.history(name)[-1:]:
                if last.source and (source := with_name_changed(last.source, old, new)) != last.source:
                    self.put(name, parse_skill(source), last.goal, f"renaming {old}")

    def history(self, name: str) -> list[stored.Version]:
        """Oldest first."""
        return stored.history(self.database, name)

    def add_evidence(self, program: Program, kind: Evidence, passes: int, failures: int = 0) -> None:
        stored.add_evidence(self.database, program.hash, kind, passes, failures)

    def evidence(self, program: Program) -> list[dict[str, Any]]:
        rows = stored.evidence(self.database, program.hash)
        return [dict(zip(("kind", "passes", "failures"), row, strict=True)) for row in rows]
