"""Drivers against real captures and garbage; emulators against captures and other people's clients."""

import json
import math
import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, needs_shared, write_world
from hypothesis import given
from hypothesis import strategies as st
from rigs import changed, emulated, until
from robot_agent_drivers import ld19, rplidar
from robot_agent_drivers.port import DeviceError
from robot_agent_hardware.bases import arduino, create2, waveshare
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.bases.protocol import Reading
from robot_agent_hardware.watchdog import Odometer
from robot_agent_sim.emulators import boards, lidars, roomba
from robot_agent_sim.emulators.wheels import Wheels

from robot_agent.body import Pose

CONFIG = BaseConfig(driver="any")


def captured(name):
    return [bytes.fromhex(line) for line in (SHARED / "data/captures" / name).read_text().splitlines()]


class Wire:
    """A port in memory, with a clock of its own."""

    port, baudrate = "wire", 57_600

    def __init__(self, device=None):
        self.device, self.now_s, self.to_host, self.to_device, self.pulses = device, 0.0, b"", b"", 0

    def write(self, data):
        self.to_device += data

    def read(self, _):
        data, self.to_host = self.to_host, b""
        return data

    def _pulse(self, level):
        self.pulses += level
        if isinstance(self.device, roomba.Roomba):
            self.device.pull_brc(level, self.now_s)

    rts = property(fset=_pulse)

    def run(self, driver, seconds, left=0.0, right=0.0, power="off", step_s=0.02):
        readings = []
        for _ in range(round(seconds / step_s)):
            self.now_s += step_s
            sent, self.to_device = self.to_device, b""
            self.to_host += self.device.step(sent, self.now_s)
            wheels = self.device._wheels
            wheels.left_m += wheels.left_m_s * step_s
            wheels.right_m += wheels.right_m_s * step_s
            readings += driver.exchange(left, right, power, self.now_s)
        return readings


@pytest.fixture
def oi():
    wheels = Wheels()
    wire = Wire(roomba.Roomba(wheels))
    driver = create2.Create2(wire, CONFIG)
    wire.run(driver, 1)
    return wheels, wire.device, wire, driver


@needs_shared
def test_drivers_read_the_captures():
    samples = ld19.Ld19().feed(captured("ld06/ld19_manual_packet.hex")[0])
    assert (samples[0], samples[1][1], samples[11]) == (
        pytest.approx((324.27, 0.224)),
        0.22,
        pytest.approx((334.7, 0.192)),
    )
    nodes = [rplidar.decode_node(node) for node in captured("rplidar/a1_nodes.hex")]
    assert nodes[0] == (162.421875, 0.3845) and nodes[3] == (352.046875, 0.88025)
    assert not any(rplidar.decode_node(node)[1] for node in captured("rplidar/a1_no_return_nodes.hex"))
    assert rplidar.request(rplidar.MOTOR, struct.pack("<H", 660)) == captured("rplidar/motor_pwm_660_request.hex")[0]
    text = (SHARED / "data/captures/create2/roomba770_charging_text.txt").read_bytes()
    frames = create2.Stream().feed(
        text.join([*captured("create2/spec_stream_frame.hex"), *captured("create2/roomba770_stream.hex")])
    )
    assert (len(frames), frames[0], frames[-1]) == (9, {29: 537, 13: 0}, {7: 0, 35: 2, 22: 16810})
    wire, folder = Wire(), SHARED / "data/captures/waveshare"
    wire.to_host = (folder / "ros_driver_two_readers.txt").read_bytes() + (
        folder / "ros_driver_moving.jsonl"
    ).read_bytes()
    _, *moves = waveshare.WaveshareRos(wire, CONFIG).exchange(0, 0, "off", 0)
    assert [sum(r.left_m for r in moves), sum(r.right_m for r in moves)] == pytest.approx([0.09, 0.08])


