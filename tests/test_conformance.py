"""The same skills in rehearsal and in PyBullet, on a mapped home."""

import shutil

import pytest
from helpers import cli, run

from robot_agent.library.skill import parse_skill
from robot_agent.operations import skills
from robot_agent.operations.context import Context

SKILLS = {
    "one room": "clean('bathroom')",
    "two rooms": "clean('kitchen', power='max'); clean('hallway', power='quiet')",
    "twice": "clean('bedroom', 2)",
    "edges": "edges('living room')",
    "spot": "spot('dining table')",
    "go": "go('bathroom')",
    "a round": "go('bedroom'); go('kitchen'); dock()",
    "go and wait": "go('kitchen'); wait(10)",
    "slowly": "slow(0.1); go('bathroom')",
    "clean slowly": "slow(0.15); clean('hallway')",
    "keep away from the dock": "keep_away('living room'); go('hallway')",
    "keep away": "keep_away('bedroom'); clean('bedroom'); clean('hallway')",
    "absent": "spot('unicorn'); go('hallway')",
    "a point": "go((2.0, 2.0))",
    "free moves": "drive(1); turn(90); steer(0.1, 20, 5); drive(-0.2)",
    "avoid": "avoid('bedroom'); go('bedroom'); go('hallway')",
    "no answer": "choose('Well?', minutes=1)",
    "in time": "[clean(each) for each in within(4)]",
}


@pytest.fixture(scope="session")
def _mapped_flat(tmp_path_factory):
    state = tmp_path_factory.mktemp("flat")
    assert run("map the house", "flat", state)["status"] == "done"
    return state


def both(state, body, world="flat", **options):
    with Context(state) as context:
        context.library.put("it", parse_skill(f"def it():\n    {body}"), "", "")
        predicted = skills.rehearse(context, "it")
    return predicted, run("it", world, state, **options)


def agree(predicted, real):
    assert predicted["events"] == real["events"]
    # Both are rounded to a tenth.
    assert predicted["expected_minutes"] == pytest.approx(real["sim_seconds"] / 60, rel=0.25, abs=0.1)
    used_percent = real["battery_used_percent"]
    assert predicted["expected_battery_percent"] == pytest.approx(used_percent, abs=0.25 * used_percent + 0.1)


@pytest.mark.parametrize("name", SKILLS)
def test_rehearsal_predicts_the_run(_mapped_flat, tmp_path, name):
    agree(*both(shutil.copytree(_mapped_flat, tmp_path / "state"), SKILLS[name]))


@pytest.mark.parametrize(
    "setting", [["limits", "--speed", 0.15], ["limits", "--quiet-hours", "0-23:59"], ["ontology", "never", "bathroom"]]
)
def test_the_owners_limits_and_rules_hold_in_both(studio, setting):
    cli(*setting, "--state", studio)
    agree(*both(studio, "clean('bathroom', power='max'); edges('bedroom')", "studio"))


def test_rehearsal_is_about_this_robots_battery(studio, monkeypatch):
    from robot_agent_sim import body

    monkeypatch.setattr(body, "RobotProfile", lambda kind=body.RobotProfile, **given: kind(runtime_min=40, **given))
    run("dock", "studio", studio)
    predicted, real = both(studio, "clean('bathroom')", "studio")
    agree(predicted, real)
    assert real["battery_used_percent"] > 2


def test_a_skill_written_before_the_first_tick_is_rehearsed_with_the_real_charge(studio):
    report = run("go to the bathroom and then say hello", "studio", studio, battery=60)
    assert report["llm_calls"] and report["expected_minutes"] == pytest.approx(report["sim_seconds"] / 60, abs=0.2)
