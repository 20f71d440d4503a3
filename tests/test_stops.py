"""The emergency stop, things too close to measure, and workers that fail."""

import math
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import cli, run, truth
from hypothesis import given
from hypothesis import strategies as st
from rigs import serving, until
from robot_agent_sim.body import SimBody
from test_safety import AHEAD, ANGLES, OPEN, check

from robot_agent import messages
from robot_agent.body import Pose, Scan
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.perception.sync import Mount, OdometryLog
from robot_agent.safety.records import Wish
from robot_agent.store.database import Database

LEG = np.cos(ANGLES) > math.cos(0.2)


def fall_due(state):
    with Database(state).writing() as db:
        db.execute("UPDATE schedules SET last_s = 0, at = ?", (time.strftime("%H:%M"),))


def told(robot, words):
    return until(lambda: time.sleep(0.1) or [n for n in robot.status()["notices"] if words in n["text"]], 30)


def top_speed_m_s(out, from_s):
    path = truth(out)[10 * from_s :: 5]
    return np.hypot(*np.diff(path[:, 1:3], axis=0).T).max() / 0.5


def test_with_no_service_the_command_line_sets_reports_and_clears_the_stop(studio):
    cli("stop", "--state", studio)
    assert cli("status", "--state", studio)[1]["state"] == "stopped"
    assert run("go to the bathroom", "studio", studio)["status"] == "cancelled"
    cli("resume", "--state", studio)
    assert run("go to the bathroom", "studio", studio)["status"] == "done"


@pytest.mark.parametrize("served", [True, False])
def test_a_schedule_that_falls_due_during_a_stop_is_skipped(studio, served):
    cli("schedule", "add", "clean the house", "--at", time.strftime("%H:%M"), "--state", studio)
    cli("stop", "--state", studio)
    fall_due(studio)
    if not served:
        cli("resume", "--state", studio)
    with serving(studio) as robot:
        robot.post("resume")
        assert "clean the house" in told(robot, "skipped")[0]["text"] and robot.status()["job"] is None


def from_ros(ranges_m, mount):
    stamp = SimpleNamespace(stamp=SimpleNamespace(sec=10, nanosec=0))
    limits = {"range_min": 0.2, "range_max": 8.0, "angle_min": 0.0, "angle_increment": math.tau / 360}
    beams = messages.beams_of(SimpleNamespace(header=stamp, ranges=ranges_m, time_increment=0.0, **limits))
    (log := OdometryLog()).add(10.0, Pose())
    return replace(OPEN, scan=mount.scan(log.place(beams, mount), Pose(), 10.0, mount.too_close(beams)))


@pytest.mark.parametrize(
    ("range_m", "heeded"), [(-math.inf, True), (0.176, True), (0.03, True), (0.0, False), (math.nan, False)]
)
def test_what_is_too_close_to_measure_is_not_driven_into(range_m, heeded):
    ranges_m = np.where(LEG, range_m, 3.0)
    percepts = [from_ros(ranges_m, Mount(body_radius_m=0.14))]
    percepts += [replace(OPEN, scan=Scan(10.0, ANGLES, ranges_m))] * (range_m != 0.176)
    for percept in percepts:
        assert check(AHEAD, percept).command.speed_m_s == (0 if heeded else 0.3)
        assert check(Wish(0.0, 1.0), percept).command.turn_rad_s == 1, "it can still turn away"


@given(st.lists(st.integers(0, 359), max_size=2), st.sampled_from([-math.inf, 0.01, 0.1]))
def test_stray_beams_do_not_hold_the_robot(beams, range_m):
    ranges_m = np.full(360, 3.0)
    ranges_m[beams] = range_m
    for percept in (from_ros(ranges_m, Mount()), replace(OPEN, scan=Scan(10.0, ANGLES, ranges_m))):
        assert check(AHEAD, percept).command.speed_m_s == 0.3


def test_the_robots_own_post_and_blind_sectors_are_not_obstacles():
    post = np.where(np.cos(ANGLES) > math.cos(0.06), 0.06, 3.0)
    assert check(AHEAD, from_ros(post, Mount(body_radius_m=0.14))).command.speed_m_s == 0.3
    mast = np.where(LEG, -math.inf, 3.0)
    assert check(AHEAD, from_ros(mast, Mount(blind_rad=((-0.3, 0.3),)))).command.speed_m_s == 0.3


def test_a_lidar_with_a_bad_beam_still_cleans(studio, monkeypatch):
    def sense(body, sense=SimBody.sense):
        (percept := sense(body)).scan.ranges_m[[0, 40]] = -math.inf, 0.02
        return percept

    monkeypatch.setattr(SimBody, "sense", sense)
    report = run("clean the bathroom", "studio", studio)
    assert (report["status"], report["docked"]) == ("done", True)


def broken(*_, **__):
    raise MemoryError("a worker fails")


@pytest.mark.parametrize(
    "worker", ["perception.vision.Vision.look", "perception.vision.Vision.detect", "belief.slam.tracker.find_loop"]
)
def test_a_failed_worker_slows_the_robot_and_is_reported(studio, tmp_path, monkeypatch, vision, worker):
    monkeypatch.setattr(f"robot_agent.{worker}", broken)
    report = run("go to the bathroom", "studio", studio, camera="vision" in worker, out=tmp_path)
    assert report["status"] == "done" and "has failed" in report["notices"][0]
    assert top_speed_m_s(tmp_path, 12) < 0.14


@pytest.mark.parametrize("worker", ["motion.pilot.route", "belief.occupancy.Occupancy.of_keyframes"])
def test_a_job_outlives_its_map_workers(studio, monkeypatch, worker):
    monkeypatch.setattr("robot_agent.belief.factors.layout.REDRAW_M", 1e-9)
    monkeypatch.setattr("robot_agent.belief.slam.tracker.OPTIMISE_EVERY", 0)
    monkeypatch.setattr(f"robot_agent.{worker}", broken)
    report = run("spot clean the desk", "studio", studio)
    assert report["status"] == "done" and "has failed" in report["notices"][0]


def test_a_failure_to_plan_the_way_out_of_a_keep_out_stops_the_robot_and_is_told(studio, monkeypatch):
    monkeypatch.setattr("robot_agent.motion.leave.route_to_nearest", broken)
    with Context(studio) as context:
        context.library.put("it", parse_skill("def it():\n    go('bathroom'); keep_away('bathroom')"), "", "")
    report = run("it", "studio", studio)
    assert (report["status"], report["needs_help"]) == ("failed", True) and "has failed" in report["message"]


def test_with_no_vision_models_the_robot_goes_slowly(studio, tmp_path):
    missing = {"ROBOT_AGENT_MODELS": str(tmp_path / "none"), "ROBOT_AGENT_CACHE": str(tmp_path / "cache")}
    _, report = cli("run", "go to the bathroom", "--world", "studio", "--state", studio, "--out", tmp_path, env=missing)
    assert report["status"] == "done" and top_speed_m_s(tmp_path, 0) < 0.14
    assert report["notices"] == ["the vision models are missing"]
