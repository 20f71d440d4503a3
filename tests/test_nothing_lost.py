"""Crashes, damaged files and edits that cross."""

import os
import shutil
import subprocess
import threading
from contextlib import closing

import pytest
from helpers import COMMAND, cli, run
from rigs import serving, until
from test_stops import told

from robot_agent.belief import saved
from robot_agent.planner.onboard.adapter import SHIPPED
from robot_agent.runtime.journal import RUNNING, Entry
from robot_agent.store.database import Database


@pytest.mark.slow
def test_a_killed_run_keeps_its_first_map_and_offers_to_go_on(tmp_path):
    where = ["--world", "studio", "--no-camera", "--state", tmp_path]
    with subprocess.Popen(
        [*COMMAND, "run", "clean the bathroom and the bedroom", *where], stderr=subprocess.PIPE
    ) as job:
        next(line for line in job.stderr if line.startswith(b"cleaning bedroom"))
        with closing(Database(tmp_path)) as database:  # progress is written beside the tick, a moment later
            until(lambda: Entry.model_validate_json(database.setting(RUNNING)).finished)
        job.kill()
    assert "--go-on" in cli("run", "dock", *where)[1]["interrupted"]
    report = cli("run", "--go-on", *where)[1]
    assert (report["status"], report["on_saved_map"]) == ("done", True)
    assert [event["target"] for event in report["events"]] == ["bedroom"]
    assert cli("run", "--go-on", *where)[0] == 2


@pytest.mark.parametrize("how", ["kill", "terminate"])
@pytest.mark.slow
def test_a_restart_of_the_service_in_mid_job_is_told(studio, how):
    with serving(studio, speed=2) as robot:
        robot.start("go to the bathroom")
        until(lambda: not robot.status()["docked"])
        getattr(robot.process, how)()
        robot.process.wait()
    with serving(studio, speed=100) as robot:
        assert told(robot, "cut short")[0]["kind"] == "interrupted" and robot.status()["state"] == "idle"
        assert robot.finished(robot.post("go-on"))["status"] == "done" and not robot.status()["notices"]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:5000], lambda data: b"x" * 200 + data[200:]])
@pytest.mark.slow
def test_a_damaged_database_is_refused_and_can_be_restored_with_its_adapters(studio, tmp_path, damage):
    (studio / "adapters").mkdir()
    shutil.copy(SHIPPED, studio / "adapters/0001.safetensors")
    assert cli("backup", tmp_path / "backup.db", "--state", studio)[0] == 0
    shutil.rmtree(studio / "adapters")
    (studio / "state.db").write_bytes(damaged := damage((studio / "state.db").read_bytes()))
    status, report = cli("run", "dock", "--world", "studio", "--no-camera", "--state", studio)
    assert status == 2 and "restore" in report["message"]
    assert cli("restore", tmp_path / "backup.db", "--state", studio)[0] == 0
    assert len(cli("rooms", "--state", studio)[1]["rooms"]) == 2
    assert (studio / "adapters/0001.safetensors").read_bytes() == SHIPPED.read_bytes()
    assert [file.read_bytes() for file in studio.glob("before-restore-*")] == [damaged]


@pytest.mark.parametrize("locked", ["state", "state/state.db", "out"])
def test_what_is_read_only_is_refused_before_the_robot_moves(studio, tmp_path_factory, locked):
    folder = tmp_path_factory.mktemp("locked")
    shutil.copytree(studio, folder / "state")
    (folder / "out").mkdir()
    (folder / locked).chmod(0o555)
    # Root writes anywhere, unless it gives that right up.
    command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    command += [*COMMAND, "run", "clean the house", "--world", "studio", "--no-camera"]
    done = subprocess.run([*command, "--state", folder / "state", "--out", folder / "out"], capture_output=True)
    assert done.returncode == 2 and str(folder).encode() in done.stderr and b" m driven" not in done.stderr


def test_a_checkpoint_does_not_overwrite_an_edit_made_while_it_is_written(studio, monkeypatch):
    run("stay away from the bed", "studio", studio)
    edits = [["things", "add", "bowl", 2, 2], ["things", "allow", "bed"]]

    def save(*given, save=saved.save, **options):
        while edits and threading.current_thread() is not threading.main_thread():
            assert cli(*edits.pop(), "--state", studio)[0] == 0
        return save(*given, **options)

    monkeypatch.setattr(saved, "save", save)
    assert run("clean the bathroom", "studio", studio)["status"] == "done" and not edits
    places = cli("things", "--state", studio)[1]
    assert "bowl" in [thing["name"] for thing in places["things"]] and not places["avoided"]


def test_schedules_follow_a_renamed_room(studio):
    cli("rooms", "name", "bathroom", "guest bedroom", "--state", studio)
    for goal in ("Clean the guest bedroom and the Bedroom", "clean the house"):
        cli("schedule", "add", goal, "--at", "9", "--state", studio)
    cli("rooms", "name", "bedroom", "den", "--state", studio)
    goals = [row["goal"] for row in cli("schedule", "--state", studio)[1]["schedules"]]
    assert goals == ["Clean the guest bedroom and the den", "clean the house"]


def test_bench_uses_the_state_folders_skills_and_says_when_a_run_is_not_done(tmp_path):
    (tmp_path / "skill.py").write_text('def zork():\n    """Greets."""\n    say("hello")\n')
    (tmp_path / "suite.yaml").write_text("goals: [zork]")
    cli("skills", "import", tmp_path / "skill.py", "--state", tmp_path)
    words = ["bench", tmp_path / "suite.yaml", "--jobs", 1, "--out", tmp_path, "--state"]
    assert cli(*words, tmp_path)[1]["results"][0]["status"] == "done"
    assert cli(*words, tmp_path / "empty")[1]["status"] == "failed"
