"""What the console asks of the robot, without a browser."""

import io
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers import cli, run, write_world
from rigs import add_skills, serving

from robot_agent.errors import InputError
from robot_agent.mapfiles import unpack_maps
from robot_agent.rules import schedules
from robot_agent.store.database import Database

TWO_ROOMS = [[[3, 0], [3, 0.8]], [[3, 1.6], [3, 2.4]]]


def test_drawing_on_the_map(tmp_path):
    world = write_world(tmp_path, 5, 2.4, walls=TWO_ROOMS, furniture=[{"at": [1.6, 1.9], "size": [1.0, 1.0]}])
    run("map the house", world, tmp_path)
    with serving(tmp_path, world=world, speed=200) as robot:
        report = robot.finished(robot.post("go", at=[1.6, 2.0]))
        assert report["status"] == "failed" and "stopped 0.7 m short" in report["message"]
        assert (
            robot.finished(robot.post("clean-zone", start=[3.5, 0.5], end=[4.2, 1.2], power="max"))["status"] == "done"
        )
        assert cli("things", "--state", tmp_path)[1]["things"] == []

        assert robot.finished(robot.post("go", at=[4.2, 1.2]))["status"] == "done"
        assert "warning" not in robot.post("keep-outs", start=[4.6, 0], end=[5, 0.4])
        warning = robot.post("keep-outs", start=[2.8, 0.6], end=[3.2, 1.8])["warning"]
        assert warning.startswith("Keep-out 2 cuts the robot and room ") and warning.endswith("off from the dock.")
        robot.finished(robot.post("dock"))
        assert "cut off by keep-out 2." in robot.status()["notices"][-1]["text"]
        robot.post("keep-outs/lift", name="keep-out 2")

        robot.post("rooms/merge", name="room 1", other="room 2")
        robot.post("rooms/split", start=[4, 0], end=[4, 2.4])
        robot.finished(robot.post("goals", goal="go to room 1"))
        spans = sorted([min(x), max(x)] for x in ([x for x, _ in r["outline"][0]] for r in robot.home()["rooms"]))
        assert np.allclose(spans, [[0, 4], [4, 5]], atol=0.15)


def test_a_suspended_schedule_starts_nothing(tmp_path):
    due = datetime.now() + timedelta(minutes=5)
    cli("schedule", "add", "clean the house", "--at", f"{due:%H:%M}", "--state", tmp_path)
    for suspended, goal in (("yes", None), ("no", "clean the house")):
        assert cli("schedule", "change", 1, "--suspended", suspended, "--state", tmp_path)[0] == 0
        assert schedules.take_due(Database(tmp_path), due + timedelta(minutes=1)) == goal


def test_callers_schedules_and_versions_follow_a_skills_new_name(studio):
    add_skills(studio, "def greet():\n    say('hi')  # kindly\n\ndef twice():\n    greet()\n    greet()\n")
    cli("schedule", "add", "greet", "--at", "9:00", "--state", studio)
    assert "already starts" in cli("skills", "rename", "greet", "clean the house", "--state", studio)[1]["message"]
    assert cli("skills", "rename", "greet", "Grüß dich", "--state", studio)[0] == 0
    shown = cli("skills", "show", "grüß dich", "--state", studio)[1]
    assert "# kindly" in shown["code"] and len(shown["versions"]) == 2
    assert len(cli("rehearse", "twice", "--state", studio)[1]["events"]) == 2
    assert cli("schedule", "--state", studio)[1]["schedules"][0]["goal"] == shown["skill"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"a.yaml": "", "b.yaml": ""}, "one map"), ({"../a.yaml": f"image: {__file__}"}, "isn't in the zip")],
)
def test_an_uploaded_map_reads_nothing_outside_its_zip(tmp_path, files, cause):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    (tmp_path / "upload").write_bytes(data.getvalue())
    (folder := tmp_path / "unpacked").mkdir()
    with pytest.raises(InputError, match=cause):
        unpack_maps(tmp_path / "upload", folder)
    assert not (tmp_path / "a.yaml").exists()