@needs_shared
def test_emulators_reproduce_the_captures():
    robot = roomba.Roomba(Wheels())
    assert robot.step(bytes((128, 131, 149, 3, 7, 35, 22)), 0) == captured("create2/roomba770_query_list.hex")[0]
    groups = captured("create2/roomba770_groups.hex")
    assert [len(robot.step(bytes((142, k)), 0)) for k in (0, 3, 6, 100, 101)] == list(map(len, groups))
    assert robot.step(bytes((148, 3, 7, 35, 22)), 0) == captured("create2/roomba770_stream.hex")[-1]
    robot.step(captured("create2/spec_commands.hex")[0], 0)
    assert (robot._wheels.left_m_s + robot._wheels.right_m_s) / 2 == pytest.approx(-0.2)
    packet = captured("ld06/ld19_manual_packet.hex")[0]
    assert lidars._remainder(packet[:-1]) == packet[-1]
    replies = captured("rplidar/a1_session_replies.hex")
    assert (
        lidars.Rplidar(np.ones_like, "a1").step(b"\xa5\x52\xa5\x20", 0)
        == replies[2] + replies[3] + captured("rplidar/scan_descriptor.hex")[0]
    )
    real = json.loads((SHARED / "data/captures/waveshare/ros_driver_at_rest.jsonl").read_text())
    assert list(json.loads(boards.Waveshare(Wheels(), True).step(b"", 1))) == list(real)


@pytest.mark.parametrize(
    ("driver", "model"), [("ld19", "LD19"), ("rplidar-a1", "RPLIDAR-A1"), ("rplidar-c1", "RPLIDAR-C1")]
)
def test_lds2d_reads_the_emulated_lidars(tmp_path, driver, model):
    from lds2d import Lidar

    world = write_world(tmp_path, dock=[0.255, 0.6, 180])
    with emulated(changed("create2-ld19", lidar={"driver": driver}), world, tmp_path) as rig:
        with Lidar.open(model, str(rig.lidar.link)) as lidar:
            points = [point for _, point in zip(range(1500), lidar.points(), strict=False)]
    for clockwise_deg, mm in ((90, 1750), (180, 2690), (270, 550)):
        near = [p.dist_mm for p in points if abs(p.angle_deg - clockwise_deg) < 4 and p.dist_mm]
        assert np.median(near) == pytest.approx(mm, abs=30)


def test_pyroombaadapter_drives_the_emulated_roomba(tmp_path):
    from pyroombaadapter import PyRoombaAdapter

    with emulated("create2-ld19", write_world(tmp_path), tmp_path, start=Pose(1.5, 1.2)) as rig:
        client = PyRoombaAdapter(str(rig.base.link))
        before = client.request_encoder_counts()
        client.send_drive_direct(right_mm_sec=-100, left_mm_sec=-50)
        until(lambda: rig.wheels.right_m < -0.1)
        client.send_drive_direct(0, 0)
        left, right = (
            (a - b + 32768) % 65536 - 32768 for a, b in zip(client.request_encoder_counts(), before, strict=True)
        )
        assert right < 1.5 * left < 0 and client.request_capacity() == 2696 and client.request_oi_mode() == 2
        del client


@given(st.binary(max_size=200), st.integers(0, 900), st.integers(0, 9), st.integers(1, 300), st.booleans())
def test_lidars_recover_from_garbage_and_lost_bytes(noise, at, lost, chunk, is_ld19):
    device = lidars.Ld19(np.ones_like) if is_ld19 else lidars.Rplidar(np.ones_like, "a1")
    device.step(b"\xa5\x20", 0)
    stream = b"".join(device.step(b"", k / 20) for k in range(1, 6))
    damaged, parser = stream[:at] + noise + stream[at + lost :], ld19.Ld19() if is_ld19 else rplidar.RplidarA1()
    samples = [s for k in range(0, len(damaged), chunk) for s in parser.feed(damaged[k : k + chunk])]
    wrong = sum(range_m != 1 for _, range_m in samples)
    assert len(samples) > 470 and wrong <= (0 if is_ld19 else 2)


@given(
    st.lists(
        st.binary(max_size=80)
        | st.sampled_from([b"\n", b"57600", b"9 ", b'{"T":1001,"odl":NaN,"v":"x"}', b"\x13\x22\x07"])
    )
)
def test_bases_take_any_bytes(chunks):
    for kind in (create2.Create2, arduino.ArduinoBridge, waveshare.WaveshareGeneral):
        wire = Wire()
        driver = kind(wire, CONFIG)
        for k, wire.to_host in enumerate(chunks):
            assert all(math.isfinite(r.left_m + r.right_m) for r in driver.exchange(0, 0, "off", k * 0.02))


