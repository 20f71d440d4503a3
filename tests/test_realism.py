"""The agent on flawed robots and in awkward homes. It is told none of it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import cli, coverage, run, truth, write_world
from robot_agent_sim.body import SimBody, open_body
from robot_agent_sim.flaws import Flaws, draw_flaws

from robot_agent.belief.movers import Movers
from robot_agent.belief.occupancy import Occupancy
from robot_agent.body import BodyOptions, Command, Pose, Scan
from robot_agent.operations import drops
from robot_agent.operations.context import Context
from robot_agent.owner import Owner
from robot_agent.perception.scan import Cloud
from robot_agent.safety.wheels import Wheels

CLEAN = "clean the house"
DOORWAY = [[[2.4, 0], [2.4, 0.8]], [[2.4, 1.7], [2.4, 2.4]]]
BOX = [{"at": [1.6, 2.15], "size": [0.8, 0.4]}]


def staged(flaws=None, **changes):
    return lambda options: open_body(replace(options, **changes), flaws)


@pytest.mark.parametrize(
    ("flaws", "name", "value", "within"),
    [
        (Flaws(0.1, 0.05), "delay_s", 0.15, 0.01),
        (Flaws(0.2, 0.1), "delay_s", 0.3, 0.01),
        (Flaws(dead_band_m_s=0.05), "dead_band_m_s", 0.05, 0.011),
        (Flaws(sweep_s=0.2), "sweep_s", 0.2, 0.02),
        (Flaws(sweep_s=-0.15), "sweep_s", -0.15, 0.02),
        (Flaws(lidar_yaw_rad=math.radians(3)), "lidar_yaw_deg", 3, 0.4),
        (Flaws(wheel_error=0.12), "wheel_scale", 0.89, 0.03),
    ],
)
def test_a_flaw_is_learned_and_does_no_harm(tmp_path, flaws, name, value, within):
    world = write_world(tmp_path, furniture=BOX)
    report = run(CLEAN, world, tmp_path, out=tmp_path, opener=staged(flaws))
    assert (report["status"], report["docked"]) == ("done", True) and report["bumps"] <= 2
    assert report["calibration"][name] == pytest.approx(value, abs=within) and coverage(world, tmp_path) > 0.97
    assert not any("person or pet" in reason for reason in report["safety_interventions"])
    assert run("go home", world, tmp_path, opener=staged(flaws))["calibration"] == report["calibration"]


def test_an_ideal_robot_learns_no_flaws_and_unlearns_those_of_another(tmp_path):
    world = write_world(tmp_path)
    run(CLEAN, world, tmp_path, 3, opener=staged(realism="harsh"))
    learned = run(CLEAN, world, tmp_path)["calibration"]
    assert (learned["delay_s"], learned["sweep_s"]) == (0, 0) and learned["dead_band_m_s"] <= 0.01
    assert abs(learned["lidar_yaw_deg"]) < 0.4


def test_harsh_robots_differ_by_seed_alone():
    assert draw_flaws("harsh", 1) == draw_flaws("harsh", 1) != draw_flaws("harsh", 2)
    assert draw_flaws("ideal", 1) == Flaws()


@pytest.mark.parametrize("seed", [0, 1])
def test_a_slow_robot_neither_falls_nor_sticks_at_the_stairs(tmp_path, seed):
    world = write_world(tmp_path, drops=[{"at": [2.45, 1.65], "size": [1.0, 1.4]}])
    report = run(CLEAN, world, tmp_path, seed, opener=staged(Flaws(0.2, 0.1, 0.05, 0.2)))
    assert (report["status"], report["docked"], report["fell"]) == ("done", True, False)


def test_a_mirror_is_a_wall_and_stays_one(tmp_path):
    walls = [[[2.4, 0], [2.4, 2.2]], [[2.4, 3.1], [2.4, 3.4]]]
    world = write_world(tmp_path, 4.4, 3.4, walls=walls, mirrors=[{"between": [[2.35, 0.4], [2.35, 1.8]]}])
    for touches in (True, False):
        report = run(CLEAN, world, tmp_path, out=tmp_path)
        assert (report["status"], len(report["rooms"])) == ("done", 2) and report["bumps"] <= 2
        assert coverage(world, tmp_path) > 0.97
        x, y = truth(tmp_path)[:, 1:3].T
        assert (x[(x < 2.35) & (y > 0.4) & (y < 1.8)].max() > 2.35 - 0.18) == touches
    with Context(tmp_path) as context:
        grid = context.stored_map().occupancy.grid()
    wall = grid.frame.centres(grid.occupied)
    along = np.sort(wall[abs(wall[:, 0] - 2.35) < 0.05, 1])
    assert np.diff(along[along < 2.2]).max() < 0.06 and grid.frame.centres(grid.free)[:, 0].max() < 4.45


def test_a_doorway_that_looks_like_a_mirror_is_driven_through(tmp_path):
    world = write_world(tmp_path, 4.7, walls=DOORWAY)
    assert run(CLEAN, world, tmp_path, out=tmp_path)["status"] == "done" and coverage(world, tmp_path) > 0.97


@pytest.mark.slow
def test_a_dark_rug_is_reported_and_its_mark_can_be_cleared(tmp_path):
    world = write_world(tmp_path, 5, walls=DOORWAY, carpets=[{"at": [2.4, 1.25], "size": [0.5, 1.2], "black": True}])
    report = run(CLEAN, world, tmp_path)
    assert report["status"] == "partial" and "behind a drop or a dark rug" in report["message"]
    assert report["unreached"][0]["area_m2"] > 4 and report["unreached"][0]["x"] > 2.4
    [edge] = cli("drops", "--state", tmp_path)[1]["drops"]
    assert edge["x"] == pytest.approx(2.15, abs=0.1) and cli("drops", "clear", 2, "--state", tmp_path)[0] == 2
    with Context(tmp_path) as context:
        drops.confirm_drop(context, 1)
    assert run(CLEAN, world, tmp_path)["status"] == "done"

    world = write_world(tmp_path, 5, walls=DOORWAY)
    assert cli("drops", "clear", 1, "--state", tmp_path)[0] == 0
    assert run(CLEAN, world, tmp_path, out=tmp_path)["status"] == "done" and coverage(world, tmp_path) > 0.97


def test_a_real_drop_that_was_cleared_is_found_again(tmp_path):
    world = write_world(tmp_path, drops=[{"at": [2.55, 1.85], "size": [0.8, 1.0]}])
    run(CLEAN, world, tmp_path)
    with Context(tmp_path) as context:
        drops.clear_drop(context, "all")
        report = run(CLEAN, world, tmp_path, opener=staged(realism="typical"))
        assert not report["fell"] and report["docked"] and drops.list_drops(context)["drops"]


@pytest.mark.parametrize(
    ("dock", "beacon"),
    [(Pose(0.255, 1.45, math.pi), True), (Pose(0.255, 0.35, math.pi), True), (Pose(0.8, 2.145, math.pi / 2), True),
     (Pose(0.255, 0.8, math.pi), False)],
)  # fmt: skip
def test_a_dock_that_was_moved_is_found_and_remembered(tmp_path, monkeypatch, dock, beacon):
    world = write_world(tmp_path, furniture=[{"at": [2.4, 0.3], "size": [0.8, 0.4]}])
    run("map the house", world, tmp_path)
    if not beacon:
        monkeypatch.setattr(SimBody, "sense", lambda body, sense=SimBody.sense: replace(sense(body), dock_beam=None))
    report = run(
        "go home", world, tmp_path, opener=staged(Flaws(0.1, 0.05, 0.05), start=Pose(2.3, 1.5, 1), dock_at=dock)
    )
    assert (report["status"], report["docked"], report["on_saved_map"]) == ("done", True, True)
    with Context(tmp_path) as context:
        assert context.stored_map().dock.distance_m(dock) < 0.06


def test_the_flags_reach_the_simulator(tmp_path):
    words = ("run", "map the house", "--world", write_world(tmp_path), "--no-camera", "--state", tmp_path)
    status, report = cli(*words, "--start", 9, -1, 0)
    assert status == 2 and "--start" in report["message"]
    status, report = cli(*words, "--realism", "typical", "--start", 2, 1, -90, "--out", tmp_path / "out")
    assert (status, report["docked"], report["calibration"]["delay_s"]) == (0, True, 0.15)
    assert truth(tmp_path / "out")[0, 1:4] == pytest.approx((2, 1, -math.pi / 2), abs=0.01)


def swap_wheels(monkeypatch):
    def sense(body, sense=SimBody.sense):
        x, y, yaw = (percept := sense(body)).odometry
        return replace(percept, odometry=Pose(x, -y, -yaw))

    def act(body, command: Command, act=SimBody.act):
        act(body, replace(command, turn_rad_s=-command.turn_rad_s))

    monkeypatch.setattr(SimBody, "sense", sense)
    monkeypatch.setattr(SimBody, "act", act)


@pytest.mark.parametrize(
    ("degrees", "words"),
    [(90, "add 90 to the LiDAR's `yaw_deg`"), (-45, "add -45"), (180, "reverse_wheels"), (0, "swap_wheels")],
)
def test_a_wrong_setting_is_named_within_a_metre(tmp_path, monkeypatch, degrees, words):
    if not degrees:
        swap_wheels(monkeypatch)
    flaws = Flaws(0.1, 0.05, sweep_s=0.1, lidar_yaw_rad=math.radians(degrees))
    report = run(CLEAN, "studio", tmp_path, out=tmp_path, opener=partial(open_body, flaws=flaws))
    assert report["status"] == "failed" and words in report["message"]
    assert np.hypot(*np.diff(truth(tmp_path)[:, 1:3], axis=0).T).sum() < 1


def test_a_robot_that_stands_still_says_why(tmp_path, monkeypatch):
    def sense(body, sense=SimBody.sense):
        scan = (percept := sense(body)).scan
        return replace(percept, scan=Scan(scan.time_s, scan.angles_rad[:14], scan.ranges_m[:14]))

    monkeypatch.setattr(SimBody, "sense", sense)
    monkeypatch.setattr("robot_agent.runtime.task.PROGRESS_EVERY_S", 0)
    report = run(CLEAN, "studio", tmp_path, owner=Owner((said := []).append))
    assert report["status"] == "failed" and "blind_deg" in report["message"] and any("blind_deg" in s for s in said)


def test_wheels_that_do_not_turn_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr("robot_agent.runtime.task.PROGRESS_EVERY_S", 0)
    world = write_world(tmp_path, traps=[{"at": [0.5, 1.2], "size": [0.2, 1]}])
    run(CLEAN, world, tmp_path, owner=Owner((said := []).append))
    assert any("the wheels don't turn" in text for text in said)


@pytest.mark.parametrize("flaws", [Flaws(0.1, 0.05), Flaws(0.2, 0.1)])
def test_the_speed_for_a_delay_stops_at_any_corner_of_a_stairwell(tmp_path, flaws):
    world, rng = write_world(tmp_path, 5, 5, drops=[{"at": [3, 3], "size": [1, 1]}]), np.random.default_rng(0)
    body = open_body(BodyOptions(str(world), camera=False), flaws)
    forward = Command(Wheels(flaws.reading_delay_s + flaws.command_delay_s).fastest_m_s(body.profile), expires_s=1e9)
    for _ in range(60):
        body.carry_to(Pose(2.5, 2.5, rng.uniform(-0.3, 1.87)).then(Pose(*rng.uniform((-0.42, -0.2), (-0.39, 0.2)))))
        for _ in range(3):
            body.sense(), body.act(Command())
        for _ in range(35):
            if any(body.sense().cliffs):
                break
            body.act(forward)
        for _ in range(6):
            body.act(Command())
    assert not body.close(None)["fell"]


def test_a_pet_that_brushes_a_wall_does_not_bring_it_to_life():
    wall, occupancy, movers = np.column_stack([np.arange(-2, 2, 0.02), np.ones(200)]), Occupancy(), Movers()
    for _ in range(9):
        occupancy.add(Cloud(wall, (0, 0), True), Pose())
    pet = np.column_stack([np.arange(-0.06, 0.07, 0.02), np.full(7, 0.87)])
    for tick in range(90):
        movers.scan(np.vstack([wall, pet]), Pose(), occupancy, tick / 5)
    assert 0.06 < np.abs(movers.points[:, 0]).max() < 0.6


def test_someone_who_stops_to_rest_is_given_room(scene):
    scene.walker("person", (1.8, 2.5), (1.8, 1.5), speed_m_s=0.5)
    scene.at(13, lambda: scene.move("person", (1.8, 1.5)))
    run = scene.run_skill("def it():\n    wait(1)\n    drive(3)", realism="typical")
    assert 0.38 < run.distances_m((1.8, 1.5)).min() < 0.8


def test_a_robot_that_is_spun_round_keeps_its_heading(scene):
    scene.room(9, 7, furniture=[{"at": [6, 5], "size": [1, 0.6]}])
    scene.at(11, lambda: scene.carry_robot(*scene._body.true_pose.xy, 35))
    run = scene.run_skill("def it():\n    drive(1)\n    wait(0.2)\n    say(str(pose().heading_deg))")
    assert float(run.said[-1]) == pytest.approx(35, abs=2) and not run.report["notices"]
