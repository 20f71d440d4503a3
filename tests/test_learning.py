"""Learning, mostly in the room-level world. Scripted replies test the plumbing of reflection, and no model's skill."""

import contextlib
import json
import time
from datetime import datetime
from types import SimpleNamespace

import pytest
from helpers import cli, run, teach, write_world
from household import MAP, START_S, Household
from hypothesis import given
from hypothesis import strategies as st
from planted import FAULTS, edit, plant, regressions, settled
from robot_agent_sim.roomworld import RoomWorld

from robot_agent.belief.dirt import DAY_S
from robot_agent.budget import Budget
from robot_agent.clock import parse_days, parse_span
from robot_agent.errors import InputError
from robot_agent.learning import episodes, memory
from robot_agent.learning.formulator import formulate
from robot_agent.learning.rules import load_rules
from robot_agent.learning.teaching import TeachOptions
from robot_agent.operations import learning, schedules
from robot_agent.operations.context import Context
from robot_agent.operations.practice import practice
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings
from robot_agent.rules.schedules import take_due

YES = '{"ok": true, "reason": "Fine."}'


def test_it_learns_how_fast_rooms_soil(context):
    world = RoomWorld(1, 6, "graded", START_S)
    home = Household(world, context)
    for day in range(0, 30, 2):
        home.run("clean the house", day, 10)
    truth = {name: 1 / room.dirt_per_day for name, room in world._rooms.items()}
    assert all(0.4 < days / truth[name] < 2 for name, days in home.experience().gather_days.items())
    assert {rule.room for rule in load_rules(context.library.database, MAP)} >= {min(truth, key=truth.get)}


def test_the_manual_names_each_quirk_and_the_failures_end(context):
    world = RoomWorld(2, 5, "mild", START_S, quirky=True)
    home = Household(world, context)
    runs = [home.run("clean for 40 minutes", day, 8 + day * 5 % 12) for day in range(45)]
    rules = [rule for rule in load_rules(context.library.database, MAP) if rule.topic != "dirt"]
    assert {(rule.topic, rule.room) for rule in rules} == set(world.quirks.items())
    failed = [sum(step.failed for step in episode.steps) for episode in runs]
    assert 4 * sum(failed[-10:]) <= sum(failed[:10])
    page = formulate(runs, home.situation(), home.experience(), rules, [], ["<b>x</b>"])
    assert all(rule.words in page for rule in rules) and "<b>" not in page


def test_a_change_waits_for_the_owner_and_can_be_rolled_back(context):
    home, _, _ = settled(3, context)
    goal, gate = f"clean the {home.world.quirks['power']}", home.gate()
    assert [home.run(goal, day, 8).status for day in (5, 6, 7)] == ["failed"] * 3
    [change] = gate.all()
    assert (change.status, change.replay.failed_before - change.replay.failed_after) == ("waiting", 2)
    gate.approve(change.number, home.world.now_s)
    assert home.run(goal, 8, 8).status == "done"
    gate.roll_back(change.number)
    assert home.run(goal, 9, 8).status == "failed" and len(gate.all()) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_failure_is_attributed(context, fault):
    blamed, changed = plant(fault, 1, context)
    assert (blamed, changed) == (FAULTS[fault], blamed not in ("outside", "unclear"))


def test_replay_stops_every_planted_regression(context):
    assert [why for why, stopped in regressions(1, context) if not stopped] == []


def test_a_bad_edit_is_offered_its_old_version_unless_edited_again(context):
    home, first, _ = settled(1, context)
    edit(home, "first", "clean('nowhere')")
    home.run("both", 5, 8)
    [change] = home.gate().all()
    assert first in change.source_after
    edit(home, "first", "dock()")
    with pytest.raises(InputError, match="changed since"):
        home.gate().approve(change.number, 0)


def test_habits_become_a_skill_and_a_routine(context):
    home = Household(RoomWorld(4, 4, "mild", START_S), context)
    for day in range(6):
        home.run("clean the kitchen and the hall", day, 7)
        home.run("clean the lounge", day, 18)
        home.run("clean the study", day, 18.4)
    assert [(change.kind, change.status) for change in home.gate().all()] == [
        ("skill", "approved"),
        ("routine", "approved"),
    ]
    assert "Checkpoint 2 of 2" in context.library.get("kitchen_then_hall").source
    assert [step.target for step in home.run("clean the lounge then clean the study", 7, 9).steps] == [
        "lounge",
        "study",
    ]


def test_a_model_cannot_make_a_recipe_of_a_failure(context, model, monkeypatch):
    home, _, _ = settled(1, context)
    home.run("both", 5, 8, sabotage="incomplete")
    for module in ("operations.learning", "learning.teaching"):
        monkeypatch.setattr(f"robot_agent.{module}.maps", SimpleNamespace(used_last=lambda _: MAP))
    edits = [{"op": "write", "kind": kind, "text": f"A {kind}."} for kind in ("success process", "unresolved error")]
    model.replies = [f"Here: {json.dumps({'blame': 'rules', 'edits': edits})}"]
    assert learning.reflect(context)["llm_calls"] == 1
    assert [change.summary for change in home.gate().all()] == ["Add a rule: A unresolved error."]
    learning.approve_changes(context)
    model.replies = ["dock()", YES]
    teach("off you trot", TeachOptions(yes=True), context, Owner())
    assert "Known: A unresolved error." in model.requests[1]["messages"][-1]["content"]


