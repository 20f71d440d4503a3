"""Rebuilds the on-board planner's adapter. The new one is used only if it scores no worse."""

import ast
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from robot_agent.errors import InputError
from robot_agent.files import writable_folder
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library.skill import Skill
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Seed, Shown, about, operation
from robot_agent.planner.lesson import ADDS
from robot_agent.planner.onboard.adapter import Adapter, adapter_in_use, own_adapters
from robot_agent.planner.onboard.decoder import Decoder
from robot_agent.planner.onboard.slots import REMARK, TooLongError
from robot_agent.planner.training.examples import Example, exam, example_of
from robot_agent.planner.training.scoring import count_right
from robot_agent.reports import Answer

EXAMPLES, ROUNDS = 24_000, 2
TOP_UP_EXAMPLES = 400


class Trained(Answer, total=False):
    """The goals right on each paper, before and after."""

    rounds: Any
    before: list[int]
    after: list[int]


@operation("train")
def train(
    context: Context,
    *,
    mine: Annotated[bool, about("add the skills that you accepted or corrected")] = False,
    top_up: Annotated[bool, about("go on from the adapter in use: minutes, not an hour")] = False,
    seed: Seed = 0,
    examples: Annotated[int | None, about("by default 24,000", ge=1, le=10**6), Shown("N")] = None,
    rounds: Annotated[int | None, about("of self-training; by default 2", ge=0, le=20), Shown("N")] = None,
    out: Annotated[Path | None, about("also write the new adapter here, whatever it scores"), Shown("FILE")] = None,
    rollback: Annotated[bool, about("go back to the adapter before")] = False,
) -> Trained:
    """Rebuild the on-board planner's adapter. It needs torch."""
    if rollback:
        return _roll_back(context.state)
    if not importlib.util.find_spec("torch"):
        raise InputError('Training needs torch. In a checkout, run: pip install ".[train]"')
    from robot_agent.planner.training import recipe

    state = writable_folder(context.database.folder)
    old, own = Adapter.load(adapter_in_use(state)), list(own_examples(context)) if mine else []
    if mine and not own:
        raise InputError("You have taught no skills to add. Teach some, or leave out --mine.")
    out = out and writable_folder(out.parent) / out.name
    examples = examples or (TOP_UP_EXAMPLES if top_up else EXAMPLES)
    rounds = (0 if top_up else ROUNDS) if rounds is None else rounds
    wanted = recipe.Recipe(seed, examples, rounds, own, old if top_up else None)
    new = recipe.train(wanted, context.library.sandbox, context.owner.progress)
    if out:
        new.save(out)
    context.owner.progress("scoring: the old adapter and the new")
    return {"rounds": new.card["rounds"], **adopt(new, [exam(), own], context)}


def adopt(new: Adapter, papers: list[list[Example]], context: Context) -> Trained:
    """It must do no worse on each paper, so that learning the owner's skills can't hide a loss elsewhere."""
    state = context.database.path.parent
    before, after = (
        [count_right(decoder, paper, context.library.sandbox) for paper in papers]
        for decoder in map(Decoder, (Adapter.load(adapter_in_use(state)), new))
    )
    scores = f"It gets {sum(after)} of {sum(map(len, papers))} goals right, and the old one {sum(before)}."
    report: Trained = {"status": "done", "before": before, "after": after}
    if any(now < then for now, then in zip(after, before, strict=True)):
        return {
            **report,
            "status": "failed",
            "message": f"The new adapter scores worse, so the old one stays. {scores}",
        }
    number = max((int(path.stem) for path in own_adapters(state)), default=0) + 1
    new.save(writable_folder(state / "adapters") / f"{number:04}.safetensors")
    return {**report, "status": "done", "message": f"The new adapter is in use. {scores} `train --rollback` undoes it."}


def _roll_back(state: Path | None) -> Trained:
    if not (own := own_adapters(state)):
        raise InputError("The adapter that came with robot_agent is in use, so there is nothing to roll back.")
    kept = own[-1].replace(own[-1].with_suffix(".rolled-back"))
    which = own[-2].name if len(own) > 1 else "the adapter that came with robot_agent"
    return {"status": "done", "message": f"Back to {which}. The other is kept as {kept}."}


def own_examples(context: Context) -> Iterator[Example]:
    """Each taught skill with the words that it was taught by, and any corrections."""
    home = stored_rehearsal(context.library).today
    for name, (*_, goal, author, _) in (
        (n, last) for n in context.library.index() for last in context.library.history(n)[-1:]
    ):
        skill = context.library.get(name)
        if skill and not skill.required and goal.startswith(skill.description) and author != "practice":
            try:
                yield example_of(
                    skill.description.replace(f" ({ADDS}", REMARK).replace(")", ""), script_of(skill), home
                )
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
