"""The real serial code against emulated devices, in real time. How quick the stops are is in benchmarks/."""

import contextlib
import math
import os
import random
import signal
import time

import numpy as np
import pytest
import serial
from helpers import cli, coverage, truth, write_world
from hypothesis import given
from hypothesis import strategies as st
from rigs import changed, emulated, report_of, running, small_room, until
from robot_agent_hardware.profile import READY, load_profile, save_profile
from robot_agent_sim.emulators import roomba

from robot_agent.errors import InputError
from robot_agent.gridmap import read_map


def test_a_create2_with_an_ld19_cleans_a_room_through_noise_and_unplugging(tmp_path):
    world, out = small_room(tmp_path), tmp_path / "out"
    with emulated("create2-ld19", world, tmp_path) as rig:
        with running("clean the house", rig, tmp_path, "--record", out / "run.mcap") as process:
            for cable in (rig.base, rig.lidar):
                until(lambda: rig.cruising() and rig.wheels.power != "off")
                cable.noise = random.Random(0).randbytes(300)
                time.sleep(1)
                rig.lidar.muted = True  # a Roomba that is unplugged while moving would drive on
                until(lambda: not rig.moving())
                cable.unplug()
                time.sleep(1)
                cable.plug()
                rig.lidar.muted = False
            report = report_of(process)
        assert rig.base.device.mode == roomba.PASSIVE and 0 < rig.base.device.full_s < 5
    assert (report["status"], report["docked"], rig.facts["docked"]) == ("done", True, True)
    assert coverage(world, tmp_path) >= 0.9
    assert cli("replay", out / "run.mcap")[1]["status"] == "done"


@pytest.mark.parametrize(
    "profile",
    [
        changed("arduino-rplidar-a1"),
        changed("ugv-rover-ld19", lidar={"driver": "rplidar-a2", "upside_down": True}),
        changed("wave-rover-rplidar-c1"),
    ],
    ids=lambda profile: profile.base.driver,
)
@pytest.mark.slow
def test_other_builds_map_and_drive_a_route(tmp_path, profile):
    world = write_world(tmp_path, dock=[0.6, 0.6, 90], furniture=[{"at": [2.7, 2.1], "size": [0.5, 0.5]}])
    with emulated(profile, world, tmp_path) as rig:
        with running("go to room 1", rig, tmp_path, "--out", tmp_path / "out") as process:
            report = report_of(process)
    assert report["status"] == "done" and {"cliff sensors", "dock", "vacuum"} <= set(report["lacks"])
    assert math.dist(truth(tmp_path)[-1, 1:3], (1.4, 1.2)) < 0.4 and rig.facts["bumps"] == 0
    grid = read_map(tmp_path / "out/map.yaml")
    ahead, right = (grid.frame.centres(grid.occupied) * (1, -1)).max(axis=0)
    assert (ahead, right) == pytest.approx((1.75, 2.35), abs=0.15)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=lambda number: number.name)
def test_the_wheels_stop_whatever_becomes_of_the_agent(tmp_path, number):
    with (
        emulated("create2-ld19", write_world(tmp_path), tmp_path) as rig,
        running("clean the house", rig, tmp_path) as process,
    ):
        until(lambda: rig.cruising() and rig.wheels.power != "off")
        os.killpg(process.pid, number)
        until(lambda: not rig.moving() and rig.wheels.power == "off")
        if number == signal.SIGSTOP:
            process.kill()
        until(lambda: rig.base.device.mode == roomba.PASSIVE and not rig.base.device._streaming)
        assert not rig.moving()


def test_an_rplidar_that_reports_a_fault_is_reset(tmp_path):
    with emulated("create2-rplidar-a1", small_room(tmp_path), tmp_path) as rig:
        rig.lidar.device.health = 2
        assert any(cli("probe", "rplidar-a1", rig.lidar.link)[1]["ranges"])


