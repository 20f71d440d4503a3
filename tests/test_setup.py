"""What a new builder meets: setup, doctor and calibrate. Only ptys made here are scanned."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import cli, write_world
from hypothesis import given
from hypothesis import strategies as st
from rigs import changed, emulated
from robot_agent_drivers import port, rplidar
from robot_agent_hardware import calibrate, identify, setup
from robot_agent_hardware.body import open_body
from robot_agent_hardware.doctor import doctor
from robot_agent_hardware.profile import READY, load_profile
from robot_agent_hardware.view import check_view
from robot_agent_sim.emulators import boards, lidars, roomba
from robot_agent_sim.emulators.rig import Rig
from robot_agent_sim.emulators.wheels import Wheels

from robot_agent import environment
from robot_agent.body import BodyOptions, Pose, Scan
from robot_agent.cli import devices, main
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.owner import Owner

DEVICES = {
    "create2": roomba.Roomba,
    "arduino": lambda wheels: boards.Arduino(wheels, 10_000),
    "waveshare-ros": lambda wheels: boards.Waveshare(wheels, True),
    "waveshare-general": lambda wheels: boards.Waveshare(wheels, False, 1.25),
    "ld19": lambda _: lidars.Ld19(np.ones_like),
    **{f"rplidar-{m}": lambda _, m=m: lidars.Rplidar(np.ones_like, m) for m in ("a1", "a2", "c1")},
}


def as_heard(data, sent_baud, baud):
    """What a UART makes of bytes that were sent at another rate."""
    bits = [bit for byte in data for bit in (0, *(byte >> k & 1 for k in range(8)), 1)]
    step, heard, free_from = sent_baud / baud, [], 0.0
    for edge in (k for k, bit in enumerate(bits) if not bit and (k == 0 or bits[k - 1])):
        start, *levels = (bits[at] if (at := int(edge + (k + 0.5) * step)) < len(bits) else 1 for k in range(9))
        if edge >= free_from and not start:
            heard.append(sum(level << k for k, level in enumerate(levels)))
            free_from = edge + 9.5 * step
    return bytes(heard)


class Uart:
    """A port in memory that, unlike a pty, garbles what is sent at the wrong rate."""

    port, baudrate = "uart", 115_200

    def __init__(self, name):
        self.wheels, self.moved, self._now_s, self._waiting = Wheels(), False, 0.0, b""
        self.device = DEVICES[name](self.wheels)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def write(self, data):
        for byte in (*(bytes((b,)) for b in as_heard(data, self.baudrate, self.device.baud)), b""):
            self._now_s += 0.001 if byte else 0.06
            self._waiting += self.device.step(byte, self._now_s)
            self.moved |= bool(self.wheels.left_m_s or self.wheels.right_m_s or self.wheels.power != "off")

    def read(self, _):
        self.write(b"")
        data, self._waiting = self._waiting, b""
        return data if self.baudrate == self.device.baud else bytes(len(data))


def test_each_device_is_told_apart_and_nothing_moves(monkeypatch):
    uarts = {name: Uart(name) for name in DEVICES}
    uarts["rplidar-a2"].device.baud = 256_000
    monkeypatch.setattr(identify, "open_port", lambda name, _: uarts[name])
    monkeypatch.setattr(identify, "BOOT_S", 0.3)
    with ThreadPoolExecutor(len(uarts)) as pool:
        found = list(pool.map(identify.identify, uarts))
    assert [(each.driver, each.baud) for each in found] == [(name, uart.device.baud) for name, uart in uarts.items()]
    assert not any(uart.moved or getattr(uart.device, "_scanning", False) for uart in uarts.values())


@pytest.mark.parametrize(
    ("name", "baud"), [*((name, None) for name in list(DEVICES)[:4]), ("create2", 57_600), ("create2", 19_200)]
)
def test_a_base_whose_replies_are_lost_stands_still_through_every_question(name, baud):
    uart = Uart(name)
    uart.device.step(b"\x80", 0)
    uart.device.baud = baud or uart.device.baud
    for question in identify.QUESTIONS * 2:
        uart.baudrate = question.baud
        uart.write(question.request)
    assert not uart.moved


@given(st.binary(max_size=400))
def test_noise_is_no_device(noise):
    assert not any(question.driver_in(noise) for question in (identify.LISTEN, *identify.QUESTIONS))


def test_the_rplidar_driver_on_a_roombas_port_presses_no_button(monkeypatch):
    monkeypatch.setattr(rplidar, "REPLY_S", 0.02)
    uart, driver = Uart("create2"), rplidar.RplidarA1()
    uart.write(b"\x80")
    with pytest.raises(port.DeviceError, match="No RPLIDAR"):
        driver.start(uart)
    driver.stop(uart)
    assert not uart.moved
    uart.write(rplidar.request(rplidar.STOP))
    assert uart.moved


@pytest.mark.slow
def test_setup_calibrates_a_docked_roomba_whose_lidar_is_off_centre_and_backwards(tmp_path):
    real = changed("create2-ld19", lidar={"x_m": -0.05, "y_m": 0.06, "yaw_deg": 175})
    with emulated(real, write_world(tmp_path), tmp_path) as rig:
        ports = ("--port", rig.lidar.link, "--port", rig.base.link)
        status, report = cli("setup", *ports, "--out", tmp_path / "robot.yaml", "--yes")
        assert status == 0 and report["calibrated"], report
        assert rig.base.device.mode == roomba.PASSIVE and rig.base.device.full_s < 2
    made = load_profile(report["profile"])
    assert (made.base.driver, made.lidar.driver, made.lidar.port) == ("create2", "ld19", str(rig.lidar.link))
    assert (made.lidar.x_m, made.lidar.y_m) == pytest.approx((-0.05, 0.06), abs=0.02)
    assert made.lidar.yaw_deg % 360 == pytest.approx(175, abs=3) and made.base.wheel_scale == pytest.approx(1, abs=0.07)


@pytest.fixture
def plugged(monkeypatch):
    """Each port's name says what is on it."""

    def stand_in(path):
        kind, _, driver = path.partition(":")
        return identify.Found(kind, driver, path, 115_200) if driver else None

    monkeypatch.setattr(setup, "identify", stand_in)
    monkeypatch.setattr(setup, "calibrate", lambda *_: {"message": "drove"})


