"""Taught skills and budgets, in the simulator."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import cli, run, truth

from robot_agent.belief import saved
from robot_agent.belief.dirt import RoomDirt
from robot_agent.belief.experience import Experience
from robot_agent.budget import Budget
from robot_agent.learning.episodes import Episode, add
from robot_agent.learning.models import recall
from robot_agent.library.library import Library
from robot_agent.library.quotas import plan_quotas
from robot_agent.library.skill import parse_skill
from robot_agent.owner import Owner
from robot_agent.situation import Situation
from robot_agent.steps import Step
from robot_agent.store.database import Database

YES = '{"ok": true, "reason": "Fine."}'


def dirty_bathroom(state):
    database = Database(state)
    floor_map = saved.load(database, 1)
    floor_map.dirt = {room.number: RoomDirt(0.95 if room.name == "bathroom" else 0.1) for room in floor_map.rooms.all}
    saved.save(database, floor_map, 0)


def test_a_new_goal_is_planned_run_and_then_known(studio, model):
    model.replies = ["go_to('bathroom')\nsay('Here')", YES]
    words = ["run", "visit the bathroom and say so", "--world", "studio", "--state", studio]
    status, report = cli(*words, "--llm-url", model.url, "--model", "m")
    assert (status, report["llm_calls"], [event["do"] for event in report["events"]]) == (0, 2, ["go", "say"])
    assert run(words[1], "studio", studio)["status"] == "done"
    assert {"kind": "run", "passes": 2, "failures": 0} in cli("skills", "show", words[1], "--state", studio)[1][
        "evidence"
    ]


def test_physics_tries_a_skill_in_a_twin_and_leaves_the_home_alone(studio):
    before = Database(studio).read("SELECT * FROM maps")
    status, report = cli("teach", "clean the bathroom", "--name", "loo", "--physics", "--yes", "--state", studio)
    assert (status, report["physics"]["status"]) == (0, "done")
    assert report["physics"]["minutes"] == pytest.approx(report["expected_minutes"], rel=0.25)
    assert Database(studio).read("SELECT * FROM maps") == before


def test_a_few_minutes_go_to_the_dirtiest_room(studio):
    dirty_bathroom(studio)
    report = run("You have three minutes", "studio", studio)
    assert (report["status"], report["docked"]) == ("done", True) and report["sim_seconds"] <= 180
    assert report["events"][0]["target"] == "bathroom" and report["events"][0]["ok"]


@pytest.mark.parametrize("budget", [Budget(minutes=3), Budget(battery_percent=2)])
def test_a_budget_withdraws_what_is_worth_least(studio, budget):
    dirty_bathroom(studio)
    report = run("clean the house", "studio", studio, budget=budget)
    assert {event["target"]: event["ok"] for event in report["events"]} == {"bathroom": True, "bedroom": False}
    assert report["status"] == "partial" and report["docked"]


def test_a_budget_cuts_a_step_short_in_time_to_get_home(studio):
    report = run("clean the bedroom", "studio", studio, budget=Budget(minutes=1.5))
    assert (report["status"], report["docked"]) == ("over_budget", True) and 45 < report["sim_seconds"] <= 90


def test_quotas_are_the_best_set_and_not_the_greedy_one():
    rooms = {"a": {"area": 10, "dirt": 0.62}, "b": {"area": 10, "dirt": 0.5}, "c": {"area": 10, "dirt": 0.5}}
    steps = [{"do": "clean", "target": name, "power": "normal"} for name in rooms]
    past = Experience({("clean", "a"): 6, ("clean", "b"): 5, ("clean", "c"): 5})
    assert list(plan_quotas(steps, Situation(rooms=rooms), past, 10.6, 100)) == [("clean", "b"), ("clean", "c")]
    past = replace(past, success={("clean", "b"): 0.1})
    assert ("clean", "b") not in plan_quotas(steps, Situation(rooms=rooms), past, 100, 100)


def test_experience_of_like_goals_counts_for_more(studio):
    library = Library(Database(studio))
    for goal, minutes in (("clean the bathroom", 2), ("party preparations", 10)):
        step = Step(do="clean", target="bathroom", at_s=1e9, power="normal", cause="", minutes=minutes)
        facts = {"started_s": 1e9, "ended_s": 1e9, "status": "done", "situation": {"rooms": {}}}
        add(library.database, Episode(map_id=2, goal=goal, steps=[step], **facts))
    assert recall(library, 2).minutes["clean", "bathroom"] == 6
    assert recall(library, 2, "clean the bathroom").minutes["clean", "bathroom"] < 5


@pytest.mark.parametrize(("fault", "cause"), [("while True: pass", "for ever"), ("while True: hour()", "10,000 times")])
def test_a_skill_that_goes_wrong_mid_run_stops_the_robot(studio, tmp_path, fault, cause):
    library = Library(Database(studio))
    library.put("bad", parse_skill(f"def bad():\n    go('bathroom')\n    {fault}"), "", "")
    report = run("bad", "studio", studio, out=tmp_path)
    assert report["status"] == "failed" and cause in report["message"]
    assert np.ptp(truth(tmp_path)[-2:, 1:3], axis=0).max() < 0.002
    assert library.evidence(library.link(library.get("bad"), {})) == [{"kind": "run", "passes": 0, "failures": 1}]


def test_a_cancel_before_the_first_tick(tmp_path):
    owner = Owner()
    owner.cancelled.set()
    report = run("clean the house", "studio", tmp_path, owner=owner, out=tmp_path)
    assert (report["status"], report["docked"]) == ("cancelled", True)
    assert run("map the house", "studio", tmp_path)["status"] == "done"
