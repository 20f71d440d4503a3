import http.client
import json
import subprocess
from dataclasses import replace

import pytest
from helpers import COMMAND, cli, run, truth
from rigs import report_of, started, until
from robot_agent_sim.body import SimBody


def test_commands_go_to_the_served_robot(studio):
    state = ["--state", studio]
    with started(*COMMAND, "serve", "--world", "studio", "--port", 0, "--speed", 20, *state) as server:
        until(lambda: (studio / "serve.json").exists() and (studio / "serve.json").read_text())
        connection = http.client.HTTPConnection("127.0.0.1", json.loads((studio / "serve.json").read_text())["port"])
        for method, path, expected in (("GET", "/healthz", 200), ("POST", "/stop", 401)):
            connection.request(method, path)
            assert connection.getresponse().status == expected
            connection.close()
        assert cli("serve", "--port", 0, *state)[0] == 2
        assert cli("rooms", "name", "bathroom", "loo", *state)[0] == 0
        assert cli("run", "go to the loo", *state)[1]["status"] == "done"
        assert cli("status", *state)[1]["pose"][0] > 3.6
        with started(*COMMAND, "run", "clean the house", "--json", *state, stdout=subprocess.PIPE) as client:
            until(lambda: cli("status", *state)[1]["state"] == "working")
            assert "busy" in cli("run", "dock", *state)[1]["message"]
            cli("stop", *state)
            assert report_of(client)["status"] == "cancelled"
        assert "emergency stop" in cli("run", "dock", *state)[1]["message"]
        cli("resume", *state)
        assert cli("run", "dock", *state)[1]["docked"]
    assert server.returncode == 0 and cli("status", *state)[0] == 2


@pytest.mark.parametrize("off_m", [0.09, -0.09])
def test_the_beacon_finds_a_dock_that_the_map_has_wrong(studio, tmp_path, monkeypatch, off_m):
    from robot_agent.commands.robot import Robot
    from robot_agent.geometry import Pose

    def sense(body, sense=SimBody.sense):
        x, y, _ = body.from_dock
        return replace(sense(body), dock_beam=None if x < -1 else 0 if abs(y) < 0.015 else 1 if y > 0 else -1)

    def start_job(robot, start=Robot.start_job):
        start(robot)
        robot.agent.belief.known.dock = robot.agent.belief.known.dock.then(Pose(0, off_m))

    monkeypatch.setattr(SimBody, "sense", sense)
    monkeypatch.setattr(Robot, "start_job", start_job)
    assert run("spot clean the desk", "studio", studio, out=tmp_path)["docked"] and not truth(tmp_path)[-1, 4]
