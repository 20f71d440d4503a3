"""The model never spells a name. Each gets a letter in the goal, and the letters in its code are turned back.

"Skip the loo, do the kitchen" is read as "skip A, do B", and answered with "skip(A)" and "clean(B)".
"""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from robot_agent.errors import SkillError
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.skill import parse_code
from robot_agent.planner.mentions import ARTICLES, find_mentions, spelling, tokens

ROOMS, THINGS, SKILLS = "ABCDEF", "XYZW", "ST"
REMARK = " ¦ "  # before each thing that the owner adds
REASONS = {
    "unable": "That isn't something this robot can do.",
    "unsafe": "That could hurt someone, or damage the home or the robot.",
    "what": "I can't tell what to do. Which room or thing do you mean, and what should I do there?",
    "language": "The on-board planner reads only English. Say it in English, or name a model with --model.",
    "when": "A skill starts when you run it. Teach it without the time, then use `robot-agent schedule add`.",
}
LEFT_ALONE = "nothing to act on"
_KEYWORDS = {"max", "quiet", "normal", "hard", "carpet", "person", *REASONS}


class TooLongError(Exception):
    """The goal has more words or names than the model can take."""


@dataclass
class Slots:
    """A goal with its names and quotations masked."""

    goal: str
    text: str = ""  # what the model reads
    names: dict[str, str] = field(default_factory=dict)  # by letter; for a skill, its call
    quotes: dict[str, str] = field(default_factory=dict)  # the owner's words for each


def mask(goal: str, home: Vocabulary, calls: Mapping[str, str]) -> Slots:
    """`calls` maps words in the goal to calls of the owner's skills."""
    slots, said, parts, at = Slots(goal), tokens(goal), [], 0
    for start, end, name in find_mentions(said, [*home.rooms, *home.things, *calls]):
        letters = ROOMS if name in home.rooms else THINGS if name in home.things else SKILLS
        value = calls[name] if letters == SKILLS else name
        letter = next((k for k in letters if slots.names.get(k, value) == value), None)
        if letter is None:
            raise TooLongError
        slots.names[letter] = value
        slots.quotes.setdefault(letter, _join(said[start:end]))
        parts += said[at : start - (start > at and said[start - 1] in ARTICLES)]
        # What a thing is matters: a cat is not to be pushed.
        parts += [*spelling(name), letter] if letters == THINGS else [letter]
        at = end
    slots.text = _join([*parts, *said[at:]]).rstrip(".!")
    return slots


def encode(code: str, slots: Slots) -> str:
    """Code as the model is to write it."""
    letters = {name: letter for letter, name in slots.names.items()}

    class Masking(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            letter = letters.get(ast.unparse(node))
            return ast.Call(ast.Name(letter), [], []) if letter else self.generic_visit(node)

        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            if node.value in letters:
                return ast.Name(letters[node.value])
            # With its space, a word has the token that it has in the goal, which makes it easy to copy.
            if isinstance(text := node.value, str) and text not in _KEYWORDS and text == text.lower().strip():
                return ast.Constant(f" {copy}") if (copy := _join(tokens(text))) and copy in slots.text else node
            return node

    tree = Masking().visit(ast.parse(code))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    skipped = [] if used & {"decline", "ask"} else [letter for letter in slots.names if letter not in used]
    return (f"skip({', '.join(skipped)})\n" if skipped else "") + ast.unparse(tree)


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
            for text in (arg for arg in node.args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)):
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
    text = re.sub(f" [{THINGS}]\\b", "", text)
    text = re.sub(f"\\b[{ROOMS}{SKILLS}]\\b", lambda letter: slots.quotes.get(letter[0], ""), text).strip()
    typed = re.search(r"\b" + r"\W+(?:the )?".join(re.findall(r"\w+", text)) + r"\b", slots.goal, re.IGNORECASE)
    return typed[0] if typed and typed[0] else text


def _join(parts: list[str]) -> str:
    return re.sub(r" (?=[,.;:?!%]|'s\b)", "", " ".join(parts))