@pytest.mark.parametrize(
    ("present", "answer", "drives"),
    [(False, True, False), (True, "maybe", False), (True, None, False), (True, True, True)],
)
@pytest.mark.parametrize("base", list(DEVICES)[:4])
def test_setup_drives_only_after_a_yes(plugged, tmp_path, base, present, answer, drives):
    owner, out = Owner(review=lambda _: answer, present=present), tmp_path / "robot.yaml"
    report = setup.set_up([f"base:{base}", "modem", "lidar:rplidar-a1"], None, out, False, owner)
    assert report["calibrated"] == ("drove" in report["message"]) == drives
    assert (load_profile(str(out)).base.driver, load_profile(str(out)).camera) == (base, None)


@pytest.mark.parametrize(
    ("ports", "told"),
    [(["base:create2", "modem"], "no LiDAR.*answers on modem"), (["base:create2", "base:arduino"], "--port")],
)
def test_setup_says_what_is_missing_or_doubled(plugged, tmp_path, ports, told):
    with pytest.raises(InputError, match=told):
        setup.set_up(ports, None, tmp_path / "robot.yaml", True, Owner())


def test_setup_keeps_an_existing_profile_and_an_install_script_can_be_run_again(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(devices, "ports", list)
    (tmp_path / "robot.yaml").touch()
    with pytest.raises(InputError, match="--out"):
        devices.set_up_robot(Context(tmp_path))
    monkeypatch.setattr(environment, "folder", lambda: type(tmp_path)(sys.prefix))
    assert devices.set_up_robot(Context(tmp_path))["message"] == environment.READY


@pytest.mark.parametrize(
    ("words", "has", "installs"),
    [
        ([], (), [True]),
        ([], ("workspace",), [True]),
        (["--no-sim"], (), [False]),
        (["--no-sim"], ("own",), [False]),
        ([], ("own",), []),
        ([], ("workspace", "simulator"), []),
        (["--yes"], ("workspace",), []),
    ],
)
def test_setup_still_installs_in_a_ros_workspace(monkeypatch, tmp_path, words, has, installs):
    def go_on():
        raise InputError("on to the devices")

    asked = []
    (tmp_path / "lib/python/site-packages" / ("pybullet_data" if "simulator" in has else "")).mkdir(parents=True)
    monkeypatch.setattr(environment, "folder", lambda: tmp_path)
    monkeypatch.setattr(environment, "_has_its_own", lambda: "own" in has)
    monkeypatch.setattr(environment, "_is_installed", lambda: "workspace" in has)
    monkeypatch.setattr(environment, "install", asked.append)
    monkeypatch.setattr(environment, "find_python", go_on)
    monkeypatch.setattr(main.logging, "getLogger", lambda name=None: main.logging.Logger("unused"))
    monkeypatch.setattr(sys, "argv", ["robot-agent", "setup", *words])
    assert (main.main(), asked) == (0 if installs else 2, installs)


@pytest.mark.parametrize(
    "spans", [[(-170, 170)], [(210, 150)], [(-30, 30)], [(0, 360)], [(40, 150), (160, 270)], [(-180, 180)]]
)
def test_doctor_catches_a_blindfold(spans):
    report = doctor(changed("turtlebot3", lidar={"blind_deg": spans}), False, lambda _: None)
    assert report["status"] == "failed" and "counter-clockwise" in report["checks"][2]["finding"]


def test_posts_and_a_blind_back_are_allowed():
    for spans, hidden in (([(170, -170)], 20), ([(90, 270)], 180), ([(-5, 5), (115, 125), (235, 245)], 30)):
        assert f"hides {hidden}°" in check_view(changed("turtlebot3", lidar={"blind_deg": spans}))
    assert all(check_view(load_profile(path.stem)) for path in READY.glob("*.yaml"))


def test_a_refusal_for_lack_of_room_never_contradicts_itself():
    profile, refusals = load_profile("create2-ld19"), 0
    for nearest_m in np.arange(0.78, 0.85, 0.001):
        try:
            calibrate._check_room(Scan(0, np.zeros(9), np.full(9, nearest_m)), profile)
        except InputError as error:
            seen_m, needed_m = map(float, re.findall(r"([\d.]+) m", str(error)))
            refusals += 1
            assert seen_m < needed_m
    assert 30 < refusals < 50


def test_a_missing_port_names_brltty_if_it_is_installed(monkeypatch, tmp_path):
    monkeypatch.setattr(port, "UDEV_RULES", tmp_path)
    monkeypatch.setattr(port, "ports", list)
    assert "brltty" not in port.ports_found()
    (tmp_path / "85-brltty.rules").touch()
    with pytest.raises(InputError, match="apt remove brltty"):
        port.open_port(str(tmp_path / "gone"), 9600)


@pytest.mark.parametrize("option", [{"realism": "typical"}, {"start": Pose()}, {"dock_at": Pose(1, 1)}])
def test_a_real_robot_refuses_the_simulators_options(option):
    with pytest.raises(InputError, match="--realism, --start and --dock-at"):
        open_body(BodyOptions(robot="create2-ld19", **option))


@pytest.mark.parametrize(("realism", "moves"), [("ideal", True), ("typical", False)])
def test_the_emulators_have_the_simulators_flaws(tmp_path, realism, moves):
    options = BodyOptions(str(write_world(tmp_path)), camera=False, start=Pose(1.5, 1.2), realism=realism)
    rig = Rig(load_profile("create2-ld19"), options, tmp_path)
    rig.base.device.step(bytes((128, 131, 145, 0, 30, 0, 30)), 0)
    for _ in range(50):
        rig._step()
    assert (rig.wheels.left_m > 0.02) == moves and rig._body._flaws.sweep_s == 0
    (closing := Owner().cancelled).set()
    rig.run(closing)
