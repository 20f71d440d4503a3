"""Pets, people, the owner's limits, and a home that changes. None of this needs the camera."""

import math

import numpy as np
import pytest
from helpers import cli, coverage, run, truth, write_world
from robot_agent_sim.body import SimBody

from robot_agent.belief.camera import CameraTracker, Detected, News
from robot_agent.body import Pose
from robot_agent.errors import InputError
from robot_agent.library.library import Library
from robot_agent.library.skill import parse_skill
from robot_agent.operations import control, limits, places
from robot_agent.operations.context import Context
from robot_agent.store.database import Database


def top_speed_m_s(out):
    return 10 * np.hypot(*np.diff(truth(out)[:, 1:3], axis=0).T).max()


def test_a_walking_pet_is_given_room_and_the_floor_still_gets_cleaned(tmp_path):
    world = write_world(tmp_path, 4, 3, walkers=[{"kind": "pet", "round": [[1.2, 0.6], [3.3, 2.3], [3.2, 0.7]]}])
    report = run("clean the house", world, tmp_path, out=tmp_path)
    assert (report["status"], report["rammed"], report["docked"]) == ("done", 0, True)
    assert coverage(world, tmp_path) > 0.9
    assert "slow near a person or pet" in {each["reason"] for each in report["interventions"]}


def test_a_pet_that_the_camera_finds_is_kept_from_and_can_be_asked_after(vision, studio, tmp_path, monkeypatch):
    monkeypatch.setattr(CameraTracker, "_collect", lambda _: [News(found=[Detected("cat", (2.2, 1.5))])])
    monkeypatch.setattr(CameraTracker, "_start", lambda *_: None)
    Library(Database(studio)).put(
        "it", parse_skill("def it():\n    go('bathroom')\n    say(str(where('cat')))"), "", ""
    )
    report = run("it", "studio", studio, camera=True, out=tmp_path)
    assert (
        report["events"][-1]["text"] == "bedroom" and np.hypot(*(truth(tmp_path)[:, 1:3] - (2.2, 1.5)).T).min() > 0.35
    )


def test_a_room_stays_forbidden_until_the_owner_allows_it(studio, tmp_path):
    assert run("stay out of the bedroom", "studio", studio)["status"] == "failed"
    assert run("stay out of the bathroom", "studio", studio)["status"] == "done"
    places.name_room(Context(studio), "bathroom", "loo")
    assert "as you asked" in run("go to the loo", "studio", studio)["message"]
    assert run("clean the house", "studio", studio, remap=True, out=tmp_path)["status"] == "done"
    assert truth(tmp_path)[:, 1].max() < 3.45
    assert cli("rooms", "allow", "loo", "--state", studio)[0] == 0
    assert run("go to the loo", "studio", studio)["status"] == "done"


@pytest.mark.parametrize(("calls", "top_m_s"), [("slow(9.0)", 0.2), ("slow(0.1); slow(0.3)", 0.1)])
def test_a_skill_may_tighten_the_speed_limit_and_never_loosen_it(studio, tmp_path, calls, top_m_s):
    limits.limits(Context(studio), speed=0.2)
    Library(Database(studio)).put("it", parse_skill(f"def it():\n    {calls}\n    go('desk')"), "", "")
    run("it", "studio", studio, out=tmp_path)
    assert top_speed_m_s(tmp_path) == pytest.approx(top_m_s, abs=0.015)


def test_quiet_hours_hush_the_vacuum(studio, monkeypatch):
    from datetime import datetime

    hour, powers, act = datetime.now().hour, set(), SimBody.act
    assert cli("limits", "--quiet-hours", f"{(hour - 1) % 24}-{(hour + 2) % 24}", "--state", studio)[0] == 0
    monkeypatch.setattr(SimBody, "act", lambda body, command: (powers.add(command.power), act(body, command)))
    assert "quiet hours" in run("spot clean the desk", "studio", studio)["safety_interventions"]
    assert powers == {"off", "quiet"}


@pytest.mark.parametrize(("hours", "weights"), [("late", []), ("25-3", []), (None, ["risk=nan"]), (None, ["luck=1"])])
def test_bad_limits_are_refused(tmp_path, hours, weights):
    with pytest.raises(InputError):
        limits.limits(Context(tmp_path), quiet_hours=hours, weight=weights)


def test_the_emergency_stop_outlasts_the_process(studio):
    control.stop(Context(studio))
    report = run("go to the bathroom", "studio", studio)
    assert (report["status"], report["driven_m"]) == ("cancelled", 0)
    control.resume(Context(studio))
    assert run("go to the bathroom", "studio", studio)["status"] == "done"


@pytest.mark.slow
def test_a_robot_that_is_carried_off_finds_itself_and_finishes(studio, tmp_path, monkeypatch):
    def sense(body, sense=SimBody.sense):
        if body._time_s == 8:
            body.carry_to(Pose(4.4, 0.8, 2.0))
        return sense(body)

    monkeypatch.setattr(SimBody, "sense", sense)
    report = run("spot clean the desk", "studio", studio, out=tmp_path)
    assert (report["status"], report["docked"], report["notices"]) == ("done", True, ["the robot lost its place"])


def test_moved_furniture_and_a_door_that_shuts_mid_run(tmp_path):
    def world(chair, **door):
        walls, doors = [[[3, 0], [3, 0.7]], [[3, 1.6], [3, 2.4]]], [{"between": [[3, 0.7], [3, 1.6]], **door}]
        furniture, rooms = [{"at": chair, "size": [0.45, 0.45]}], {"hall": [1, 1.2], "den": [4, 1.2]}
        return write_world(tmp_path, 5, walls=walls, doors=doors, furniture=furniture, rooms=rooms)

    run("map the house", world([2.2, 1.9]), tmp_path)
    report = run("clean the hall and the den", world([1.8, 0.9], shuts_after_s=20), tmp_path, out=tmp_path)
    assert (report["status"], report["docked"], report["on_saved_map"]) == ("partial", True, True)
    assert [event["ok"] for event in report["events"]] == [True, False]
    assert min(math.dist(point, (2.2, 1.9)) for point in truth(tmp_path)[:, 1:3]) < 0.2
