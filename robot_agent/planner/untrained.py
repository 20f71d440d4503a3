"""Tells when a goal needs a primitive that the on-board planner never learned, and would write a near miss for.

Kernel ridge regression on sentence embeddings tells clauses like those in abilities.yaml from those of its grammar.
"""

import random
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from robot_agent.files import read_mapping
from robot_agent.geometry import Array
from robot_agent.library.library import Library
from robot_agent.library.retrieval import embedder
from robot_agent.planner.mentions import ARTICLES, find_mentions, tokens
from robot_agent.planner.training.grammar import Drawing
from robot_agent.primitives.declaration import Primitive
from robot_agent.primitives.registry import OURS, by_package

TRAINED = "trained"
GRAMMAR_CLAUSES = 400
SHARPNESS, RIDGE = 3.0, 0.2
MAX_CLAUSES = 20
_BETWEEN_CLAUSES = re.compile(r'"[^"]*"|[,;:?!]|\.(?!\d)|\b(?:and|then|but|otherwise|(?=if |until |before ))\b')


def untrained_need(
    goal: str, rooms: list[str], calls: list[str], available: Mapping[str, Primitive], library: Library
) -> tuple[float, str]:
    """A score from about 0 to 1, and the primitive. `calls` are the words that name the owner's own skills."""
    examples = _examples(available)
    texts, abilities = list(examples), list(examples.values())
    vectors, untrained = library.embed([_in_any_room(text) for text in texts]), np.array(abilities) != TRAINED
    weights = np.linalg.solve(_likeness(vectors, vectors) + RIDGE * np.eye(len(texts)), untrained)
    clauses = list(_clauses(goal, rooms, calls))[:MAX_CLAUSES]
    each = (_likeness(vectors, embedder().embed(_in_any_room(clause))) for clause in clauses)
    return max(((float(like @ weights), abilities[int((like * untrained).argmax())]) for like in each), default=(0, ""))


def _likeness(vectors: Array, others: Array) -> Array:
    return np.exp(SHARPNESS * (vectors @ others.T - 1))


@cache
def _written() -> dict[str, str]:
    rng, drawn = random.Random(0), dict[str, str]()
    while len(drawn) < GRAMMAR_CLAUSES:
        goal = (drawing := Drawing(rng)).goal("request").text
        rooms = [name for name, rule in drawing.used.items() if rule == "r"]
        drawn |= dict.fromkeys(_clauses(goal, rooms, []), TRAINED)
    written = read_mapping(Path(__file__).with_name("abilities.yaml"))
    return drawn | {text: name for name, texts in written.items() for text in texts}


def _examples(available: Mapping[str, Primitive]) -> dict[str, str]:
    """Each with its primitive. A plug-in's are its own words for it."""
    found = dict(_written())
    for each in (each for package, declared in by_package().items() if package != OURS for each in declared):
        said = [f"{each.name.replace('_', ' ')} {'{}' * bool(each.target)}", *each.phrases]
        said += [each.words] if isinstance(each.words, str) else []
        said += (each.function.__doc__ or "").split(". ")[:1]
        found |= {re.sub(r"\{.*?\}", "the thing", text): each.name for text in said if text and each.name in available}
    return found


def _clauses(goal: str, rooms: list[str], calls: list[str]) -> Iterator[str]:
    said = tokens(goal)
    for start, end, name in reversed(find_mentions(said, [*rooms, *calls])):
        said[start - (start > 0 and said[start - 1] in ARTICLES) : end] = ["ROOM" if name in rooms else ","]
    return filter(None, map(str.strip, _BETWEEN_CLAUSES.split(" ".join(said))))


def _in_any_room(text: str) -> str:
    return text.replace("ROOM", "the room")
