"""The model never spells a name. Each gets a letter in the goal, and the letters in its code are turned back.

"Skip the loo, do the kitchen" is read as "skip A, do B", and answered with "skip(A)" and "clean(B)".
"""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from robot_agent.clock import DAYS
from robot_agent.errors import SkillError
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.skill import parse_code
from robot_agent.names import ARTICLES
from robot_agent.planner.intents import Topic
from robot_agent.planner.mentions import find_mentions, spelling, tokens

ROOMS, THINGS, SKILLS = "ABCDEF", "XYZW", "ST"
REMARK = " ¦ "  # before each thing that the owner adds
REASONS = {
    "unable": "That isn't something this robot can do.",
    "unsafe": "That could hurt someone, or damage the home or the robot.",
    "what": "I can't tell what to do. Which room or thing do you mean, and what should I do there?",
    "language": "The on-board planner reads only English. Say it in English, or name a model with --model.",
    "when": "Say that with its time, as in: every day at 9, clean the kitchen.",  # from an adapter of format 1
    "chat": "That asks for nothing, so the robot stays as it is.",
}
LEFT_ALONE = "nothing to act on"
_KEYWORDS = {
    "max", "quiet", "normal", "hard", "carpet", "person", "daily", "weekdays", "weekends", "today", "tomorrow", "none",
    "slower", "faster", "everywhere", "note", "spot", "count", "yes", "no", *DAYS, *REASONS, *get_args(Topic),
}  # fmt: skip
_NEED_NO_NAMES = {"decline", "ask", "stop", "pause", "resume", "correct", "answer", "unschedule", "limit"}
_EVERY_ROOM = re.compile(r"for r in rooms\(\):\n    clean\(r(?:, (power=[\w']+))?\)(?!\n )")


class TooLongError(Exception):
    """The goal has more words or names than the model can take."""


@dataclass
class Slots:
    """A goal with its names and quotations masked."""

    goal: str
    text: str = ""  # what the model reads
    names: dict[str, str] = field(default_factory=dict)  # by letter; for a skill, its call
    quotes: dict[str, str] = field(default_factory=dict)  # the owner's words for each
    api: Sequence[str] = ()  # a line for each function that the model is to read about

    def is_keyword(self, text: str) -> bool:
        return text in _KEYWORDS or text[:1].isdigit() or any(repr(text) in line for line in self.api)


def mask(goal: str, home: Vocabulary, calls: Mapping[str, str], api: Sequence[str] = ()) -> Slots:
    """`calls` maps words in the goal to calls of the owner's skills."""
    slots, said, parts, at = Slots(goal, api=api), tokens(goal), [], 0
    for start, end, name, partly in find_mentions(said, [*home.rooms, *home.things, *calls], partly=True):
        letters = ROOMS if name in home.rooms else THINGS if name in home.things else SKILLS
        value = calls[name] if letters == SKILLS else name
        letter = next((k for k in letters if slots.names.get(k, value) == value), None)
        if letter is None:
            raise TooLongError
        slots.names[letter] = value
        slots.quotes.setdefault(letter, _join(said[start:end]))
        parts += said[at : start - (start > at and said[start - 1] in ARTICLES)]
        # What a thing is matters: a cat is not to be pushed.
        parts += [said[start], letter] if partly else [*spelling(name), letter] if letters == THINGS else [letter]
        at = end
    slots.text = _join([*parts, *said[at:]]).rstrip(".!")
    return slots


def encode(code: str, slots: Slots) -> str:
    """Code as the model is to write it."""
    letters = {name: letter for known in (slots.quotes, slots.names) for letter, name in known.items()}

    class Masking(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            letter = letters.get(ast.unparse(node))
            return ast.Call(ast.Name(letter), [], []) if letter else self.generic_visit(node)

        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            if node.value in letters:
                return ast.Name(letters[node.value])
            # With its space, a word has the token that it has in the goal, which makes it easy to copy.
            if isinstance(text := node.value, str) and not slots.is_keyword(text) and text == text.lower().strip():
                return ast.Constant(f" {copy}") if (copy := _join(tokens(text))) and copy in slots.text else node
            return node

    tree = Masking().visit(ast.parse(code))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    skipped = [] if used & _NEED_NO_NAMES else [letter for letter in slots.names if letter not in used]
    written = _EVERY_ROOM.sub(r"clean_home(\1)", ast.unparse(tree))
    return (f"skip({', '.join(skipped)})\n" if skipped else "") + written


def decode(written: str, slots: Slots) -> str:
    """The model's answer as Python, with a comment for each word that it read as something else."""
    tree, meanings = parse_code(written), dict[str, str]()
    for line in [line for line in tree.body if ast.unparse(line).startswith("skip(")]:
        meanings |= {node.id: LEFT_ALONE for node in ast.walk(line) if isinstance(node, ast.Name)}
        tree.body.remove(line)

    class Unmasking(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            name = ast.unparse(node.func)
            if name in slots.names and name in SKILLS:
                return ast.parse(slots.names[name], mode="eval").body
            values = [*node.args, *(keyword.value for keyword in node.keywords)]
            for text in (each for each in values if isinstance(each, ast.Constant) and isinstance(each.value, str)):
                said = str(text.value)
                text.value = REASONS.get(said, said) if name in ("ask", "decline") else _as_typed(said, slots)
            return self.generic_visit(node)

        def visit_Name(self, node: ast.Name) -> ast.AST:
            if len(node.id) > 1 or not node.id.isupper():
                return node
            if node.id not in slots.names or node.id in SKILLS:
                raise SkillError("The skill uses a name that is not in the goal.")
            name = slots.names[node.id]
            meanings[node.id] = "" if spelling(slots.quotes[node.id]) == spelling(name) else name
            return ast.Constant(name)

    code = ast.unparse(Unmasking().visit(tree))
    notes = [f'# "{quote}" means {meanings[k]}\n' for k, quote in slots.quotes.items() if meanings.get(k)]
    return "".join(notes) + code


def _as_typed(text: str, slots: Slots) -> str:
    """Words copied from the goal get their names and capitals back."""
    if not text.startswith(" ") or not text.strip() or text.strip() not in slots.text:
        return text
    if slots.is_keyword(text.strip()):
        return text.strip()
    partly = "".join(k for k, quote in slots.quotes.items() if f"{quote} {k}" in text)
    text = re.sub(f" [{THINGS}{partly}]\\b", "", text)
    text = re.sub(f"\\b[{ROOMS}{SKILLS}]\\b", lambda letter: slots.quotes.get(letter[0], ""), text).strip()
    typed = re.search(r"\b" + r"\W+(?:the )?".join(re.findall(r"\w+", text)) + r"\b", slots.goal, re.IGNORECASE)
    return typed[0] if typed and typed[0] else text


def _join(parts: list[str]) -> str:
    return re.sub(r" (?=[,.;:?!%]|'s\b)", "", " ".join(parts))
