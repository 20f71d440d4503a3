"""Whole goals in the simulator, judged by its ground truth."""

import json
import math
import os
import signal
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from growth import floor_of
from helpers import COMMAND, cli, coverage, run, truth, write_map, write_world
from PIL import Image
from robot_agent_sim.body import SimBody

from robot_agent.belief import saved
from robot_agent.body import Command
from robot_agent.errors import InputError
from robot_agent.gridmap import read_map
from robot_agent.motion import charging
from robot_agent.operations import places
from robot_agent.operations.context import Context
from robot_agent.store.database import Database


def test_an_unseen_home_is_mapped_cleaned_and_remembered(tmp_path):
    status, report = cli("run", "Clean the house.", "--world", "studio", "--state", tmp_path, "--out", tmp_path)
    assert (status, report["status"], report["docked"], report["on_saved_map"]) == (0, "done", True, False)
    assert coverage("studio", tmp_path) > 0.95
    assert json.loads((tmp_path / "report.json").read_text())["tick_ms_p99"] == report["tick_ms_p99"]
    assert Image.open(tmp_path / "run.png").width > 800
    grid = read_map(tmp_path / "map.yaml")
    assert grid.free[grid.frame.index((4.4, 1.4))] and not grid.free[grid.frame.index((3.5, 0.6))]
    rooms = {room["name"]: room for room in cli("rooms", "--state", tmp_path)[1]["rooms"]}
    assert 3 < rooms["bathroom"]["area_m2"] < 5 and rooms["bathroom"]["dirt"] < 0.2

    report = run("clean the bathroom", "studio", tmp_path, seed=1, out=tmp_path)
    path = truth(tmp_path)
    assert report["status"] == "done" and report["on_saved_map"] and path[path[:, 4] > 0, 1].min() > 3.25


def test_a_rotated_map_with_unnamed_rooms_keeps_names_through_remapping(tmp_path):
    grey = np.full((50, 100), 254, np.uint8)
    grey[:16, 60:62] = grey[33:, 60:62] = 0
    world = write_map(tmp_path, grey, origin=[5, -2, 0.6])
    assert {room["name"] for room in run("map the house", world, tmp_path)["rooms"]} == {"room 1", "room 2"}
    assert cli("rooms", "name", "2", "Pantry", "--state", tmp_path)[0] == 0
    report = run("go to the pantry", world, tmp_path, remap=True, out=tmp_path)
    assert report["status"] == "done" and not report["on_saved_map"] and not report["docked"]
    assert read_map(world).frame.origin.inward(truth(tmp_path)[-1, 1:3])[0] > 3.2


def test_a_room_that_only_a_few_beams_have_crossed_is_explored(tmp_path):
    assert len(run("map the house", floor_of(2, 2, tmp_path), tmp_path)["rooms"]) == 4


@pytest.mark.parametrize("gap_m, passes", [(0.345, False), (0.38, True)])
def test_a_gap_is_entered_only_with_room_to_spare(tmp_path, gap_m, passes):
    world = write_world(tmp_path, 2.6, 1.8, walls=[[[1.6, 0], [1.6, 0.65]], [[1.6, 0.75 + gap_m], [1.6, 1.8]]])
    report = run("clean the house", world, tmp_path, out=tmp_path)
    assert (report["docked"], report["bumps"], truth(tmp_path)[:, 1].max() > 2) == (True, 0, passes)


def test_another_home_gets_a_map_of_its_own(studio, tmp_path):
    assert not run("map the house", write_world(tmp_path, 2.2, 2.9), studio)["on_saved_map"]
    assert run("dock", "studio", studio)["on_saved_map"]


def test_one_seed_gives_one_run(tmp_path):
    for name in "ab":
        run("map the house", "studio", tmp_path / name, seed=5, out=tmp_path / name)
    assert np.array_equal(truth(tmp_path / "a"), truth(tmp_path / "b"))


def test_edges_and_spots_clean_only_there(studio, tmp_path):
    assert run("do the edges of the bathroom", "studio", studio, out=tmp_path)["status"] == "done"
    swept = truth(tmp_path)[truth(tmp_path)[:, 4] > 0, 1:3]
    assert len(swept) > 100 and np.hypot(*(swept - (4.35, 1.0)).T).min() > 0.4
    places.place_thing(Context(studio), "rug", 1.8, 1.6)
    assert run("spot clean the rug", "studio", studio, out=tmp_path)["status"] == "done"
    swept = truth(tmp_path)[truth(tmp_path)[:, 4] > 0, 1:3]
    assert len(swept) > 100 and np.hypot(*(swept - (1.8, 1.6)).T).max() < 1.0


