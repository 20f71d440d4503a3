"""Home Assistant over a real mosquitto, and an assistant over MCP."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
from helpers import COMMAND
from mcp import Client, StdioServerParameters
from paho.mqtt import client as mqtt
from rigs import ASKING, add_skills, serving, started, until

from robot_agent.console.mqtt import discovery

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
# A Python that has the homeassistant package, which needs a newer one than this project does.
HOME_ASSISTANT = os.environ.get("HOME_ASSISTANT_PYTHON")
CHECK = """
import importlib, json, sys
import homeassistant.core
for topic, config in json.load(sys.stdin).items():
    importlib.import_module("homeassistant.components.mqtt." + topic.split("/")[1]).PLATFORM_SCHEMA_MODERN(config)
"""


@pytest.fixture
def broker():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.port_number, client.seen = port, {}
    client.on_message = lambda _, __, message: client.seen.update(
        {message.topic: message.payload.decode(errors="replace")}
    )

    def connected():
        with suppress(OSError):
            return client.connect("127.0.0.1", port) == 0

    with started(MOSQUITTO, "-p", port):  # with no configuration, it listens on loopback alone
        until(connected)
        client.subscribe("#")
        client.loop_start()
        yield client
        client.disconnect()
        client.loop_stop()


@pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")
def test_home_assistant_finds_and_commands_the_vacuum(studio, broker):
    def config(name):
        return json.loads(
            until(lambda: next((v for k, v in dict(broker.seen).items() if k.endswith(f"{name}/config")), 0))
        )

    def state():
        return json.loads(broker.seen.get(vacuum["state_topic"], "{}"))

    def command(text, expected):
        broker.publish(vacuum["command_topic"], text)
        until(lambda: state()["state"] == expected)

    url = f"mqtt://127.0.0.1:{broker.port_number}"
    with serving(studio, "--mqtt", url, speed=10) as robot:
        vacuum = config("vacuum")
        assert until(state) == {"state": "docked", "fan_speed": "normal", "segments": {"1": "bedroom", "2": "bathroom"}}
        assert until(lambda: broker.seen.get(config("battery")["state_topic"])) == "100"
        for junk in ("{", "7", b"\xff"):
            broker.publish(vacuum["clean_segments_command_topic"], junk)
        assert until(lambda: broker.seen.get(config("map")["image_topic"]))[1:4] == "PNG"
        broker.publish(vacuum["set_fan_speed_topic"], "max")
        until(lambda: state()["fan_speed"] == "max")
        broker.publish(vacuum["clean_segments_command_topic"], '["2", "1"]')
        until(lambda: state()["state"] == "cleaning")
        assert robot.status()["job"]["goal"] == "clean bathroom, bedroom"
        for text, expected in (("pause", "paused"), ("start", "cleaning"), ("return_to_base", "docked")):
            command(text, expected)
        assert robot.status(1)["job"]["report"]["events"][0]["power"] == "max"
        for text, expected in (("clean the house", "cleaning"), ("pause", "paused"), ("dock", "docked")):
            broker.publish(config("goal")["command_topic"], text)
            until(lambda: state()["state"] == expected)  # noqa: B023
        broker.publish(config("goal")["command_topic"], "where is the cat?")
        until(lambda: broker.seen[config("reply")["state_topic"]] == "I haven't seen the cat.")
        until(lambda: robot.status()["state"] == "idle")
        broker.publish(config("goal")["command_topic"], "map the house", retain=True)
        until(lambda: "The rooms are" in broker.seen[config("notice")["state_topic"]])
    until(lambda: broker.seen[vacuum["availability_topic"]] == "offline")
    with serving(studio, "--mqtt", url) as robot:
        until(lambda: broker.seen[vacuum["availability_topic"]] == "online")
        time.sleep(0.5)
        assert robot.status()["job"] is None, "a retained command is an old one"


@pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")
@pytest.mark.slow
def test_home_assistant_gets_a_photo_and_answers_a_question(studio, broker, vision):
    def topic(name):
        return until(lambda: next((k for k in dict(broker.seen) if k.startswith("robot_agent") and name in k), 0))

    add_skills(studio, ASKING)
    with serving(studio, "--mqtt", f"mqtt://127.0.0.1:{broker.port_number}", speed=2, camera=True) as robot:
        job = robot.post("goals", goal="snap")
        until(lambda: broker.seen[topic("question")] == "Tea or coffee?")
        assert "JFIF" in broker.seen[topic("photo")]
        broker.publish(topic("question").replace("question", "answer"), "tea")
        assert robot.finished(job)["events"][-1]["text"] == "You chose tea"


@pytest.mark.skipif(not HOME_ASSISTANT, reason="HOME_ASSISTANT_PYTHON is not set")
def test_discovery_fits_home_assistants_own_schema():
    def check(configs):
        return subprocess.run([HOME_ASSISTANT, "-c", CHECK], input=json.dumps(configs), text=True).returncode

    assert check(discovery("abc")) == 0
    assert check({topic: config | {"battery_level_topic": "x"} for topic, config in discovery("abc").items()}) != 0


@pytest.mark.slow
def test_an_assistant_reads_runs_and_proposes_but_cannot_approve(studio, vision):
    async def converse(robot):
        server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--state", str(studio)])
        async with Client(server) as client:
            names = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
            assert all(hints.read_only_hint == name.startswith(("read", "list")) for name, hints in names.items())
            assert names["run_skill"].destructive_hint and names["propose_skill"].destructive_hint is False
            assert not [
                name for name in names if any(w in name for w in ("approve", "resume", "lift", "limit", "drive"))
            ]
            assert len((await client.call_tool("read_home")).structured_content["rooms"]) == 2
            proposal = await client.call_tool("propose_skill", {"source": "def greet():\n    say('hello')"})
            for phrase in ("greet", "vacuum the bedroom twice, quietly"):
                refusal = await client.call_tool("run_skill", {"phrase": phrase})
                assert refusal.is_error and "No skill is known" in refusal.content[0].text
            assert (await client.call_tool("propose_skill", {"source": "def bad():\n    open('x')"})).is_error
            robot.post(f"changes/{proposal.structured_content['change']}/approve")
            job = (await client.call_tool("run_skill", {"phrase": "greet"})).structured_content
            assert robot.finished(job)["status"] == "done"
            job = (await client.call_tool("run_skill", {"phrase": "snap"})).structured_content
            until(lambda: robot.status()["question"])
            seen = (await client.call_tool("read_home")).structured_content["robot"]
            photo = await client.call_tool("read_photo", {"number": seen["job"]["photos"][0]["number"]})
            assert photo.content[0].mime_type == "image/jpeg"
            await client.call_tool("answer_question", {"text": "tea", "question": seen["question"]["number"]})
            assert robot.finished(job)["events"][-1]["text"] == "You chose tea"
            assert (await client.call_tool("tell", {"text": "where is the cat"})).structured_content[
                "kind"
            ] == "question"
            await client.call_tool("emergency_stop")
            assert (await client.call_tool("run_skill", {"phrase": "greet"})).is_error

    add_skills(studio, ASKING)
    with serving(studio, speed=2, camera=True) as robot:
        asyncio.run(converse(robot))