def test_the_roomba_drives_in_safe_across_an_encoder_wrap(oi):
    wheels, robot, wire, driver = oi
    readings = wire.run(driver, 5, 0.2, 0.3, "max")
    assert (robot.mode, wheels.power, wheels.left_m_s, wheels.right_m_s) == (roomba.SAFE, "max", 0.2, 0.3)
    assert sum(r.right_m for r in readings) == pytest.approx(wheels.right_m, abs=0.01) and wheels.right_m > 1
    driver.release()
    robot.step(wire.to_device, wire.now_s)
    assert (robot.mode, wheels.right_m_s, wheels.power, robot.full_s) == (roomba.PASSIVE, 0, "off", 0)


@pytest.mark.parametrize("offset", [0, 1])
def test_the_roomba_backs_away_after_a_cliff_drops_it_to_passive(oi, offset):
    wheels, robot, wire, driver = oi
    robot.mode_offset = offset
    wire.run(driver, 1, 0.2, 0.2)
    wheels.percept = replace(wheels.percept, cliffs=(False, True, False, False))
    assert wire.run(driver, 0.06, 0.2, 0.2)[-1].extras["cliffs"] == [False, True, False, False]
    wire.run(driver, 0.4, -0.1, -0.1)
    assert wheels.left_m_s == -0.1


@pytest.mark.parametrize(
    ("packets", "key", "value"),
    [
        ({7: 1}, "bump_rad", -0.9),
        ({13: 1}, "bump_rad", 0.0),
        ({17: 162}, "bump_rad", 0.0),
        ({17: 164}, "dock_beam", 1),
        ({17: 250}, "dock_beam", -1),
    ],
)
def test_the_roombas_senses(oi, packets, key, value):
    _, robot, wire, driver = oi
    robot.forced = packets
    assert wire.run(driver, 0.1)[-1].extras[key] == value


@pytest.mark.parametrize(("packets", "fault"), [({14: 4}, "main brush"), ({14: 1}, "side brush"), ({7: 4}, "wheel")])
def test_the_roomba_stops_on_a_fault(oi, packets, fault):
    wheels, robot, wire, driver = oi
    wire.run(driver, 1, 0.2, 0.2, "normal")
    robot.forced = packets
    assert fault in wire.run(driver, 0.1, 0.2, 0.2, "normal")[-1].extras["fault"]
    assert (wheels.left_m_s, wheels.power) == (0, "off")


@pytest.fixture
def docked(oi):
    wheels, _, wire, driver = oi
    wheels.percept = replace(wheels.percept, docked=True)
    wire.run(driver, 0.3)
    return oi


@pytest.mark.slow
def test_after_twelve_hours_docked_the_roomba_has_charged_without_a_break_and_starts(docked):
    wheels, robot, wire, driver = docked
    assert all(r.extras["charging"] for r in wire.run(driver, 12 * 3600, step_s=0.45))
    assert wire.pulses > 700 and robot.baud == 115_200
    wire.run(driver, 0.3, -0.1, -0.1)
    assert wheels.left_m_s == -0.1
    neglected = roomba.Roomba(Wheels())
    neglected.step(b"\x80", 0)
    assert neglected.step(b"\x8e\x23", 301) == b""


@pytest.mark.parametrize("offset", [0, 1])
def test_the_roomba_leaves_a_powered_dock_in_full_and_goes_on_in_safe(docked, offset):
    wheels, robot, wire, driver = docked
    robot.mode_offset = offset
    wire.run(driver, 0.4, -0.1, -0.1)
    assert (robot.mode, wheels.left_m_s) == (roomba.FULL, -0.1)
    wheels.percept = replace(wheels.percept, docked=False)
    wire.run(driver, 2.6, -0.1, -0.1)
    assert robot.mode == roomba.SAFE and wheels.left_m < -0.27 and robot.full_s < 0.7


@pytest.mark.parametrize("wish", [(0.1, 0.1), (-0.1, 0.1), (0, 0, "max")])
def test_only_a_reverse_takes_the_roomba_off_charge(docked, wish):
    _, robot, wire, driver = docked
    assert all(r.extras["charging"] for r in wire.run(driver, 1, *wish)) and robot.full_s == 0


@pytest.mark.parametrize(
    ("packets", "speed_m_s", "seconds", "fault"),
    [
        ({10: 1}, -0.1, 0.1, "cliff"),
        ({7: 8}, -0.1, 0.1, "wheel"),
        ({34: 1}, -0.1, 0.1, "cable"),
        ({}, -0.1, 2, "off its dock"),
        ({}, -0.001, 5, "off its dock"),
        ({}, 0, 0.1, ""),
    ],
)
def test_the_roomba_is_never_left_in_full(docked, packets, speed_m_s, seconds, fault):
    wheels, robot, wire, driver = docked
    wire.run(driver, 0.2, -0.1, -0.1)
    assert robot.mode == roomba.FULL
    robot.forced = packets
    assert fault in (wire.run(driver, seconds, speed_m_s, speed_m_s)[-1].extras["fault"] or "")
    assert (robot.mode, wheels.left_m_s) == (roomba.PASSIVE, 0)


