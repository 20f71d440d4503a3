"""Rebuilds the on-board planner's adapter. The new one is used only if it scores no worse."""

import ast
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from robot_agent.commands.desk import Desk, Owner, Report
from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.library.skill import Skill
from robot_agent.planner.onboard.adapter import Adapter, adapter_in_use, own_adapters
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.onboard.slots import TooLongError
from robot_agent.training.examples import Example, exam, example_of
from robot_agent.training.scoring import count_right

EXAMPLES, ROUNDS = 24_000, 2
TOP_UP_EXAMPLES = 400


@dataclass(frozen=True)
class TrainOptions:
    seed: int = 0
    examples: int | None = None
    rounds: int | None = None
    mine: bool = False  # add the owner's skills
    top_up: bool = False  # go on from the adapter in use
    out: Path | None = None


def train(options: TrainOptions, desk: Desk, owner: Owner) -> Report:
    if not importlib.util.find_spec("torch"):
        raise InputError('Training needs torch. In a checkout, run: pip install ".[train]"')
    from robot_agent.training import recipe

    state = writable_folder(desk.library.database.folder)
    old, own = Adapter.load(adapter_in_use(state)), list(own_examples(desk)) if options.mine else []
    if options.mine and not own:
        raise InputError("You have taught no skills to add. Teach some, or leave out --mine.")
    out = options.out and writable_folder(options.out.parent) / options.out.name
    examples = options.examples or (TOP_UP_EXAMPLES if options.top_up else EXAMPLES)
    rounds = (0 if options.top_up else ROUNDS) if options.rounds is None else options.rounds
    wanted = recipe.Recipe(options.seed, examples, rounds, own, old if options.top_up else None)
    new = recipe.train(wanted, desk.sandbox, owner.progress)
    if out:
        new.save(out)
    owner.progress("scoring: the old adapter and the new")
    return {"rounds": new.card["rounds"], **adopt(new, [exam(), own], desk)}


def adopt(new: Adapter, papers: list[list[Example]], desk: Desk) -> Report:
    """It must do no worse on each paper, so that learning the owner's skills can't hide a loss elsewhere."""
    state = desk.library.database.path.parent
    before, after = (
        [count_right(decoder, paper, desk.sandbox) for paper in papers]
        for decoder in map(Decoder, (Adapter.load(adapter_in_use(state)), new))
    )
    scores = f"It gets {sum(after)} of {sum(map(len, papers))} goals right, and the old one {sum(before)}."
    report = {"before": before, "after": after}
    if any(now < then for now, then in zip(after, before, strict=True)):
        return report | {"status": "failed", "message": f"The new adapter scores worse, so the old one stays. {scores}"}
    number = max((int(path.stem) for path in own_adapters(state)), default=0) + 1
    new.save(writable_folder(state / "adapters") / f"{number:04}.safetensors")
    return report | {"status": "done", "message": f"The new adapter is in use. {scores} `train --rollback` undoes it."}


def rollback(state: Path | None) -> Report:
    if not (own := own_adapters(state)):
        raise InputError("The adapter that came with robot_agent is in use, so there is nothing to roll back.")
    kept = own[-1].replace(own[-1].with_suffix(".rolled-back"))
    which = own[-2].name if len(own) > 1 else "the adapter that came with robot_agent"
    return {"status": "done", "message": f"Back to {which}. The other is kept as {kept}."}


def own_examples(desk: Desk) -> Iterator[Example]:
    """Each taught skill with the words that it was taught by. After a correction, those now mean the corrected code."""
    home = desk.stage().today
    for name, goal, author in desk.library.database.read("SELECT name, goal, author FROM skills"):
        skill = desk.library.get(name)
        if skill and not skill.required and goal.startswith(skill.description) and author != "practice":
            try:
                yield example_of(skill.description, script_of(skill), home)
            except TooLongError:
                continue


def script_of(skill: Skill) -> str:
    """Its body, with the defaults in place of the parameters."""
    [function] = ast.parse(skill.source).body
    assert isinstance(function, ast.FunctionDef)
    defaults = dict(zip(skill.parameters, function.args.defaults, strict=True))

    class Inline(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return defaults.get(node.id, node) if isinstance(node.ctx, ast.Load) else node

    return "\n".join(ast.unparse(Inline().visit(line)) for line in function.body[bool(ast.get_docstring(function)) :])
