import math

import numpy as np
import pybullet
import pytest
from helpers import write_world
from robot_agent_sim import lidar
from robot_agent_sim.body import open_body
from robot_agent_sim.worldfile import load_world

from robot_agent.body import BodyOptions, Command


def drive(body, speed, turn, seconds, power="off"):
    percepts = []
    for _ in range(round(seconds * 10)):
        body.act(Command(speed, turn, power, math.inf))
        percepts.append(body.sense())
    return percepts


def facing_out(folder, **content):
    body = open_body(BodyOptions(str(write_world(folder, **content)), camera=False))
    drive(body, 0, math.pi / 2, 2.05)
    return body


def test_the_lidar_agrees_with_pybullets_rays():
    body = open_body(BodyOptions("flat", camera=False))
    x, y, angles = 3.0, 2.0, np.arange(360) * math.tau / 360 + 0.003
    ends = [(x + 8 * math.cos(a), y + 8 * math.sin(a), lidar.HEIGHT_M) for a in angles]
    hits = pybullet.rayTestBatch([(x, y, lidar.HEIGHT_M)] * 360, ends, physicsClientId=body._physics.id)
    ours = lidar.cast(lidar.outlines(load_world("flat", 0.17).solids), x, y, 0.003, 360)
    body.close(None)
    assert ours == pytest.approx([8 * hit[2] for hit in hits], abs=0.002)


def test_odometry_is_a_few_percent_off_and_scans_have_dropouts(tmp_path):
    body = facing_out(tmp_path)
    before, start = body.sense().odometry, body._pose
    percepts = drive(body, 0.3, 0, 6)
    assert 0.005 < abs(before.distance_m(percepts[-1].odometry) / start.distance_m(body._pose) - 1) < 0.05
    assert 0.01 < np.mean([np.isinf(percept.scan.ranges_m) for percept in percepts]) < 0.03
    body.close(None)


def test_a_low_thing_is_felt_but_not_seen(tmp_path):
    body = facing_out(tmp_path, things=[{"at": [1.5, 1.2], "size": [0.2, 1.0]}])
    last = drive(body, 0.3, 0, 5)[-1]
    assert last.bump_rad == 0 and last.scan.ranges_m.min() > 0.9
    body.close(None)


def test_an_unguarded_robot_does_fall(tmp_path):
    body = facing_out(tmp_path, drops=[{"at": [2.2, 1.2], "size": [1.5, 2.3]}])
    assert any(any(percept.cliffs) for percept in drive(body, 0.3, 0, 6))
    assert body.close(None)["fell"]


def test_vacuuming_lifts_dirt_and_less_from_carpet(tmp_path):
    removed = []
    for carpets in ([], [{"at": [1.5, 1.2], "size": [3, 2.4]}]):
        body = facing_out(tmp_path, carpets=carpets)
        last = drive(body, 0.3, 0, 6, "normal")[-1]
        assert last.dirt > 0 and last.on_carpet == bool(carpets) and last.battery_percent < 100
        removed.append(body.close(None)["dirt_removed"])
    assert removed[0] > removed[1] > 0


def test_the_dock_charges_and_an_expired_command_moves_nothing():
    body = open_body(BodyOptions("studio", battery_percent=50))
    assert body.sense().frame.shape == (144, 256, 3)
    for _ in range(600):
        body.act(Command(-0.1, 0, "off", expires_s=0))
    assert body.sense().docked and body.sense().battery_percent > 50.4
    body.close(None)
