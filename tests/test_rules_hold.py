"""House rules, keep-outs and the owner's yes, on every path to the wheels."""

import json
import math
import time

import numpy as np
import pytest
from helpers import cli, run, truth, write_world
from rigs import emulated, serving, small_room, until
from test_stops import fall_due, told

from robot_agent.client import InputError

YES = '{"ok": true, "reason": "Fine."}'
GOAL = "visit the bathroom"


def hold(robot, seconds, speed_m_s, turn_rad_s=0.0):
    """Drives by hand, and returns where the robot has been."""
    poses, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        robot.post("drive", speed_m_s=speed_m_s, turn_rad_s=turn_rad_s)
        poses.append(robot.status()["pose"])
        time.sleep(0.02)
    return np.array(poses)


def test_driving_by_hand_keeps_to_house_rules(studio):
    cli("ontology", "never", "bathroom", "--state", studio)
    with serving(studio, speed=10) as robot:
        for x in (2.0, 3.0):
            robot.finished(robot.post("go", at=[x, 1.65]))
        assert hold(robot, 2, 0.3)[:, 0].max() < 3.4
        cli("ontology", "never", "bedroom", "--state", studio)
        with pytest.raises(InputError, match="house rule"):
            hold(robot, 2, 0.3)


def test_driving_by_hand_keeps_the_batterys_reserve(studio):
    with serving(studio, "--battery", 2, speed=2) as robot:
        assert np.ptp(hold(robot, 1.5, -0.1)[:, 0]) < 0.02
        assert "battery" in robot.status()["last_stop"]["why"]


def test_docking_does_not_cross_a_forbidden_room(tmp_path):
    walls = [[[x, low], [x, high]] for x in (2, 4) for low, high in ((0, 0.75), (1.65, 2.4))]
    world = write_world(tmp_path, 6, walls=walls, rooms={"hall": [1, 1.2], "nursery": [3, 1.2], "den": [5, 1.2]})
    with serving(tmp_path, world=world, speed=100) as robot:
        assert robot.run("go to the den")["status"] == "done"
        cli("ontology", "never", "nursery", "--state", tmp_path)
        report = robot.finished(robot.post("dock"))
        assert robot.status()["pose"][0] > 4 and report["status"] == "failed" and "nursery" in report["message"]


@pytest.mark.parametrize("renamed", [False, True])
def test_a_new_rule_reaches_the_job_that_is_running(studio, renamed):
    with serving(studio, speed=15) as robot:
        job = {"job": robot.start("clean the bathroom and the bedroom")}
        until(lambda: robot.status()["pose"][0] > 4)
        robot.post("pause")
        if renamed:
            cli("rooms", "name", "bathroom", "nursery", "--state", studio)
            cli("rooms", "name", "bedroom", "den", "--state", studio)
        cli("ontology", "never", "nursery" if renamed else "bathroom", "--state", studio)
        robot.post("continue")
        until(lambda: "cleaning" in (now := robot.status())["job"]["progress"] and now["pose"][0] < 2.5)
        robot.post("cancel")
        report = robot.finished(job)
    assert [event["ok"] for event in report["events"]] == [False, False] and len(report["events"]) == 2
    assert next(room for room in report["rooms"] if room["area_m2"] < 5)["cleaned_m2"] < 2


def test_a_keep_out_drawn_round_the_robot_is_left_by_the_shortest_way_and_holds(studio):
    with serving(studio, speed=30) as robot:
        robot.finished(robot.post("go", at=[1.6, 1.5]))
        robot.post("keep-outs", start=[1.4, 0.9], end=[2.9, 2.2])
        until(lambda: robot.status()["pose"][0] < 1.15, 20)
        assert math.dist(robot.status()["pose"][:2], (1.1, 1.5)) < 0.25
        robot.finished(robot.post("dock"))
    run("clean the bedroom", "studio", studio, out=studio)
    assert np.hypot(*np.maximum(np.abs(truth(studio)[:, 1:3] - (2.15, 1.55)) - (0.75, 0.65), 0).T).min() > 0.17