def test_probe(tmp_path):
    with emulated("create2-ld19", write_world(tmp_path, dock=[0.255, 0.6, 180]), tmp_path) as rig:
        for _ in range(4):  # dropouts are random, and a turn may have none
            status, scan = cli("probe", "ld19", rig.lidar.link)
            if status or None in scan["ranges"]:
                break
        assert cli("probe", "create2", rig.base.link)[1]["charging"]
    left = [r for angle, r in zip(scan["angles"], scan["ranges"], strict=True) if r and abs(angle - math.pi / 2) < 0.1]
    assert status == 0 and np.median(left) == pytest.approx(0.55, abs=0.02) and None in scan["ranges"]


def test_doctor_names_the_fix(tmp_path):
    def findings(**sections):
        save_profile(changed(str(rig.profile_file), **sections), tmp_path / "wrong.yaml")
        status, report = cli("doctor", "--robot", tmp_path / "wrong.yaml")
        return status, " ".join(row["finding"] for row in report["checks"] if not row["ok"])

    with emulated("create2-rplidar-a1", write_world(tmp_path), tmp_path) as rig:
        assert findings() == (0, "")
        _, told = findings(base={"port": str(tmp_path / "gone")}, lidar={"baud": 460_800})
        assert "doesn't exist" in told and "baud: 115200" in told
        with serial.Serial(str(rig.base.link), exclusive=True):
            assert "busy" in findings()[1]


def test_no_permission_names_the_group(monkeypatch):
    from robot_agent_drivers import port

    def refuse(*_, **__):
        raise serial.SerialException(13, "denied")

    monkeypatch.setattr(port.serial, "Serial", refuse)
    with pytest.raises(InputError, match="dialout"):
        port.open_port("anywhere", 9600)


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.slow
def test_calibrate_finds_what_the_profile_has_wrong(tmp_path, swapped):
    real = changed(
        "arduino-rplidar-a1", base={"wheel_scale": 1.2, "track_m": 0.26, "swap_wheels": swapped}, lidar={"yaw_deg": 170}
    )
    real.lidar.x_m = 0.08
    world = write_world(tmp_path, 4, 3.2, dock=[1.7, 1.5, 20])
    with emulated(real, world, tmp_path) as rig:
        believed = changed(
            str(rig.profile_file), base={"wheel_scale": 1, "track_m": 0.297, "swap_wheels": False}, lidar={"yaw_deg": 0}
        )
        believed.lidar.x_m = 0
        save_profile(believed, tmp_path / "believed.yaml")
        status, report = cli("calibrate", "--robot", tmp_path / "believed.yaml", "--out", tmp_path / "tuned.yaml")
    if swapped:
        assert status == 2 and "swap_wheels: true" in report["message"]
    else:
        tuned = load_profile(str(tmp_path / "tuned.yaml"))
        assert (tuned.base.wheel_scale, tuned.base.track_m) == pytest.approx((1.2, 0.26), rel=0.06)
        assert tuned.lidar.yaw_deg == pytest.approx(170, abs=3)
        assert (tuned.lidar.x_m, tuned.lidar.y_m) == pytest.approx((0.08, 0), abs=0.02)


@pytest.mark.parametrize("name", [path.stem for path in READY.glob("*.yaml")])
def test_ready_profiles_load(name):
    assert ("cliff sensors" in load_profile(name).for_agent().lacks) != name.startswith(("create2", "turtlebot4"))


@given(st.sampled_from(["radius_m: 0.174", "driver: ld19", "track_m: 0.235", "version: 1"]), st.text(max_size=12))
def test_any_profile_loads_or_is_refused(tmp_path_factory, field, value):
    path = tmp_path_factory.getbasetemp() / "robot.yaml"
    text = (READY / "create2-ld19.yaml").read_text().replace(field, f"{field.split()[0]} {value}")
    path.write_bytes(text.encode(errors="replace"))
    with contextlib.suppress(InputError):
        assert 0 < load_profile(str(path)).for_agent().radius_m <= 0.5