@pytest.mark.parametrize("ending", ["released", "deaf", "killed and started again"])
def test_full_ends_with_the_driver(docked, ending):
    wheels, robot, wire, driver = docked
    wire.run(driver, 0.2, -0.1, -0.1)
    if ending == "released":
        driver.release()
    elif ending == "deaf":
        driver.exchange(-0.1, -0.1, "off", wire.now_s + 0.6)
    else:
        wire.run(create2.Create2(wire, CONFIG), 0.02)
    robot.step(wire.to_device, wire.now_s)
    assert (robot.mode, wheels.left_m_s) == (roomba.PASSIVE, 0)


def test_waking_a_roomba_keeps_its_baud_rate_though_the_cable_shortens_pulses():
    wire = Wire(robot := roomba.Roomba(Wheels()))
    robot.step = lambda *_: b""  # still starting up
    robot.pull_brc = lambda low, now_s: roomba.Roomba.pull_brc(robot, low, now_s + 0.05 * low)
    wire.run(create2.Create2(wire, CONFIG), 15)
    assert wire.pulses >= 3 and robot.baud == 115_200


@pytest.mark.parametrize("counts_per_m", [1500, 3000, 16_570])
@pytest.mark.parametrize("speed_m_s", [0.02, 0.04, -0.04, 0.2])
def test_the_arduino_holds_docking_speeds_through_its_integer_pid_and_wraps(counts_per_m, speed_m_s):
    wheels = Wheels(left_m=2**31 / counts_per_m - 0.08)
    wire = Wire(boards.Arduino(wheels, counts_per_m))
    driver = arduino.ArduinoBridge(wire, BaseConfig(driver="a", counts_per_m=counts_per_m))
    wire.run(driver, 3, speed_m_s, speed_m_s)
    readings = wire.run(driver, 5, speed_m_s, speed_m_s)
    assert sum(r.left_m for r in readings) == pytest.approx(5 * speed_m_s, rel=0.15)
    wire.run(driver, 0.06)
    assert wheels.left_m_s == 0


@pytest.mark.parametrize("speeds_m_s", [(0.04, 0.04), (-0.075, 0.075), (0.2, 0.06)])
def test_a_wave_rover_goes_slower_than_its_motors_can(speeds_m_s):
    wire = Wire(boards.Waveshare(wheels := Wheels(), False, 1.25))
    readings = wire.run(waveshare.WaveshareGeneral(wire, BaseConfig(driver="w", full_speed_m_s=1.25)), 5, *speeds_m_s)
    assert (wheels.left_m / 5, wheels.right_m / 5) == pytest.approx(speeds_m_s, rel=0.05)
    assert sum(r.right_m for r in readings) == pytest.approx(wheels.right_m, rel=0.06)


def test_waveshare_stops_by_itself_and_names_the_other_firmware():
    wheels = Wheels()
    wire = Wire(boards.Waveshare(wheels, ros_firmware=True))
    wire.run(waveshare.WaveshareRos(wire, CONFIG), 1, 0.2, 0.2)
    assert wheels.left_m_s == 0.2
    wire.device.step(b"", wire.now_s + 0.31)
    assert wheels.left_m_s == 0
    with pytest.raises(DeviceError, match="waveshare-ros"):
        wire.run(waveshare.WaveshareGeneral(wire, CONFIG), 2)


def test_an_impossible_jump_leaves_the_pose_alone():
    odometer = Odometer(CONFIG)
    for k, metres in enumerate([0, 0.004, 7.0, -7.0, 0.004]):
        odometer.add(Reading(metres, metres), k * 0.02)
    assert odometer.pose == pytest.approx(Pose(0.008))


def test_the_watchdog_starts_without_the_compiler():
    """It is started again if it dies while the wheels turn, and must not wait for numba."""
    modules = ", ".join(f"robot_agent_hardware.bases.{name}" for name in ("create2", "waveshare", "arduino"))
    code = f"import sys, robot_agent_hardware.watchdog, {modules}; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