def test_a_room_with_a_rule_is_not_split_or_merged_out_of_it(studio):
    cli("ontology", "never", "bathroom", "--during", "13-15", "--state", studio)
    with serving(studio) as robot:
        with pytest.raises(InputError, match="house rule"):
            robot.post("rooms/merge", name="bedroom", other="bathroom")
        with pytest.raises(InputError, match="house rule"):
            robot.post("rooms/split", start=[3.7, 1.6], end=[5.0, 1.6])


def test_new_code_waits_for_a_yes_if_the_owner_says_so(studio, model):
    cli("limits", "--new-skills", "ask", "--state", studio)
    model.replies = [lambda request: YES if "response_format" in request else "go('bathroom')"]
    with serving(studio, "--llm-url", model.url, "--model", "m", speed=100) as robot:
        report = robot.finished(robot.post("goals", goal=GOAL))
        assert (report["status"], robot.status()["docked"]) == ("unclear", True) and told(robot, "changes approve 1")
        assert cli("run", GOAL, "--state", studio)[1]["status"] == "unclear"
        robot.post("changes/1/approve")
        assert robot.finished(robot.post("goals", goal=GOAL))["status"] == "done"
        assert robot.finished(robot.post("goals", goal="go and visit the bathroom", if_new="learn"))["status"] == "done"
        assert cli("run", "come to the bathroom now", "--yes", "--state", studio)[1]["status"] == "done"


@pytest.mark.parametrize("new_folder", [True, False])
def test_a_real_robot_asks_first_only_in_a_new_state_folder(tmp_path, new_folder):
    from robot_agent.store.database import Database

    if not new_folder:
        with Database(tmp_path).writing() as db:
            db.execute("DELETE FROM settings")
    assert cli("limits", "--state", tmp_path)[1]["new_skills"] == "run"
    with emulated("create2-ld19", small_room(tmp_path), tmp_path / "rig") as rig:
        assert cli("run", "dock", "--robot", rig.profile_file, "--state", tmp_path)[0] == 0
    assert cli("limits", "--state", tmp_path)[1]["new_skills"] == ("ask" if new_folder else "run")


def test_a_schedule_never_writes_code(studio, model):
    model.replies = ["go('bathroom')", YES]
    named = ["--llm-url", model.url, "--model", "m"]
    skill = cli("teach", GOAL, "--yes", "--state", studio, *named)[1]["skill"]
    cli("schedule", "add", GOAL, "--at", "3:00", "--state", studio)
    cli("skills", "remove", skill, "--state", studio)
    fall_due(studio)
    with serving(studio, *named) as robot:
        assert told(robot, "No skill is known") and robot.status()["docked"] and len(model.requests) == 2


def cut_off(text):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "length"}
    return 200, {}, json.dumps({"choices": [choice]}).encode()


@pytest.mark.parametrize(
    ("goal", "code", "verdict", "status"),
    [
        ("den now", "clean('den')", "Hmm, hard to say.", "unclear"),
        ("den now", "clean('den')", cut_off('{"reason": "It cleans the den, but'), "unclear"),
        ("den now", "clean('den')", cut_off("Yes, it cleans the den, but"), "unclear"),
        ("vacuum round the piano", "spot('piano')", YES, "unclear"),
        ("vacuum round the cat", "spot('cat')", YES, "learned"),
        ("look for the dog", "find('dog')", YES, "learned"),
    ],
)
@pytest.mark.slow
def test_a_yes_in_advance_covers_only_a_checked_skill(tmp_path, situation, model, goal, code, verdict, status):
    model.replies = [lambda request: verdict if "response_format" in request else code]
    named = ["--llm-url", model.url, "--model", "m", "--situation", situation, "--state", tmp_path]
    report = cli("teach", goal, "--yes", *named)[1]
    assert (report["status"], bool(report["skill"])) == (status, status == "learned")
