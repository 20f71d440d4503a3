"""Emulated robots on ptys, and ROS nodes in processes of their own."""

import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from helpers import COMMAND, cli, write_world
from robot_agent_hardware.profile import load_profile
from robot_agent_sim.emulators.rig import Rig

from robot_agent.body import BodyOptions
from robot_agent.client import Client

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
ROS_PYTHON = Path(__file__).parents[1] / ".venv-ros/bin/python"
ASKING = """def offer():
    say(f"You chose {choose('Tea or coffee?', ['tea', 'coffee'])}")


def snap():
    photo("the wall")
    offer()
"""


def add_skills(state, source):
    (file := state / "skills.py").write_text(source)
    status, report = cli("skills", "import", file, "--state", state)
    assert status == 0, report


def until(condition, patience_s=90):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
    return result


def changed(name, **sections):
    profile = load_profile(name)
    for section, values in sections.items():
        for key, value in values.items():
            setattr(getattr(profile, section), key, value)
    return profile


def small_room(folder):
    return write_world(folder, 2.0, 1.7, dock=[0.255, 0.7, 180], furniture=[{"at": [1.8, 1.5], "size": [0.3, 0.3]}])


@contextmanager
def emulated(profile, world, folder, **options):
    profile = load_profile(profile) if isinstance(profile, str) else profile
    rig, closing = Rig(profile, BodyOptions(str(world), camera=False, **options), folder), threading.Event()
    rig.facts = {}
    rig.moving = lambda: bool(rig.wheels.left_m_s or rig.wheels.right_m_s)
    rig.cruising = lambda: min(rig.wheels.left_m_s, rig.wheels.right_m_s) > 0.15
    thread = threading.Thread(target=lambda: rig.facts.update(rig.run(closing)))
    thread.start()
    try:
        yield rig
    finally:
        closing.set()
        thread.join()


@contextmanager
def started(*command, **options):
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def running(goal, rig, state, *options):
    return started(
        *COMMAND, "run", goal, "--robot", rig.profile_file, "--state", state, "--json", *options, stdout=subprocess.PIPE
    )


def report_of(process):
    return json.loads(process.communicate(timeout=400)[0])


def ros_environment():
    """A domain of this process's own, on loopback."""
    own = {"ROS_DOMAIN_ID": str(1 + os.getpid() % 100), "AMENT_PREFIX_PATH": str(ROS_PYTHON.parents[1])}
    return os.environ | own | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def node(name, remaps=None, **parameters):
    options = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    options += [word for old, new in (remaps or {}).items() for word in ("-r", f"{old}:={new}")]
    return started(ROS_PYTHON, "-m", "robot_agent.ros", name, "--ros-args", *options, env=ros_environment())


@contextmanager
def serving(state, *options, world="studio", speed=20, camera=False):
    """A `serve` on loopback. Yields its client, with its `url` and `process`."""
    words = [
        *["--world", world] * bool(world),
        "--port",
        0,
        "--speed",
        speed,
        "--state",
        state,
        *["--no-camera"] * (not camera),
    ]
    address = state / "serve.json"
    address.unlink(missing_ok=True)
    with started(*COMMAND, "serve", *words, *options) as process:
        until(lambda: process.poll() is not None or (address.exists() and address.read_text()))
        client = Client.find(state)
        client.url, client.process = json.loads(address.read_text())["url"], process
        client.post = lambda path, **content: client.request("POST", path, content or None)
        client.finished = lambda job: until(lambda: time.sleep(0.05) or client.status(job["job"])["job"]["report"])
        yield client


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()
