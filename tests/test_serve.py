"""`serve`, through the command line, the HTTP API and the WebSocket."""

import http.client
import json
import os
import pty
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from helpers import COMMAND, cli, write_world
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import report_of, serving, started, until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from robot_agent.client import InputError
from robot_agent.runtime.notices import Notices
from robot_agent.store.database import Database


def raw(robot, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(robot.url).netloc, timeout=30)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    return response.status, response.read()


def rooms(robot):
    return {room["name"]: room["area"] for room in robot.home()["rooms"]}


@pytest.mark.slow
def test_commands_go_to_the_served_robot(studio):
    state = ["--state", studio]
    with serving(studio) as robot:
        assert cli("serve", "--port", 0, *state)[0] == 2
        assert cli("rooms", "name", "bathroom", "loo", *state)[0] == 0
        assert cli("run", "go to the loo", *state)[1]["status"] == "done"
        assert cli("status", *state)[1]["pose"][0] > 3.6
        with started(*COMMAND, "run", "clean the house", "--json", *state, stdout=subprocess.PIPE) as client:
            until(lambda: robot.status()["state"] == "working")
            robot.post("pause")
            assert "busy" in cli("run", "go to the loo", *state)[1]["message"]
            held = robot.status()["pose"]
            assert cli("status", *state)[1]["pose"] == pytest.approx(held, abs=0.03)
            cli("stop", *state)
            assert report_of(client)["status"] == "cancelled"
        assert "emergency stop" in cli("run", "dock", *state)[1]["message"]
        cli("resume", *state)
        assert robot.run("dock")["docked"]
    assert robot.process.returncode == 0 and cli("status", *state)[0] == 2


