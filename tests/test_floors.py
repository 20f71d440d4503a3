"""Which floor the robot is on, and what the owner has forbidden there."""

from pathlib import Path

import numpy as np
import pytest
import robot_agent_sim
import yaml
from helpers import cli, run, truth, write_map, write_world
from rigs import serving
from robot_agent_sim.body import SimBody

from robot_agent.body import Briefing
from robot_agent.store import maps
from robot_agent.store.database import Database

BOXES = [{"at": [1.1, 0.75], "size": [0.5, 0.7]}, {"at": [1.1, 1.95], "size": [0.5, 0.6]}]
SCREEN = [{"at": [1.25, 1.0], "size": [0.3, 1.3]}, {"at": [0.5, 0.35], "size": [0.8, 0.4]}]


def studio_with(folder, furniture=(), **changes):
    content = yaml.safe_load(Path(robot_agent_sim.__file__).with_name("worlds").joinpath("studio.yaml").read_text())
    content["furniture"] += furniture
    (path := folder / "changed.yaml").write_text(yaml.safe_dump(content | changes))
    return path


def forbid_the_bathroom(state):
    assert cli("rooms", "name", "bathroom", "nursery", "--state", state)[0] == 0
    assert run("stay out of the nursery", "studio", state)["status"] == "done"


@pytest.mark.parametrize(("added", "told_the_dock"), [(BOXES, True), (SCREEN, True), (SCREEN, False)])
@pytest.mark.slow
def test_furniture_by_the_dock_does_not_make_it_forget_the_home(studio, tmp_path, monkeypatch, added, told_the_dock):
    forbid_the_bathroom(studio)
    if not told_the_dock:  # as on a real robot

        def start(body, *given, start=SimBody.__init__, **named):
            start(body, *given, **named)
            body.briefing = Briefing()

        monkeypatch.setattr(SimBody, "__init__", start)
    report = run("clean the house", studio_with(tmp_path, added), studio, out=tmp_path, record=tmp_path / "run.mcap")
    assert (report["on_saved_map"], report["docked"], maps.numbers(Database(studio))) == (True, True, [1])
    assert truth(tmp_path)[:, 1].max() < 3.5 and "nursery" in [room["name"] for room in report["rooms"]]
    assert cli("replay", tmp_path / "run.mcap")[1]["status"] == "done"


def test_another_home_is_a_new_floor_and_the_robot_says_so(studio, tmp_path):
    forbid_the_bathroom(studio)
    report = run("map the house", write_world(tmp_path, 2.2, 4.9, dock=[1.1, 0.255, -90]), studio)
    assert (report["status"], report["docked"]) == ("done", True) and "new floor" in report["notices"][0]


@pytest.mark.slow
def test_in_doubt_it_asks_and_takes_the_answer(studio, tmp_path):
    forbid_the_bathroom(studio)
    shut_in = studio_with(
        tmp_path, [{"at": [1.0, 1.2], "size": [0.2, 1.3]}, *({"at": [0.5, y], "size": [0.9, 0.1]} for y in (0.6, 1.8))]
    )
    words = ["run", "clean the house", "--world", shut_in, "--no-camera", "--state", studio, "--out", tmp_path]
    status, report = cli(*words)
    assert (status, report["status"], report["docked"]) == (1, "unclear", True) and "--floor 1" in report["message"]
    assert maps.numbers(Database(studio)) == [1] and not truth(tmp_path)[:, 4].any()
    assert cli(*words, "--floor", 7)[0] == 2
    assert cli(*words, "--floor", 1)[1]["on_saved_map"] and maps.numbers(Database(studio)) == [1]
    assert not cli(*words, "--floor", "new")[1]["on_saved_map"] and maps.numbers(Database(studio)) == [2, 1]


def test_a_mask_holds_only_on_its_own_floor(studio, tmp_path):
    mask = write_map(tmp_path, np.zeros((16, 16), np.uint8), origin=[1.6, 0.9, 0])

    def crosses(world, **options):
        report = run("clean the house", world, studio, keep_out=mask, out=tmp_path, **options)
        return bool((np.abs(truth(tmp_path)[:, 1:3] - (2.0, 1.3)) < 0.4).all(axis=1).any()), report["notices"]

    upstairs = write_world(tmp_path, 2.8, 2.0, dock=[0.8, 0.255, -90])
    assert crosses("studio") == (False, [])
    crossed, notices = crosses(upstairs)
    assert crossed and "belongs to another floor" in notices[-1]
    assert crosses(upstairs, floor=2) == (False, [])


def test_remapping_keeps_splits_merges_and_keep_outs(studio, tmp_path):
    def areas():
        return {room["name"]: room["area_m2"] for room in cli("rooms", "--state", studio)[1]["rooms"]}

    with serving(studio) as robot:
        robot.post("rooms/split", start=[1.5, 0.2], end=[1.5, 2.2])
        robot.post("rooms/split", start=[3.7, 1.6], end=[5.0, 1.6])
        robot.post("rooms/merge", name="bedroom", other="room 4")
    before = areas()
    assert run("map the house", "studio", studio, remap=True)["status"] == "done"
    assert areas() == pytest.approx(before, abs=0.7) and len(before) == 3


def test_a_room_that_is_kept_out_is_not_entered_while_remapping(tmp_path):
    world = studio_with(tmp_path, rooms={})
    rooms = run("map the house", world, tmp_path)["rooms"]
    run(f"stay out of {min(rooms, key=lambda room: room['area_m2'])['name']}", world, tmp_path)
    run("clean the house", world, tmp_path, remap=True, out=tmp_path)
    assert truth(tmp_path)[:, 1].max() < 3.5


@pytest.mark.slow
def test_a_split_after_a_merge_gets_a_name_of_its_own(studio):
    with serving(studio, speed=200) as robot:
        robot.post("rooms/merge", name="bedroom", other="bathroom")
        robot.post("rooms/rename", name="bedroom", to="bathroom")
        robot.post("rooms/split", start=[3.5, 1.0], end=[3.5, 2.3])
        cleaned = [event["target"] for event in robot.run("clean the house")["events"]]
    assert sorted(cleaned) == ["bathroom", "room 3"]
