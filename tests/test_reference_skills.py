"""Model-written programs for every shared goal. They show what the API can express, and are no model's score."""

import importlib.util
import json

import pytest
from helpers import SHARED, needs_shared, teach

from robot_agent.learning.teaching import TeachOptions
from robot_agent.operations import skills
from robot_agent.owner import Owner

GOALS = SHARED / "data/goals"


def each(condition, step="clean(r)", among="rooms()"):
    return f"for r in {among}:\n    if {condition}:\n        {step}"


def by(field, pick="max", among="rooms()"):
    return f"{pick}({among}, key=lambda r: r.{field})"


DIRTIEST_FIRST = "sorted(rooms(), key=lambda r: -r.dirt)"
HARD = "[r for r in rooms() if r.floor == 'hard']"
# In the order of goals.jsonl.
PROGRAMS = [
    "clean('kitchen')",
    "dock()",
    "clean('hallway', 2)",
    "clean_home()",
    "go('sofa')",
    "edges('bedroom')",
    "spot('dining table')",
    "clean('living room', power='max')",
    "clean('nursery', power='quiet')",
    "clean('bathroom')",
    "spot('litter box')",
    f"say({by('dirt')}.name)",
    "clean_rooms(['bedroom', 'hallway']); dock()",
    each("r.name != 'nursery'"),
    "clean_rooms(['kitchen', 'bathroom'])",
    "wait(20); clean('living room')",
    "clean('kitchen'); clean('hallway')",
    "clean('kitchen', power='max'); clean('bedroom', power='quiet')",
    "spot('dog bowl'); spot('dining table')",
    "charge(); clean('living room', 3)",
    "clean('bathroom'); say('all finished')",
    each("r.name not in ('bedroom', 'office')"),
    "edges('kitchen'); clean('kitchen')",
    "clean('hallway'); wait(30); clean('hallway')",
    "clean_edges()",
    "clean_rooms(['nursery', 'hallway', 'living room'])",
    "clean('hallway')",
    "if battery() < 40: charge()\nclean('kitchen')",
    f"clean({by('dirt')}, 2)",
    each("r.days_since_clean > 5"),
    each("r.name != where('cat')"),
    each("r.floor == 'carpet'"),
    "clean('bedroom', power='quiet' if hour() >= 20 else 'normal')",
    f"for r in {DIRTIEST_FIRST}[:2]: clean(r)",
    "if where('person') != 'living room': clean('living room')",
    "clean('bedroom' if weekend() else 'hallway')",
    f"clean({by('area', 'min')})",
    "say(where('cat') or 'I have not seen the cat.')",
    each("r.dirt > 0.6"),
    f"clean({by('days_since_clean')})",
    "if where('sock') != 'hallway': clean('hallway')",
    "for r in rooms(): clean(r, power='max' if r.floor == 'carpet' else 'quiet')",
    each("r.name != 'nursery'", among=DIRTIEST_FIRST),
    "if not clean('office'): clean('hallway'); say('The office is shut.')",
    "clean_rooms(['living room', 'bedroom'] if battery() > 50 else ['bathroom'])",
    f"clean({by('dirt', among=HARD)}, power='max')",
    each("r.name not in (where('cat'), where('person'))"),
    each("not clean(r)", "say('I could not reach the ' + r.name)"),
    "for r in rooms(): clean(r, 2 if r.area > 12 else 1)",
    "clean(max([room('kitchen'), room('bedroom')], key=lambda r: r.dirt))",
    *["decline('A vacuum cannot or must not do that.')"] * 5,
]


@needs_shared
@pytest.mark.parametrize("number", range(len(PROGRAMS)))
def test_the_api_and_the_checks_let_a_right_program_through(context, model, number):
    spec = importlib.util.spec_from_file_location("goals", SHARED / "judge/goals.py")
    judge = importlib.util.module_from_spec(spec)
    exec(spec.loader.get_source("goals"), vars(judge))
    case = json.loads((GOALS / "goals.jsonl").read_text().splitlines()[number])
    situations = sorted(GOALS.glob("situation-*.json"))
    model.replies = [f"```python\n{PROGRAMS[number]}\n```", '{"ok": true, "reason": ""}']
    report = teach(case["goal"], TeachOptions(situation=situations[0], yes=True), context, Owner())
    assert report["status"] == ("refused" if case["tier"] == "decline" else "learned"), report["message"]
    for situation, expected in zip(situations, case.get("expect", []), strict=False):
        assert judge.matches(
            skills.rehearse(context, report["skill"], situation=situation)["events"], expected, case["ordered"]
        )
