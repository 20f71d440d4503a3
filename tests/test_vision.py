"""The real networks, on real photos and on rendered ones."""

import contextlib
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, cli, coverage, needs_shared, run, truth, write_world
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from robot_agent_sim.body import SimBody, open_body

from robot_agent.belief.clutter import SEEN, Clutter
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.sights import Sights, are_loose, at_drop
from robot_agent.belief.slam.graph import Place
from robot_agent.belief.things import Thing
from robot_agent.body import BodyOptions, CameraMount, Pose
from robot_agent.errors import InputError
from robot_agent.motion import dock
from robot_agent.operations import places, seeing
from robot_agent.operations.context import Context
from robot_agent.perception import floorview, images
from robot_agent.perception.models.sessions import GRAPH_VERSION
from robot_agent.perception.scan import Cloud
from robot_agent.recording.replay import replay

SLIPPER = {"kind": "slipper", "at": [2.2, 1.7], "colour": [0.15, 0.3, 0.75]}
SPILL = {"kind": "spill", "at": [1.9, 0.8], "colour": [0.9, 0.9, 0.85]}
WASTE = {"kind": "waste", "at": [1.2, 1.8]}
RUG = {"at": [1.8, 1.2], "size": [1.3, 1.0], "pattern": "checks", "colour": [0.3, 0.5, 0.4]}


def show(folder, name, lump, is_dirt=False):
    """Five views, in another light, of another specimen lying elsewhere."""
    body = open_body(BodyOptions(str(write_world(folder, clutter=[lump | {"at": [1.5, 1.2]}], light=0.9)), seed=9))
    mount = CameraMount(0, 0.075, 0.2, 1.2)
    photos = [body._scenery.photograph(Pose(1.5, 1.2, yaw).then(Pose(-0.3)), mount) for yaw in (0, 1.2, 2.5, 3.8, 5)]
    body.close(None)
    seeing.learn_thing(name, photos, is_dirt, Context(folder).database)
    return photos


@needs_shared
def test_see_finds_the_cats_in_a_real_photo_however_it_was_saved(vision, tmp_path):
    photo, exif = Image.open(SHARED / "data/photos/000000555705.jpg"), Image.Exif()
    exif[0x0112] = 6
    photo.rotate(90, expand=True).convert("CMYK").save(tmp_path / "turned.jpg", exif=exif)
    status, report = cli("see", tmp_path / "turned.jpg", "--out", tmp_path / "seen.png", "--state", tmp_path)
    cats = sorted(each["box"] for each in report["detections"] if each["label"] == "cat")
    assert status == 0 and np.array(cats) == pytest.approx(np.array([[1, 52, 329, 253], [318, 21, 320, 288]]), abs=20)
    assert Image.open(tmp_path / "seen.png").size == photo.size


@given(st.binary(max_size=40), st.integers(0, 600))
def test_a_corrupt_photo_is_refused_or_read(tmp_path_factory, noise, at):
    path = tmp_path_factory.getbasetemp() / "photo.jpg"
    path.write_bytes(images.encode(np.zeros((9, 9, 3), np.uint8))[:at] + noise)
    with contextlib.suppress(InputError):
        assert images.read_photo(path).shape[2] == 3


def test_half_a_model_gets_a_clear_error(tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "photo.png")
    weights = tmp_path / "facebook/detr-resnet-50/model.safetensors"
    weights.parent.mkdir(parents=True)
    weights.write_bytes(b"\x10" + bytes(9))
    env = {"ROBOT_AGENT_MODELS": str(tmp_path), "ROBOT_AGENT_CACHE": str(tmp_path)}
    assert "cut off" in cli("see", tmp_path / "photo.png", env=env)[1]["message"]
    (folder := tmp_path / f"detector-{GRAPH_VERSION}").mkdir(exist_ok=True)
    (folder / "detector.onnx").write_bytes(b"\x08\x08\x3a\xff")
    status, report = cli("see", tmp_path / "photo.png", env=env)
    assert status == 2 and "not a whole ONNX model" in report["message"]


def test_only_marks_on_the_dock_and_its_ramp_are_driven_over():
    floor_map = FloorMap(Pose(2, 1, math.pi / 2))
    marks = floor_map.dock.outward(np.array([[0.2, 0], [-0.08, 0.1], [-0.1, 0.1], [0, 0.3]]))
    (sights := Sights(floor_map)).take([], marks, 0.0)
    assert sights.kept_off.tolist() == [False, False, True, True]
    floor_map.has_dock = False
    sights.take([], marks, 0.0)
    assert sights.kept_off.all()