def test_a_keep_out_is_never_touched(tmp_path):
    mask = write_map(tmp_path, np.zeros((16, 16), np.uint8), origin=[1.6, 0.3, 0.4])
    report = run("clean the house", write_world(tmp_path), tmp_path, keep_out=mask, out=tmp_path)
    local = read_map(mask).frame.origin.inward(truth(tmp_path)[:, 1:3])
    assert 0.17 < np.hypot(*np.maximum(np.abs(local - 0.4) - 0.4, 0).T).min() < 0.3
    assert report["status"] == "done" and report["docked"]
    with pytest.raises(InputError, match="covers the dock"):
        run("dock", "studio", tmp_path, keep_out=write_map(tmp_path, np.zeros((40, 40), np.uint8)))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_stairwell_is_found_and_remembered(tmp_path, seed):
    world = write_world(tmp_path, drops=[{"at": [1.9, 0.55 + 0.6 * seed], "size": [0.9, 1.0]}])
    report = run("clean the house", world, tmp_path, seed, out=tmp_path)
    assert not report["fell"] and report["docked"] and coverage(world, tmp_path) > 0.85
    assert len(saved.load(Database(tmp_path), 1).hazards.cliffs) > 10


def test_a_low_battery_recharges_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(charging, "RESUME_PERCENT", 16)
    world = write_world(tmp_path)
    report = run("clean the house", world, tmp_path, battery=12.8, out=tmp_path)
    assert (report["status"], report["recharges"], report["docked"]) == ("done", 1, True)
    assert coverage(world, tmp_path) > 0.95


def test_a_shut_door_is_reported_and_tried_again_next_time(tmp_path):
    def world(closed):
        walls, door = [[[3, 0], [3, 0.7]], [[3, 1.6], [3, 2.4]]], {"between": [[3, 0.7], [3, 1.6]], "closed": closed}
        return write_world(tmp_path, 5, walls=walls, doors=[door], rooms={"hall": [1.5, 1.2], "den": [4, 1.2]})

    assert run("go to the den", world(False), tmp_path)["status"] == "done"
    report = run("clean the den", world(True), tmp_path)
    assert (report["status"], report["docked"]) == ("failed", True) and "den" in report["message"]
    assert run("clean the den", world(False), tmp_path)["status"] == "done"


def test_jammed_wheels_end_after_bounded_tries(studio, monkeypatch):
    act = SimBody.act
    monkeypatch.setattr(SimBody, "act", lambda body, command: act(body, command if body._time_s < 8 else Command()))
    report = run("clean the house", "studio", studio)
    assert report["status"] == "failed" and "Stuck" in report["message"] and report["sim_seconds"] < 200


@pytest.mark.parametrize(("back_s", "status"), [(12, "done"), (math.inf, "failed")])
def test_a_silent_lidar_stops_the_robot_until_it_is_back(studio, tmp_path, monkeypatch, back_s, status):
    sense = SimBody.sense
    monkeypatch.setattr(
        SimBody, "sense", lambda s: replace(sense(s), scan=None) if 7 < s._time_s < back_s else sense(s)
    )
    assert run("go to the bathroom", "studio", studio, out=tmp_path)["status"] == status
    path = truth(tmp_path)
    assert np.ptp(path[60:70, 1]) > 0.1 and np.ptp(path[75:118, 1:3], axis=0).max() < 0.002


@pytest.mark.slow
def test_ctrl_c_stops_the_robot_and_keeps_the_map(tmp_path):
    command = [*COMMAND, "run", "clean the house", "--state", tmp_path, "--out", tmp_path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        next(line for line in process.stderr if line.startswith(b"cleaning"))
        os.killpg(process.pid, signal.SIGINT)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["status"]) == (1, "cancelled")
    assert np.ptp(truth(tmp_path)[-2:, 1:3], axis=0).max() < 0.002
    assert len(places.list_places(Context(tmp_path))["rooms"]) == 5


@pytest.mark.parametrize(
    "words",
    [["run"], ["fly"], ["run", " "], ["run", "dock", "--world", "castle"], ["run", "dock", "--seed", "-1"], ["rooms"]],
)
def test_bad_input_is_one_message_and_status_2(tmp_path, words):
    status, report = cli(*words, "--state", tmp_path)
    assert status == 2 and report["status"] == "error" and "\n" not in report["message"]


def test_with_no_model_and_no_network_the_nearest_skills_are_listed(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty"), "ROBOT_AGENT_CACHE": str(tmp_path)}
    status, report = cli("run", "go home", "--state", tmp_path, env=offline)
    assert (status, report["lacks"]) == (0, ["vision models"])
    status, report = cli("run", "fill up that battery", "--state", tmp_path, env=offline)
    assert (status, report["status"], report["nearest"][0]["name"]) == (1, "unavailable", "recharge")


@pytest.mark.parametrize("off_m", [0.09, -0.09])
def test_the_beacon_finds_a_dock_that_the_map_has_wrong(studio, tmp_path, monkeypatch, off_m):
    from robot_agent.geometry import Pose
    from robot_agent.runtime.robot import Robot

    def sense(body, sense=SimBody.sense):
        x, y, _ = body.from_dock
        return replace(sense(body), dock_beam=None if x < -1 else 0 if abs(y) < 0.015 else 1 if y > 0 else -1)

    def start_job(robot, start=Robot.start_job):
        start(robot)
        robot.agent.belief.floor_map.dock = robot.agent.belief.floor_map.dock.then(Pose(0, off_m))

    monkeypatch.setattr(SimBody, "sense", sense)
    monkeypatch.setattr(Robot, "start_job", start_job)
    assert run("spot clean the desk", "studio", studio, out=tmp_path)["docked"] and not truth(tmp_path)[-1, 4]