def test_a_new_goal_at_a_terminal_is_previewed_and_its_cost_is_told(studio):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"yes\n")
    with serving(studio, speed=100):
        words = [*COMMAND, "run", "go to the bathroom and then say hello", "--state", studio]
        ran = subprocess.run(words, stdin=terminal, capture_output=True, text=True, timeout=120, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert "Keep it?" in ran.stderr and "Cost: 1 model call" in ran.stdout


def test_a_goal_handed_over_keeps_to_the_servers_budget(studio):
    with serving(studio, "--max-minutes", 2, speed=200):
        assert cli("run", "clean the house", "--state", studio)[1]["status"] == "over_budget"


def test_only_its_own_page_gets_in_and_bad_requests_are_refused(studio):
    with serving(studio, speed=1) as robot:
        live = robot.url.replace("http", "ws") + "/api/live"
        assert [raw(robot, "GET", path)[0] for path in ("/healthz", "/", "/api/status")] == [200] * 3
        for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Host": "other.example"}):
            assert raw(robot, "POST", "/api/stop", **headers)[0] == 403
        assert raw(robot, "GET", "/api/backup", Sec_Fetch_Site="cross-site")[0] == 403
        with pytest.raises(InvalidStatus):
            connect(live, origin="http://other.example", proxy=None)
        assert raw(robot, "POST", "/api/private/run")[0] == 401
        assert raw(robot, "POST", "/api/goals", Content_Length="1000000000")[0] == 413
        assert raw(robot, "POST", "/api/goals", b"[" * 50_000, Content_Type="application/json")[0] in (400, 422)
        described = json.loads(raw(robot, "GET", "/openapi.json")[1])
        paths, schemas = described["paths"], described["components"]["schemas"]
        with_bodies = [path for path, methods in paths.items() if "requestBody" in methods.get("post", ())]
        values = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)
        keys = st.sampled_from(["goal", "name", "to", "at", "start", "end", "rooms", "source", "number", "answer"])

        @settings(max_examples=100)
        @given(st.sampled_from(with_bodies), st.dictionaries(keys, values, max_size=2))
        def any_body_is_taken_or_refused(path, body):
            status, reply = raw(
                robot, "POST", path.replace("{number}", "1"), json.dumps(body), Content_Type="application/json"
            )
            takes = schemas[
                paths[path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
            ]
            if set(takes.get("required", ())) <= body.keys() <= takes["properties"].keys():
                assert status in (200, 404, 409, 422)
            else:
                assert status == 422 and json.loads(reply)["message"].startswith("Correct the request: body")

        robot.stop()
        any_body_is_taken_or_refused()
        assert robot.status()["job"] is None and rooms(robot).keys() == {"bedroom", "bathroom"}
        robot.post("resume")
        for body, status in (({"rooms": []}, 422), ({"rooms": ["attic"]}, 409), ({"rooms": ["bathroom"]}, 200)):
            assert raw(robot, "POST", "/api/clean", json.dumps(body), Content_Type="application/json")[0] == status
        answers = [route["responses"]["200"]["content"] for methods in paths.values() for route in methods.values()]
        assert all({"$ref", "format"} & kind["schema"].keys() for answer in answers for kind in answer.values())


def test_away_from_the_usual_address_it_needs_the_token(studio):
    with serving(studio, "--host", "127.0.0.2", speed=1) as robot:
        assert [raw(robot, "GET", path)[0] for path in ("/healthz", "/", "/api/status")] == [200, 200, 401]
        with pytest.raises(InvalidStatus):
            connect(robot.url.replace("http", "ws") + "/api/live", proxy=None)
        token = (studio / "token").read_text()
        assert raw(robot, "GET", "/api/status", Cookie=f"robot_agent_token={token}")[0] == 200


def test_driving_by_hand_is_filtered_and_ends_with_the_page(studio):
    with serving(studio, speed=3) as robot:
        with connect(robot.url.replace("http", "ws") + "/api/live", proxy=None, max_queue=None) as page:

            def hold(speed_m_s, turn_rad_s, condition):
                message = json.dumps({"speed_m_s": speed_m_s, "turn_rad_s": turn_rad_s})
                until(lambda: page.send(message) or time.sleep(0.05) or condition(robot.status()))

            hold(-1, 0, lambda status: "unchecked floor behind" in str(status["last_stop"]))
            assert 0.4 < robot.status()["pose"][0] < 0.7
            hold(0, 1, lambda status: abs(status["pose"][2]) < 2.5)
        time.sleep(0.5)
        still = robot.status()["pose"]
        time.sleep(0.5)
        assert robot.status()["pose"] == pytest.approx(still, abs=0.02)


def test_zones_points_splits_and_merges(studio):
    with serving(studio, speed=100) as robot:
        report = robot.finished(robot.post("clean-zone", start=[2.2, 1.2], end=[3.2, 2.2]))
        assert report["status"] == "done" and 0.8 < report["cleaned_m2"] < 2
        robot.finished(robot.post("go", at=[4.3, 0.8]))
        assert robot.status()["pose"][:2] == pytest.approx([4.3, 0.8], abs=0.1)
        before = rooms(robot)
        robot.post("rooms/split", start=[1.5, 0.2], end=[1.5, 2.2])
        robot.post("rooms/rename", name="room 3", to="nook")
        assert robot.finished(robot.post("dock"))["docked"] and robot.run("go to the nook")["status"] == "done"
        assert rooms(robot)["nook"] + rooms(robot)["bedroom"] == pytest.approx(before["bedroom"], abs=0.6)
        robot.post("rooms/merge", name="nook", other="bathroom")
        assert robot.run("map the house")["status"] == "done" and rooms(robot).keys() == {"nook", "bedroom"}
        robot.post("keep-outs/lift", **robot.post("keep-outs", start=[2, 1], end=[3, 2]))
        assert not robot.home()["keep_outs"]
        with pytest.raises(InputError, match="dock"):
            robot.post("keep-outs", start=[0, 1], end=[1, 2])


def test_backup_restore_and_floors(studio):
    with serving(studio) as robot:
        backup = raw(robot, "GET", "/api/backup")[1]
        robot.post("rooms/rename", name="bathroom", to="loo")
        robot.post("floors/switch", number=None)
        assert robot.run("map the house")["status"] == "done" and robot.status()["floor"] == 2
        robot.post("floors/switch", number=1)
        assert "loo" in rooms(robot) and robot.request("GET", "floors/2")["walls"]
        for damaged in (b"", b"hello", backup[: len(backup) // 2]):
            assert raw(robot, "POST", "/api/restore", damaged)[0] == 409
        assert raw(robot, "POST", "/api/restore", backup)[0] == 200
        assert "bathroom" in rooms(robot) and robot.run("go to the bathroom")["status"] == "done"
        assert len(list(studio.glob("before-restore-*.db"))) == 1


@pytest.mark.slow
def test_a_kill_mid_job_loses_no_map_skill_or_schedule(tmp_path):
    with serving(tmp_path, speed=3) as robot:
        change = robot.post("proposals", source="def greet():\n    say('hello')")["change"]
        robot.post(f"changes/{change}/approve")
        robot.post("schedules", goal="greet", at=time.strftime("%H:%M", time.localtime(time.time() + 7200)))
        robot.start("clean the house")
        until(lambda: time.sleep(0.2) or robot.status()["floor"])
        robot.process.kill()
    with Database(tmp_path).writing() as db:
        db.execute("UPDATE schedules SET last_s = 0, at = ?", (time.strftime("%H:%M"),))
    with serving(tmp_path) as robot:
        assert robot.status()["floor"] == 1 and len(robot.home()["walls"]) > 1
        until(lambda: time.sleep(0.2) or robot.status()["notices"][-1]["text"] == "hello")


@pytest.mark.slow
def test_the_camera_its_detections_and_showing_a_thing(tmp_path, vision):
    world = write_world(tmp_path, clutter=[{"kind": "toy", "at": [1.6, 1.2], "colour": [0.1, 0.2, 0.9]}])
    with serving(tmp_path, world=world, speed=100, camera=True) as robot:
        robot.run("map the house")
        robot.finished(robot.post("go", at=[1.0, 1.2]))
        [(x, y)] = [at for at in robot.home()["obstacles"] if abs(at[0] - 1.6) + abs(at[1] - 1.2) < 0.2]
        # The robot may have arrived at an angle, so the toy is in view but need not be in the middle.
        boxes = [found["box"] for found in robot.request("GET", "detections")["detections"]]
        assert any(abs(left + width / 2 - 0.5) < 0.2 for left, _, width, _ in boxes)
        status, photo = raw(robot, "GET", f"/api/photo.jpg?x={x}&y={y}")
        assert status == raw(robot, "GET", "/api/camera.jpg")[0] == 200
        assert [raw(robot, "POST", "/api/things/show?name=toy", body)[0] for body in (b"no photo", photo)] == [409, 200]
        assert raw(robot, "GET", "/api/photo.jpg?x=9&y=9&name=toy")[0] == 200


def test_the_bin_notice_lasts_until_it_is_dismissed(tmp_path):
    report = {"status": "done", "cleaned_m2": 250, "lacks": []}
    for _ in range(3):
        Notices(Database(tmp_path)).after_job("clean", report)
    notices = Notices(Database(tmp_path))
    [notice] = notices.open
    notices.dismiss(notice["number"])
    notices.after_job("clean", report)
    assert notice["kind"] == "bin" and not notices.open