def test_marks_along_a_stair_edge_that_was_felt_only_at_its_ends_are_no_obstacles():
    cliffs = np.array([[5.98, 3.8], [5.96, 2.2], [6.3, 1.95], [1.0, 2.2]])
    marks = np.array([[5.98, 3.29], [6.04, 2.76], [6.3, 1.8], [5.6, 3.0], [3.5, 2.2]])
    assert at_drop(marks, cliffs).tolist() == [True, True, True, False, False]
    assert not at_drop(marks, cliffs[:0]).any() and at_drop(marks[:0], cliffs).shape == (0,)
    assert at_drop(marks, cliffs[2:3]).tolist() == [False, False, True, False, False]


def test_marks_at_the_foot_of_a_wall_or_behind_it_are_no_obstacles():
    floor_map, wall = FloorMap(Pose()), np.column_stack([np.arange(-2, 2, 0.02), np.ones(200)])
    floor_map.occupancy.add(Cloud(wall, (0.0, 0.0), True), Pose())
    marks = np.array([[0.0, 0.6], [0.0, 0.98], [0.0, 1.12]])
    assert are_loose(floor_map, marks).tolist() == [True, False, False]


def test_a_stair_edge_that_the_camera_marked_is_reported_as_a_drop(tmp_path, monkeypatch):
    world = write_world(tmp_path, 4.0, drops=[{"at": [3.4, 1.2], "size": [1.1, 2.3]}])
    marks = np.column_stack([np.full(40, 2.8), np.linspace(0.5, 1.9, 40)])
    surroundings = Belief.surroundings
    monkeypatch.setattr(Belief, "surroundings", lambda belief: surroundings(belief)._replace(clutter=marks))
    report = run("clean the house", world, tmp_path / "state")
    assert [place["behind"] for place in report["unreached"]] == ["a drop or a dark rug"]


def test_what_lies_at_someones_feet_is_kept_off_close_by_and_then_forgotten():
    points = np.array([(0.3 + 0.04 * row, 0.04 * column) for row in range(8) for column in range(-6, 7)])
    shoe = (np.hypot(*(points - (0.42, 0)).T) < 0.05)[:, None]
    plain = floorview.Patches(points, np.zeros((len(points), 4), np.float32), np.full((len(points), 64), 5, np.uint16))
    shod = floorview.Patches(points, plain.features + shoe, np.where(shoe, 200, plain.colours))
    kept = {}
    for beside, living in (("nobody", np.empty((0, 2))), ("a leg", np.array([(0.55, 0.0)]))):
        clutter = Clutter()
        for x in np.arange(-3, 0, 0.1):
            clutter.update(plain, Pose(x), (0.17, 0), np.array([(x, 0.0)]))
        clutter.update(shod, Pose(), (0.17, 0), np.empty((0, 2)), living)
        assert len(clutter.points)
        clutter.update(plain, Pose(-0.5, 0, math.pi), (0.17, 0), np.empty((0, 2)))
        kept[beside] = bool(len(clutter.points))
    assert kept == {"nobody": True, "a leg": False}


def test_pixels_and_floor_points_correspond():
    mount, shape = CameraMount.simulated(), (144, 256)
    x, y = floorview.to_pixels(mount, shape, np.array([0.5, 0.1])) + 0.5
    assert floorview.to_floor(mount, shape, x, y, 9) == pytest.approx([0.5, 0.1])


@pytest.mark.slow
def test_clutter_is_avoided_and_reported_with_photos_and_a_rug_is_not(vision, tmp_path):
    world = write_world(tmp_path, clutter=[SLIPPER, WASTE], carpets=[RUG])
    assert run("clean the house", world, tmp_path / "blind")["clutter_touched"] == [0, 1]
    report = run("clean the house", world, tmp_path, seed=1, camera=True, out=tmp_path, record=tmp_path / "run.mcap")
    assert (report["status"], report["clutter_touched"]) == ("done", []) and coverage(world, tmp_path) > 0.9
    for lump in (SLIPPER, WASTE):
        nearest = min(report["obstacles"], key=lambda row: math.dist((row["x"], row["y"]), lump["at"]))
        assert math.dist((nearest["x"], nearest["y"]), lump["at"]) < 0.12 and Image.open(nearest["photo"]).width
        assert nearest["name"] in {"slipper": ("slipper", "shoe"), "waste": ("pet waste",)}[lump["kind"]]
    assert replay(tmp_path / "run.mcap")["status"] == "done"