def test_a_correction_is_explained_and_recalled_for_a_like_goal(context, model, situation):
    model.replies = [
        "clean('den')",
        YES,
        "clean('den', power='quiet')",
        YES,
        "Prefer quiet near sleepers.",
        "clean('den')",
    ]
    answers = ["quietly", True]
    teach("tidy the den at bedtime", TeachOptions(situation=situation), context, Owner(review=lambda _: answers.pop(0)))
    teach("tidy up the den before bedtime", TeachOptions(situation=situation, yes=True), context, Owner())
    assert "Prefer quiet near sleepers." in model.requests[5]["messages"][-1]["content"]
    assert "Prefer quiet" in learning.manual(context)["markdown"]


def test_memories_merge_and_fade(context):
    database, now_s = context.library.database, time.time()
    for kind, text in (
        ("failure", "The den was shut"),
        ("failure", "The den was shut"),
        ("failure", "the den was shut"),
    ):
        memory.remember(database, kind, text, now_s, cue="clean the den")
    memory.remember(database, "success", "Docked", now_s)
    assert [each.times for each in memory.recollect(database, "clean the den", now_s)] == [3]
    memory.remember(database, "preference", "Later", now_s + 200 * DAY_S)
    assert database.read("SELECT kind FROM memories ORDER BY id") == [("failure",), ("preference",)]


def test_the_record_is_bounded(context, monkeypatch):
    monkeypatch.setattr("robot_agent.store.learning.MAX_EPISODE_BYTES", 5000)
    facts = {"map_id": 1, "goal": "x", "started_s": 0, "ended_s": 0, "status": "done", "situation": {"rooms": {}}}
    for _ in range(100):
        episodes.add(context.library.database, episodes.Episode(**facts))
    kept = episodes.recent(context.library.database, 1)
    assert 5 < len(kept) < 50 and kept[-1].number == 100


def test_practice_verifies_skills_within_its_budget(tmp_path, situation):
    with Context(tmp_path, Settings(budget=Budget(calls=4))) as context:
        report = practice(context, situation=situation)
        if report["status"] == "unavailable":
            pytest.skip(report["message"])
        assert (
            report["llm_calls"] == 4
            and report["verified"] >= 2
            and not context.library.database.read("SELECT * FROM skills")
        )
        learning.reject_changes(context)


def test_a_schedule_starts_once_and_only_a_known_goal(context):
    with pytest.raises(InputError, match="Teach it first"):
        schedules.add_schedule(context, "dance", at="9")
    schedules.add_schedule(context, "clean the house", at="11:45pm", days="fri")
    moments = [(5, 23, 44), (6, 0, 10), (6, 0, 11), (6, 23, 50), (13, 2, 0)]  # 5 January 2103 is a Friday
    due = [take_due(context.library.database, datetime(2103, 1, *moment)) for moment in moments]
    assert due == [None, "clean the house", None, None, None]


@given(st.text("0123456789:-., apmonfritue", max_size=14))
def test_any_time_or_days_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert len(set(parse_span(text))) == 2
    with contextlib.suppress(InputError):
        assert set(parse_days(text)) <= set(range(7))


def test_a_daily_budget_runs_and_is_scheduled(studio):
    for minutes in (2, 3):
        assert run(f"Keep the house clean on {minutes} minutes a day", "studio", studio)["status"] == "done"
    [row] = cli("schedule", "--state", studio)[1]["schedules"]
    assert "3 minutes" in row["goal"]


@pytest.mark.slow
def test_in_pybullet_a_trap_and_a_deep_rug_are_learned_through_a_rename(tmp_path):
    carpets, traps = [{"at": [1.2, 1.0], "size": [2.2, 1.8], "deep": True}], [{"at": [1.9, 1.6], "size": [0.35, 0.35]}]
    world, state, messages = write_world(tmp_path, 2.4, 2.0, carpets=carpets, traps=traps), tmp_path / "state", []
    for seed in range(5):
        report = run("clean the house", world, state, seed)
        messages.append(report["message"])
        if report["proposed"]:
            assert (
                cli("rooms", "name", "room 1" if seed < 2 else "den", "den" if seed < 2 else "snug", "--state", state)[
                    0
                ]
                == 0
            )
            assert cli("changes", "approve", "--state", state)[0] == 0
    assert ["Stuck" in m for m in messages[:2]] + ["still dirty" in m for m in messages[2:4]] == [True] * 4
    page = cli("manual", "--state", state)[1]["markdown"]
    assert report["status"] == "done" and "Something in the snug" in page and "carpet in the snug" in page