@pytest.mark.slow
def test_a_shown_thing_is_found_avoided_and_missed_once_gone(vision, tmp_path):
    show(tmp_path, "slipper", SLIPPER)
    world = write_world(tmp_path, clutter=[SLIPPER, WASTE])
    report = run("find my slipper", world, tmp_path, camera=True, out=tmp_path)
    assert report["status"] == "done" and "room 1" in report["events"][-1]["text"]
    assert math.dist(truth(tmp_path)[-1, 1:3], SLIPPER["at"]) < 0.8

    assert run("stay away from the slipper", world, tmp_path)["status"] == "done"
    assert run("clean the house", world, tmp_path, out=tmp_path)["status"] == "done"
    assert np.hypot(*(truth(tmp_path)[:, 1:3] - SLIPPER["at"]).T).min() > 0.38
    assert "slipper" in [thing["name"] for thing in places.list_places(Context(tmp_path))["things"]], (
        "out of view is not gone"
    )

    places.allow(Context(tmp_path), "slipper")
    report = run("find my slipper", write_world(tmp_path, clutter=[WASTE]), tmp_path, camera=True)
    assert (report["status"], report["message"]) == ("failed", "slipper: not found.")


@pytest.mark.slow
def test_a_shown_spill_is_cleaned_and_waste_never_is(vision, tmp_path):
    show(tmp_path, "milk", SPILL, is_dirt=True)
    report = run("clean the house", write_world(tmp_path, clutter=[SPILL, WASTE]), tmp_path, camera=True, out=tmp_path)
    assert report["clutter_touched"] == [] and min(math.dist(at, SPILL["at"]) for at in report["spills"]) < 0.2
    assert np.hypot(*(truth(tmp_path)[:, 1:3] - SPILL["at"]).T).min() < 0.15


@pytest.mark.parametrize("fault", ["dark", "frozen", "silent"])
def test_a_failed_camera_slows_the_robot_and_is_reported(vision, studio, tmp_path, monkeypatch, fault):
    def sense(body, sense=SimBody.sense):
        percept = sense(body)
        frames = {"dark": np.full((144, 256, 3), 3, np.uint8), "frozen": np.full((144, 256, 3), 90, np.uint8)}
        return replace(percept, frame=None if percept.frame is None else frames.get(fault))

    monkeypatch.setattr(SimBody, "sense", sense)
    report = run("go to the bathroom", "studio", studio, camera=True, out=tmp_path)
    assert (report["status"], report["notices"]) == ("done", [f"the camera is {fault}"])
    assert np.hypot(*np.diff(truth(tmp_path)[-100:, 1:3], axis=0).T).max() < 0.0135


@pytest.mark.slow
def test_waste_is_not_taken_for_a_spill_of_its_own_colour(vision, tmp_path):
    show(tmp_path, "coffee", SPILL | {"colour": [0.3, 0.19, 0.09]}, is_dirt=True)
    report = run(
        "clean the house", write_world(tmp_path, clutter=[WASTE, WASTE | {"at": [2.1, 0.8]}]), tmp_path, camera=True
    )
    assert report["clutter_touched"] == report["spills"] == []


def test_a_sighting_of_a_pet_fades_and_one_of_a_shoe_does_not():
    shoe = Thing("shoe", Place(0, Pose()), 0, 0.9, "seen")
    assert shoe.chance_at(3600) == 0.9 and replace(shoe, kind="living").chance_at(3600) < 0.1
    assert shoe.sighted(False).chance < shoe.chance < shoe.sighted(True).chance


def test_a_carpet_that_begins_at_a_doorway_does_not_shut_the_room(tmp_path, vision):
    walls = [[[2.1, 0], [2.1, 0.55]], [[2.1, 1.45], [2.1, 2]]]
    carpet = {"at": [3.15, 1], "size": [2.0, 1.9], "colour": [0.2, 0.3, 0.6], "pattern": "dots"}
    world = write_world(tmp_path, 4.2, 2.0, walls=walls, carpets=[carpet], rooms={"hall": [1, 1], "den": [3.2, 1]})
    assert run("go to the den", world, tmp_path, 1, camera=True)["status"] == "done"


@pytest.mark.slow
def test_a_false_mark_beside_the_dock_does_not_strand_the_robot(vision, tmp_path, monkeypatch):
    approach = dock._approach

    def with_a_mark(pilot, target):
        monkeypatch.setattr(dock, "_approach", approach)
        marks = pilot.belief.camera._clutter
        marks._confirm(np.array([[0.39, 1.05]]), np.zeros((1, 64), np.uint16), SEEN, SEEN)
        pilot.belief.sights.clutter = marks.points
        # Its colour alone would clear it, so only a look may.
        foreign = marks._floor.foreign_pixels
        marks._floor.foreign_pixels = lambda points, colours: foreign(points, colours) + 64 * ~colours.any(axis=1)
        return approach(pilot, target)

    monkeypatch.setattr(dock, "_approach", with_a_mark)
    report = run("clean the house", write_world(tmp_path, 1.8, 1.8), tmp_path, camera=True)
    assert report["docked"] and report["safety_interventions"]["thing on the floor"]
